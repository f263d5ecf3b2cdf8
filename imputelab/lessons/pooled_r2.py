"""Why R² pooled over columns flatters: it rewards knowing which column a cell is in."""

from dataclasses import dataclass

import pandas as pd

from evaluation.gaps.injection import inject
from evaluation.scoring.metrics import number_scores
from imputers import Mean

RATIO = 0.1


@dataclass(frozen=True)
class PooledLesson:
    cells: pd.DataFrame  # `column`, `true` and `filled`, scaled from 0 to 1 and then shifted
    r2: float
    rmse: float
    conclusion: str


def pooled_r2_lesson(frame: pd.DataFrame, apart: float) -> PooledLesson:
    """Fill with the mean, then slide the columns together to `apart` of their distance."""
    numbers = frame.select_dtypes("number").astype(float)
    scaled = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    gaps = inject(scaled, RATIO)
    filled = Mean(match_precision=False).fit_transform(gaps.table)
    shift = (1 - apart) * (scaled.mean().mean() - scaled.mean())
    both = {"true": (scaled + shift).stack(), "filled": (filled + shift).stack()}
    cells = pd.DataFrame(both)[gaps.mask.stack()].rename_axis(["row", "column"]).reset_index()
    scores = number_scores(cells["true"].to_numpy(), cells["filled"].to_numpy())
    conclusion = (
        f"The mean knows nothing about any row, yet its pooled R² is {scores['r2']:.2f} with the "
        f"columns {apart:.0%} as far apart as they really are. Its RMSE is {scores['rmse']:.3f} "
        "wherever they stand."
    )
    return PooledLesson(cells, scores["r2"], scores["rmse"], conclusion)
