"""How one method's losses compare with another's on the same cells.

Masks on one table overlap, so they are no independent trials. Its rows are: losses are summed by
row, and the uncertainty is that of a ratio of two sums over rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evaluation.advice.course import Heat
from evaluation.stats.paired import t_test
from imputers.table.codecs import Floats


@dataclass(frozen=True)
class Ratio:
    value: float = np.nan
    margin: float = np.nan  # half the width of the 95% interval
    p_value: float = np.nan  # two-sided, against a ratio of 1


def loss_ratio(heats: Iterable[Heat], method: str, other: str) -> Ratio:
    """The method's loss over the other's, on the heats that both ran."""
    parts = [
        np.array([heat.rows, heat.runs[method].losses, heat.runs[other].losses])
        for heat in heats
        if method in heat.runs and other in heat.runs
    ]
    return ratio_by_row(*np.hstack([np.empty((3, 0)), *parts]))


def ratio_by_row(rows: ArrayLike, losses: Floats, others: Floats) -> Ratio:
    _, row = np.unique(rows, return_inverse=True)
    return ratio_of(*(np.bincount(row, loss).astype(float) for loss in (losses, others)))


def ratio_of(losses: Floats, others: Floats) -> Ratio:
    """
    >>> ratio_of(np.array([1.0, 2.0, 3.0]), np.array([2.0, 4.0, 6.0])).value
    0.5
    """
    if len(losses) < 2:
        return Ratio()
    if not others.any():
        return Ratio(np.inf, np.nan, 0.0) if losses.any() else Ratio(1.0, 0.0, 1.0)
    value, deviations = _linearised(losses, others)
    margin = t_test(deviations)[3] * deviations.std(ddof=1) / np.sqrt(len(losses))
    # One more row, as hard as any and a draw, keeps a single lucky row from deciding the test.
    cautious, deviations = _linearised(*(np.append(x, others.max()) for x in (losses, others)))
    return Ratio(value, float(margin), t_test(deviations + cautious - 1)[-1])


def _linearised(losses: Floats, others: Floats) -> tuple[float, Floats]:
    """The ratio, and each row's pull on it (the delta method)."""
    value = float(losses.sum() / others.sum())
    return value, (losses - value * others) / others.mean()
