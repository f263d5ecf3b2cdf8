"""Least squares on a bicluster: the rows nearest to a gap, and the columns that bear on it."""

import numpy as np
from numpy.typing import NDArray

from imputers.numerics.kernels import kernel, kernel_with
from imputers.numerics.normal import sweep
from imputers.regression.nearest import Singles, barriers, by_column, measure, select
from imputers.table.codecs import Floats

Ints = NDArray[np.intp]
Found = NDArray[np.uint32]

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
    ) -> tuple[Floats, Found]:
        """The parts of the estimate of each row's target column, and the last row's neighbours.

        The target's own part is the neighbours' mean; a column that was not used has NaN.
        `skip` is the donor that each row may not use.
        """
        parts, found = np.full(rows.shape, np.nan), np.empty(len(self.filled), np.uint32)
        skip = np.full(len(rows), -1) if skip is None else skip
        donors = (self.filled, self.columns, self.barriers)
        n_found = _regress(rows, targets, skip, *donors, int(k), float(threshold), parts, found)
        return parts, found[:n_found]


@kernel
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
    found: Found,
) -> int:
    n_donors, width = donors.shape
    distances = np.empty(n_donors, np.float32)
    bits, weights = distances.view(np.int32), np.empty(width)
    most = min(width, MOST_COLUMNS + 1)
    kept, means = np.empty(most, np.intp), np.empty(most)
    centred, products = np.empty((most, n_donors)), np.empty((most, most))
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
            if search == 1 or not _weigh(row, target, donors, found[:n_found], weights):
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
        _scatter(donors, found[:n_found], kept[: n_kept + 1], centred, means, products)
        sweep(products, n_kept, n_kept + 1)
        parts[cell, target] = means[n_kept]
        for a in range(n_kept):
            parts[cell, kept[a]] = products[a, n_kept] * (row[kept[a]] - means[a])
    return n_found


@kernel
def _weigh(row: Floats, target: int, donors: Floats, found: Found, weights: Floats) -> bool:
    """Weigh the row's known columns by R², the largest as 1. Say whether any is related at all."""
    mean = 0.0
    for place in range(len(found)):
        mean += donors[found[place], target] / len(found)
    for column in range(len(row)):
        weights[column] = 0.0
    for place in range(len(found)):
        deviation = donors[found[place], target] - mean  # centring one side centres the product
        for column in range(len(row)):
            weights[column] += deviation * donors[found[place], column]
    largest = 0.0
    for column in range(len(row)):
        unrelated = np.isnan(row[column]) or abs(weights[column]) < UNRELATED
        weights[column] = 0.0 if unrelated else weights[column] * weights[column]
        largest = max(largest, weights[column])
    for column in range(len(row) if largest else 0):
        weights[column] /= largest
    return largest > 0


@kernel_with("reassoc")  # vectorises the sums
def _scatter(
    donors: Floats, found: Found, kept: Ints, centred: Floats, means: Floats, products: Floats
) -> None:
    """The means and the centred products of a bicluster's columns, with the ridge."""
    for a in range(len(kept)):
        column, total = np.uintp(kept[a]), 0.0
        for place in range(len(found)):
            centred[a, place] = donors[found[place], column]
            total += centred[a, place]
        means[a] = mean = total / len(found)
        for place in range(len(found)):
            centred[a, place] -= mean
        for b in range(a + 1):
            total = RIDGE if a == b else 0.0
            for place in range(len(found)):
                total += centred[a, place] * centred[b, place]
            products[a, b] = products[b, a] = total
