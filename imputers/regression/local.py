"""Least squares on a bicluster: the rows nearest to a gap, and the columns that bear on it."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from imputers.columns import Floats
from imputers.normal import sweep
from imputers.regression.nearest import Singles, barriers, by_column, measure, select

Ints = NDArray[np.intp]

MOST_COLUMNS = 30
RIDGE = 1e-3  # stands in for the pseudo-inverse where neighbours agree on a column
UNRELATED = 1e-9


class Neighbourhood:
    """Rows to learn from. A row donates to the columns that it had, and is measured as filled."""

    def __init__(self, filled: Floats, unknown: NDArray[np.bool_]) -> None:
        self.filled = filled
        self.columns = by_column(filled)
        self.barriers = barriers(unknown)

    def regress(
        self, rows: Floats, targets: Ints, k: int, threshold: float, skip: Ints | None = None
    ) -> tuple[Floats, NDArray[np.uint32]]:
        """The parts of the estimate of each row's target column, and the last row's neighbours.

        The target's own part is the neighbours' mean; a column that was not used has NaN.
        `skip` is the donor that each row may not use.
        """
        parts, found = np.full(rows.shape, np.nan), np.empty(len(self.filled), np.uint32)
        skip = np.full(len(rows), -1) if skip is None else skip
        donors = (self.filled, self.columns, self.barriers)
        n_found = _regress(rows, targets, skip, *donors, int(k), float(threshold), parts, found)
        return parts, found[:n_found]


@njit(nogil=True, cache=True, error_model="numpy")
def _regress(
    rows: Floats,
    targets: Ints,
    skip: Ints,
    donors: Floats,
    columns: Singles,
    barriers: Singles,
    k: int,
    threshold: float,
    parts: Floats,
    found: NDArray[np.uint32],
) -> int:
    n_donors, width = donors.shape
    distances = np.empty(n_donors, np.float32)
    bits = distances.view(np.int32)
    weights, means, kept = np.empty(width), np.empty(width), np.empty(MOST_COLUMNS + 1, np.intp)
    products, centred = np.empty((MOST_COLUMNS + 1, MOST_COLUMNS + 1)), np.empty(MOST_COLUMNS + 1)
    n_found = 0
    for cell in range(len(rows)):
        row, target = rows[cell], targets[cell]
        for column in range(width):
            weights[column] = 1.0
        for search in range(2):
            for donor in range(n_donors):
                distances[donor] = barriers[target, donor]
            if skip[cell] >= 0:
                distances[skip[cell]] = np.inf
            measure(row, weights, columns, distances)
            n_found = select(bits, k, found)
            for column in range(width):
                means[column] = 0.0
            for place in range(n_found):
                for column in range(width):
                    means[column] += donors[found[place], column]
            for column in range(width):
                means[column] /= n_found
            if search == 1 or not _weigh(row, target, donors, found[:n_found], means, weights):
                break

        # A regression needs well more rows than columns, so only the strongest may stay.
        n_kept = 0
        while n_kept < min(MOST_COLUMNS, (n_found - 1) // 2):
            strongest = 0
            for column in range(width):
                if weights[column] > weights[strongest]:
                    strongest = column
            if weights[strongest] <= 0 or weights[strongest] < threshold * threshold:
                break
            kept[n_kept], weights[strongest] = strongest, 0.0
            n_kept += 1
        kept[n_kept] = target
        for a in range(n_kept):
            for b in range(n_kept + 1):
                products[a, b] = RIDGE if a == b else 0.0
        for place in range(n_found):
            for a in range(n_kept + 1):
                centred[a] = donors[found[place], kept[a]] - means[kept[a]]
            for a in range(n_kept):
                for b in range(n_kept + 1):
                    products[a, b] += centred[a] * centred[b]
        sweep(products, n_kept, n_kept + 1)
        parts[cell, target] = means[target]
        for a in range(n_kept):
            parts[cell, kept[a]] = products[a, n_kept] * (row[kept[a]] - means[kept[a]])
    return n_found


@njit(nogil=True, cache=True, error_model="numpy")
def _weigh(
    row: Floats,
    target: int,
    donors: Floats,
    found: NDArray[np.uint32],
    means: Floats,
    weights: Floats,
) -> bool:
    """Weigh the row's known columns by R², the largest as 1. Say whether any is related at all."""
    for column in range(len(row)):
        weights[column] = 0.0
    for place in range(len(found)):
        deviation = donors[found[place], target] - means[target]
        for column in range(len(row)):
            weights[column] += deviation * (donors[found[place], column] - means[column])
    largest = 0.0
    for column in range(len(row)):
        if np.isnan(row[column]) or abs(weights[column]) < UNRELATED:
            weights[column] = 0.0
        largest = max(largest, abs(weights[column]))
    for column in range(len(row) if largest else 0):
        weights[column] = (weights[column] * weights[column]) / (largest * largest)
    return largest > 0
