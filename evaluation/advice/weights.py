"""How much each tested cell counts, so that together they stand for the table's real gaps.

A column weighs by its gaps, and so does each kind of run within it. Where the gaps depend on
another column, the known cells that are like the missing ones count most: if income is mostly
missing among the old, an error on an old person's known income says most about the real gaps.
Likewise, a gap in a small country's population is best judged by other small countries.
"""

import numpy as np
from numpy.typing import NDArray

from imputers.table.cells import Mask
from imputers.table.codecs import Floats

MOST_LEVELS = 6
HEAVIEST = 5.0  # times the average, so that a few rows cannot decide everything


def likeness(bins: NDArray[np.intp], gaps: Mask, known: Mask) -> Floats:
    """For each row, the odds that one in its bin lacks the column. Known cells average 1."""
    bins, share = bins + 1, known.sum() / (known.sum() + gaps.sum())
    absent, seen = np.bincount(bins, gaps), np.bincount(bins, known)
    # One row's worth of the overall rate keeps small bins moderate.
    odds = (absent + 1 - share) / (seen + share)
    if not seen[0]:
        odds += absent[0] / seen.sum()  # nothing says what these gaps are like
    capped = np.minimum(odds[bins], HEAVIEST * odds[bins][known].mean())
    return capped / capped[known].mean()


def roughness_bins(values: Floats, groups: NDArray[np.intp]) -> NDArray[np.intp]:
    """Bins of rows, in order, by how far their group's values step; each bin's twice the last's.

    >>> values = np.array([1, 2, 3, 10, 14, np.nan, np.nan, 7])
    >>> roughness_bins(values, groups=np.array([0, 3, 6, 8])).tolist()
    [0, 0, 0, 2, 2, 2, -1, -1]
    """
    group = np.repeat(np.arange(len(groups) - 1), np.diff(groups))
    rows = np.flatnonzero(~np.isnan(values[: len(group)]))
    pairs = group[rows[1:]] == group[rows[:-1]]
    owners, steps = group[rows[1:]][pairs], np.abs(np.diff(values[rows]))[pairs]
    n_steps, total = (np.bincount(owners, part, len(groups) - 1) for part in (None, steps))
    bins = np.full(len(values), -1)
    if total.any():
        roughness = total / n_steps.clip(1)
        levels = np.log2(roughness.clip(roughness.max() / 2**MOST_LEVELS) / roughness.max())
        levels = np.round(levels - levels[n_steps > 0].min()).astype(np.intp)
        bins[: len(group)] = np.where(n_steps > 0, levels, -1)[group]
    return bins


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
