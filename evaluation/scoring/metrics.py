"""The scores by key, with their names and which way is better."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from imputers.errors import InputError
from imputers.table.codecs import Floats


@dataclass(frozen=True)
class Metric:
    """One of the scores in `METRICS`.

    Parameters
    ----------
    label, title : str
        Its abbreviation, and that spelled out.
    higher_is_better : bool or None
        None where a score can miss the ideal on either side.
    ideal : float
        What the truth scores.

    Examples
    --------
    >>> METRICS["rmse"].direction
    'lower is better'
    """

    label: str
    title: str
    higher_is_better: bool | None
    ideal: float

    def loss(self, values: Any) -> Any:
        """Scores turned so that lower is better."""
        if self.higher_is_better is None:
            return abs(values - self.ideal)
        return -values if self.higher_is_better else values

    @property
    def direction(self) -> str:
        if self.higher_is_better is None:
            return f"nearer {self.ideal:g} is better"
        return "higher is better" if self.higher_is_better else "lower is better"


METRICS = {
    "skill": Metric("Skill", "Share of the mean's or mode's squared error removed", True, 1),
    "rmse": Metric("RMSE", "Root mean squared error, columns scaled from 0 to 1", False, 0),
    "mae": Metric("MAE", "Mean absolute error, columns scaled from 0 to 1", False, 0),
    "r2": Metric("R²", "Squared correlation of true and filled values, pooled", True, 1),
    "d2": Metric("d₂", "Index of agreement", True, 1),
    "mse": Metric("MSE", "Mean squared error, columns scaled from 0 to 1", False, 0),
    "sse": Metric("SSE", "Sum of squared errors, columns scaled from 0 to 1", False, 0),
    "nrmse": Metric("NRMSE", "Root mean squared error in standard deviations", False, 0),
    "accuracy": Metric("Accuracy", "Share of categories filled correctly", True, 1),
    "cat_rmse": Metric("Category RMSE", "Root of the share of wrong categories", False, 0),
    "cat_mae": Metric("Category MAE", "Share of wrong categories", False, 0),
    "energy": Metric("Energy distance", "Distance between true and filled distributions", False, 0),
    "variance_ratio": Metric("Variance ratio", "Variance after filling over the true one", None, 1),
    "correlation_shift": Metric("Correlation shift", "Mean change in a correlation", False, 0),
}


def metric_of(key: str) -> Metric:
    if key not in METRICS:
        raise InputError(f"There is no metric {key!r}. Choose from: {', '.join(METRICS)}.")
    return METRICS[key]


def number_scores(true: Floats, filled: Floats) -> dict[str, float]:
    """The papers' measures of scaled values.

    >>> number_scores(np.array([0.0, 1.0]), np.array([0.5, 1.0]))["d2"]
    0.8
    """
    if not len(true):
        return {}
    errors, centre = filled - true, true.mean()
    sse = float((errors**2).sum())
    potential = float(((np.abs(filled - centre) + np.abs(true - centre)) ** 2).sum())
    r2 = np.nan
    if np.ptp(true) > 0 and np.ptp(filled) > 0:
        r2 = ((true - centre) * (filled - filled.mean())).mean() ** 2 / (true.var() * filled.var())
    return {
        "r2": float(np.minimum(r2, 1.0)),
        "d2": 1 - sse / potential if potential else np.nan,
        "rmse": (sse / len(true)) ** 0.5,
        "mae": float(np.abs(errors).mean()),
        "mse": sse / len(true),
        "sse": sse,
    }


def category_scores(wrong: Floats) -> dict[str, float]:
    if not len(wrong):
        return {}
    share = float(wrong.mean())
    return {"accuracy": 1 - share, "cat_rmse": share**0.5, "cat_mae": share}
