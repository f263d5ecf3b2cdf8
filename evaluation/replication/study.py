"""Run both papers' experiments on their six tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd

from evaluation.comparison.comparing import compare
from evaluation.comparison.grids import PRESETS
from evaluation.replication import claims, printed
from evaluation.stats.paired import intervals
from evaluation.stats.summaries import timings
from imputers import InputError, progress


@dataclass(frozen=True)
class PaperTable:
    paper: str  # a key of PRESETS
    title: str
    class_column: str
    weight: int  # its rough part of the whole time, for the progress bar


STUDIES = {
    "auto_mpg": PaperTable("two-layer", "Auto MPG", "origin", 3),
    "yeast": PaperTable("two-layer", "Yeast", "site", 12),
    "iris": PaperTable("k-means", "Iris", "species", 1),
    "ecoli": PaperTable("k-means", "Ecoli", "site", 1),
    "bupa": PaperTable("k-means", "Bupa", "selector", 1),
    "pima": PaperTable("k-means", "Pima", "diabetes", 1),
}
TABLES = tuple(STUDIES)
CLAIMS = {"two-layer": claims.TWO_LAYER, "k-means": claims.K_MEANS}
METRICS = {"two-layer": ("r2", "d2", "rmse", "mae"), "k-means": ("mse",)}


@dataclass(frozen=True)
class Replication:
    """`paper` is "two-layer" or "k-means", and `table` a title such as "Auto MPG"."""

    figures: pd.DataFrame  # paper, table, metric, `intervals`' columns, printed, failed, fallbacks
    claims: pd.DataFrame  # paper, table, statement, verdict, evidence, reading, p
    scores: dict[str, pd.DataFrame]  # every run, by the table's title


def replicate(
    tables: Mapping[str, pd.DataFrame],
    repeats: int = 10,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Replication:
    """`tables` holds the samples named in TABLES, with their categorical columns marked."""
    if absent := [name for name in STUDIES if name not in tables]:
        raise InputError(f"The replication needs these sample tables too: {', '.join(absent)}.")
    edges = np.array([0, *accumulate(study.weight for study in STUDIES.values())])
    figures, verdicts, scores = [], [], {}
    for place, (name, study) in enumerate(STUDIES.items()):
        frame, preset = tables[name].dropna(), PRESETS[study.paper]
        # The k-means paper counts its attributes without the class.
        ignore = [study.class_column] if study.paper == "k-means" else None
        start, end = (edges[place : place + 2] / edges[-1]).tolist()
        with progress.span(start, end, study.title):
            scores[study.title] = runs = compare(
                frame,
                preset.methods,
                repeats=repeats,
                seed=seed,
                grid=preset.grid,
                ignore=ignore,
                target=study.class_column,
                workers=workers,
                scheduler=scheduler,
            )
        about = {"paper": study.paper, "table": study.title}
        figures += [
            about | row for key in METRICS[study.paper] for row in _figures(name, runs, key)
        ]
        verdicts += [about | row for row in claims.judge(CLAIMS[study.paper], runs)]
    return Replication(pd.DataFrame(figures).astype({"k": "Int64"}), pd.DataFrame(verdicts), scores)


def _figures(name: str, runs: pd.DataFrame, metric: str) -> list[dict[str, object]]:
    theirs = dict(zip(printed.METHODS, printed.TABLE_6.get(name, {}).get(metric, ()), strict=False))
    ours = intervals(runs, metric).merge(timings(runs)[["method", "failed", "fallbacks"]])
    return [
        {"metric": metric, **row, "printed": theirs.get(row["method"], np.nan)}
        for row in ours.to_dict("records")
    ]
