"""Skill: the share of a baseline's loss that a method removes, pooled over cells.

A cell's loss is put on a scale on which mean or mode filling averages about 1 in every column.
The losses are summed before they are divided, so no column weighs more than its cells.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from evaluation.scoring.truth import Truth, encode
from imputers.table.codecs import Floats

# A wrong category counts against the mode's error rate, but no more than at this one.
LEAST_MODE_ERROR = 0.05


def skill(losses: ArrayLike, baseline: ArrayLike, weights: ArrayLike = 1.0) -> float:
    """1 for the truth, 0 for the baseline, and NaN if the baseline makes no error.

    >>> skill([1.0, 0.0], [1.0, 3.0]), skill([1.0, 0.0], [1.0, 3.0], weights=[3, 1])
    (0.75, 0.5)
    """
    lost, at_stake = (np.sum(np.multiply(part, weights)) for part in (losses, baseline))
    return round(float(1 - lost / at_stake), 12) + 0.0 if at_stake > 1e-18 else np.nan


def cell_losses(truth: Truth, filled: pd.DataFrame, rows: Any = slice(None)) -> Floats:
    """The loss of each cell of `filled`, which holds the truth's `rows`, as columns × rows.

    It is NaN where the truth is not known, or nothing was filled in.
    """
    numbers, codes = encode(truth.encoding, filled)
    pairs = zip([*truth.numbers, *truth.codes], [*numbers, *codes], strict=True)
    losses = np.array([column_losses(truth, i, t[rows], f) for i, (t, f) in enumerate(pairs)])
    blank = filled.iloc[:, truth.positions].isna().to_numpy().T
    return np.where(truth.known[:, rows] & ~blank, losses, np.nan)


def column_losses(truth: Truth, index: int, true: NDArray[Any], filled: Any) -> Floats:
    """Of encoded values: the squared error in standard deviations, or a wrong label's weight."""
    if index < len(truth.numbers):
        return (beside_truth(truth, index, true, filled) - true) ** 2
    return (filled != true) / mode_error(truth, index)


def beside_truth(truth: Truth, index: int, true: Floats, filled: Any) -> Any:
    """Encoded fills, with each angle moved by whole turns to lie nearest its true value."""
    column = truth.encoding.numbers[index]
    if not (period := truth.schema.columns[column.position].period):
        return filled
    turn = period / column.scale
    return filled - turn * np.round((filled - true) / turn)


def mode_error(truth: Truth, index: int) -> float:
    """The share of a categorical column that its mode gets wrong. A wrong label loses 1 / this."""
    codes = truth.codes[index - len(truth.numbers)]
    counts = np.bincount(codes[codes >= 0])
    return max(float(1 - counts.max() / counts.sum()), LEAST_MODE_ERROR)
