"""Least squares on a bicluster: the rows nearest to a gap, and the columns that bear on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imputers.numerics.kernels import kernel, kernel_with
from imputers.numerics.normal import sweep
from imputers.regression.nearest import Singles, barriers, by_column, measure, select
from imputers.table.codecs import Floats

Ints = NDArray[np.intp]
Found = NDArray[np.uint32]

MOST_COLUMNS = 20  # in the second search and the regression, so a gap costs the same at any width
RIDGE = 1e-3  # stands in for the pseudo-inverse where neighbours agree on a column
UNRELATED = 1e-6


class Neighbourhood:
    """Rows to learn from. A row donates to the columns that it had, and is measured as filled."""

    def __init__(self, filled: Floats, unknown: NDArray[np.bool_]) -> None:
        self.filled = filled
        self.rows, self.columns = filled.astype(np.float32), by_column(filled)
        self.barriers = barriers(unknown)

    def regress(
        self,
        rows: Floats,
        places: Ints,
        targets: Ints,
        k: int,
        threshold: float,
        skip: Ints | None = None,
    ) -> "Regressions":
        """One regression for each gap, which is in the row at `places` and the column `targets`.

        The gaps of one row should come together. `skip` is the donor that each may not use.
        """
        most = min(rows.shape[1], MOST_COLUMNS + 1)
        parts, used = np.zeros((len(targets), most)), np.full((len(targets), most), -1)
        found = np.empty(len(self.filled), np.uint32)
        skip = np.full(len(targets), -1) if skip is None else skip
        donors = (self.filled, self.rows, self.columns, self.barriers)
        gaps, settings = (rows, places, targets, skip), (int(k), float(threshold))
        n_found = _regress(*gaps, *donors, *settings, parts, used, found)
        return Regressions(parts, used, found[:n_found])


@dataclass(frozen=True)
class Regressions:
    parts: Floats  # for each gap, what adds up to its estimate
    columns: Ints  # of the parts; the target's own is the neighbours' mean, and -1 is none
    neighbours: Found  # of the last gap


@kernel
def _regress(
    rows: Floats,
    places: Ints,
    targets: Ints,
    skip: Ints,
    donors: Floats,
    single_rows: Singles,
    columns: Singles,
    barriers: Singles,
    k: int,
    threshold: float,
    parts: Floats,
    used: Ints,
    found: Found,
) -> int:
    n_donors, width = donors.shape
    plain, distances = np.empty(n_donors, np.float32), np.empty(n_donors, np.float32)
    bits, ones, weights = distances.view(np.int32), np.ones(width), np.empty(width)
    most = parts.shape[1]
    kept, means, sums = np.empty(most, np.intp), np.empty(most), np.empty(width, np.float32)
    centred, products = np.empty((most, n_donors)), np.empty((most, most))
    n_found = 0
    for cell in range(len(targets)):
        row, target = rows[places[cell]], targets[cell]
        if cell == 0 or places[cell] != places[cell - 1]:
            for donor in range(n_donors):
                plain[donor] = 0.0
            measure(row, ones, columns, plain)
        for donor in range(n_donors):
            distances[donor] = plain[donor] + barriers[target, donor]
        if skip[cell] >= 0:
            distances[skip[cell]] = np.inf
        n_found = select(bits, k, found)
        _relate(target, single_rows, found[:n_found], sums)
        n_strong = _weigh(row, sums, weights, kept[: most - 1])
        if n_strong > 0:
            for donor in range(n_donors):
                distances[donor] = barriers[target, donor]
            if skip[cell] >= 0:
                distances[skip[cell]] = np.inf
            measure(row, weights, columns, distances)
            n_found = select(bits, k, found)

        # A regression needs well more rows than columns, so only the strongest may stay.
        n_kept = min(n_strong, (n_found - 1) // 2)
        while n_kept > 0 and weights[kept[n_kept - 1]] < threshold * threshold:
            n_kept -= 1
        kept[n_kept] = target
        _scatter(donors, found[:n_found], kept[: n_kept + 1], centred, means, products)
        sweep(products, n_kept, n_kept + 1)
        parts[cell, n_kept], used[cell, n_kept] = means[n_kept], target
        for a in range(n_kept):
            parts[cell, a], used[cell, a] = products[a, n_kept] * (row[kept[a]] - means[a]), kept[a]
    return n_found


@kernel
def _relate(target: int, rows: Singles, found: Found, sums: Singles) -> None:
    """R: the centred product of the neighbours' target with each column."""
    mean, first = 0.0, rows[found[0]]
    for place in range(len(found)):
        mean += rows[found[place], target]
    mean /= len(found)
    for column in range(len(sums)):
        sums[column] = 0.0
    for place in range(len(found)):
        # Taking one neighbour away leaves exactly 0 where all of them agree.
        own = rows[found[place]]
        deviation = np.float32(own[target] - mean)
        for column in range(len(sums)):
            sums[column] += deviation * (own[column] - first[column])


@kernel
def _weigh(row: Floats, sums: Singles, weights: Floats, strongest: Ints) -> int:
    """List the row's known columns of most R², and weigh those by it, the first as 1."""
    count, least = 0, UNRELATED
    for column in range(len(row)):
        weights[column] = 0.0
        size = abs(np.float64(sums[column]))
        if size > least and not np.isnan(row[column]) and len(strongest) > 0:
            count = min(count + 1, len(strongest))
            place = count - 1
            while place > 0 and abs(sums[strongest[place - 1]]) < size:
                strongest[place] = strongest[place - 1]
                place -= 1
            strongest[place] = column
            if count == len(strongest):
                least = abs(np.float64(sums[strongest[-1]]))
    for place in range(count):
        weights[strongest[place]] = (np.float64(sums[strongest[place]]) / sums[strongest[0]]) ** 2
    return count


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
