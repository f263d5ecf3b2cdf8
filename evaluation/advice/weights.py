"""How much each tested cell counts, so that together they stand for the table's real gaps.

A column weighs by its gaps, and so does each kind of run within it. Where the gaps depend on
another column, the known cells that are like the missing ones count most: if income is mostly
missing among the old, an error on an old person's known income says most about the real gaps.
"""

import numpy as np
from numpy.typing import NDArray

from imputers.table.cells import Mask
from imputers.table.codecs import Floats

HEAVIEST = 5.0  # times the average, so that a few rows cannot decide everything


def likeness(bins: NDArray[np.intp], gaps: Mask, known: Mask) -> Floats:
    """For each row, the odds that one in its bin lacks the column. Known cells average 1."""
    bins, share = bins + 1, known.sum() / (known.sum() + gaps.sum())
    # One row's worth of the overall rate keeps small bins moderate.
    odds = (np.bincount(bins, gaps) + 1 - share) / (np.bincount(bins, known) + share)
    capped = np.minimum(odds[bins], HEAVIEST * odds[bins][known].mean())
    return capped / capped[known].mean()


def gaps_stood_for(
    real: Floats, columns: NDArray[np.intp], kinds: NDArray[np.intp], likenesses: Floats
) -> Floats:
    """The real gaps that each tested cell stands for. `real` counts them by column and kind.

    The gaps of a kind that was not tested go to the nearest kind that was.

    >>> real, columns = np.array([[6.0, 0, 1, 3]]), np.zeros(3, int)
    >>> gaps_stood_for(real, columns, np.array([0, 0, 2]), np.array([1.0, 2.0, 1.0]))
    array([2., 4., 4.])
    """
    tested = np.zeros(real.shape)
    np.add.at(tested, (columns, kinds), likenesses)
    stood_for, every_kind = np.zeros(real.shape), np.arange(real.shape[1])
    for column in np.flatnonzero(tested.any(axis=1)):
        there = np.flatnonzero(tested[column])[::-1]  # of two equally near, the harder
        nearest = there[np.abs(every_kind[:, None] - there).argmin(axis=1)]
        stood_for[column] = np.bincount(nearest, real[column], len(every_kind))
    return likenesses * stood_for[columns, kinds] / tested[columns, kinds]
