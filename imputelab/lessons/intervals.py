"""Why the fill with the lowest error can give the worst interval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evaluation.inference.checks.coverage import summarised
from evaluation.inference.compatible.run import POOLED, Run
from evaluation.inference.model.fitting import Estimates
from evaluation.inference.model.formula import parse_formula
from evaluation.inference.model.table import ModelTable
from imputers import make_imputer, progress
from imputers.table.inference import plain_schema

SLOPE, ROWS, REPEATS, DRAWS = 1.0, 200, 40, 5
FILLS = {"The mean": "mean", "Best guesses": "emi"}


@dataclass(frozen=True)
class IntervalLesson:
    intervals: pd.DataFrame  # by `repeat` and `approach`: `estimate`, `lower`, `upper`
    figures: (
        pd.DataFrame
    )  # by approach: `rmse` of the fills; `bias`, `coverage`, `width` of the slope
    conclusion: str


def interval_lesson(share: float) -> IntervalLesson:
    """Hide this share of x in many tables where y = x + noise, and estimate the slope."""
    lines, formula = [], parse_formula("y ~ x", ["y", "x"])
    for repeat in range(REPEATS):
        rng = np.random.default_rng(repeat)
        x, noise, hidden = rng.normal(size=ROWS), rng.normal(size=ROWS), rng.random(ROWS) < share
        frame = pd.DataFrame({"y": SLOPE * x + noise, "x": np.where(hidden, np.nan, x)})
        with progress.span(repeat / REPEATS, repeat / REPEATS, "Simulating"):
            run = Run(ModelTable(frame, plain_schema(frame), formula, None), DRAWS, repeat)
            results = {}
            for name, method in FILLS.items():
                filled = make_imputer(method).fit_transform(frame)["x"].to_numpy()
                results[name] = (
                    Estimates.of([run.fit([frame["y"].to_numpy(), filled])]),
                    filled[hidden],
                )
        results[POOLED] = run.pooled, np.array([draw.values[1] for draw in run.draws])
        for name, (found, values) in results.items():
            slope, reach = found.estimate[1], found.reach[1]
            lines.append(
                (
                    repeat,
                    name,
                    slope,
                    slope - reach,
                    slope + reach,
                    np.mean((values - x[hidden]) ** 2),
                )
            )
    intervals = pd.DataFrame(
        lines, columns=["repeat", "approach", "estimate", "lower", "upper", "square"]
    )
    figures = summarised(intervals, SLOPE).assign(
        rmse=intervals.groupby("approach")["square"].mean() ** 0.5
    )
    closest, furthest = figures["rmse"].idxmin(), figures["rmse"].idxmax()
    worst = ", the least of all" if figures["coverage"].idxmin() == closest else ""
    conclusion = (
        f"{closest} come closest to the hidden values, yet their 95% intervals hold the true "
        f"slope in {figures['coverage'][closest]:.0%} of the tables{worst}. With "
        f"{furthest.lower()}, which err most, it is {figures['coverage'][furthest]:.0%}."
    )
    return IntervalLesson(intervals, figures, conclusion)
