"""EM for a multivariate normal with unknown cells (Dempster, Laird and Rubin, 1977).

Rows carry a last column of ones, so that one matrix of moments holds the mean and the covariance.
Conditioning uses that matrix's inverse: a row then costs only as much as its few gaps.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imputers import progress
from imputers.numerics.kernels import kernel
from imputers.table.codecs import Floats

MOST_ROUNDS = 200
TOLERANCE = 1e-4  # in standard deviations
SPARSE = 0.1  # a column known in a smaller share of the rows gets a start of its own


@dataclass(frozen=True)
class Normal:
    mean: Floats
    covariance: Floats

    def fill(self, numbers: Floats) -> Floats:
        """The rows, with the conditional mean in each unknown cell."""
        filled = np.empty_like(numbers)
        inverse = _inverse_moments(np.zeros_like(self.mean), self.covariance)
        for block in progress.blocks(len(numbers), _block_rows(len(self.mean))):
            values, gaps = with_ones(numbers[block] - self.mean)
            expected = np.zeros_like(values)
            expect(values, gaps, _by_pattern(gaps), inverse, expected, np.zeros_like(inverse))
            filled[block] = np.where(gaps[:, :-1], expected[:, :-1] + self.mean, numbers[block])
        return filled

    def slopes(self, target: int, known: NDArray[np.intp]) -> Floats:
        """The regression of one column on the `known` ones."""
        covariance = self.covariance
        return np.linalg.solve(covariance[np.ix_(known, known)], covariance[known, target])


def fit_normal(numbers: Floats, ridge: float = 1e-6) -> Normal:
    """The likeliest normal for rows with NaN in their unknown cells, in any units.

    Every column needs an observed value. `ridge` is the share of its observed variance that is
    added to each column's, which keeps constant and collinear columns solvable.

    >>> normal = fit_normal(np.array([[0, 0], [1, 2], [2, 4], [5, np.nan]]))
    >>> normal.mean.round(1).tolist()
    [2.0, 4.0]
    """
    width = numbers.shape[1]
    centre, scale = np.nanmean(numbers, axis=0), np.nanstd(numbers, axis=0)
    scale[np.nanmin(numbers, axis=0) == np.nanmax(numbers, axis=0)] = 1.0
    scaled = (numbers - centre) / scale
    values, gaps = with_ones(scaled)
    rows, observed, scratch = _by_pattern(gaps), values.T @ values, np.empty_like(values)
    with progress.span(0.0, 0.0):
        (mean, covariance), done = _start(scaled, ridge), 0.0
    for _ in range(MOST_ROUNDS):
        inverse, change = _inverse_moments(mean, covariance), np.zeros_like(observed)
        for start in range(0, len(rows), size := _block_rows(width)):
            progress.report(done)
            expect(values, gaps, rows[start : start + size], inverse, scratch, change)
        moments = (observed + change + change.T) / len(values)
        before = np.vstack([mean, covariance])
        mean = moments[-1, :-1]
        covariance = moments[:-1, :-1] - np.outer(mean, mean) + ridge * np.eye(width)
        moved = np.abs(np.vstack([mean, covariance]) - before).max()
        if moved < TOLERANCE:
            break
        done = max(done, np.log(moved) / np.log(TOLERANCE))
    return Normal(centre + scale * mean, covariance * np.outer(scale, scale))


def ridge_for(rows: int, columns: int) -> float:
    """Negligible, until there are nearly as many columns as rows to estimate them from."""
    return float(np.clip((columns / rows) ** 3, 1e-6, 1.0))


def _start(numbers: Floats, ridge: float) -> tuple[Floats, Floats]:
    """Where EM begins, for standardised columns.

    A round moves a column by about the share of it that is known, so a nearly empty one would
    never arrive. Its regression on the others comes from the few rows that have it instead.
    """
    known, width = ~np.isnan(numbers), numbers.shape[1]
    sparse = known.mean(axis=0) < SPARSE
    rows = known[:, sparse].any(axis=1)
    if sparse.all() or not 0 < rows.mean() < 0.8:
        return np.zeros(width), np.eye(width)
    dense, seen = fit_normal(numbers[:, ~sparse], ridge), np.asarray(known[rows].any(axis=0))
    few = fit_normal(numbers[rows][:, seen], max(ridge, ridge_for(rows.sum(), seen.sum())))
    inputs, outputs = ~sparse[seen], sparse[seen]
    cross = few.covariance[inputs][:, outputs]
    slopes = np.linalg.solve(few.covariance[inputs][:, inputs], cross)
    # Every column as a linear function of the dense ones, plus what those leave unexplained.
    loadings, mean, unexplained = np.eye(width)[~sparse], np.zeros(width), np.zeros((width, width))
    loadings[np.ix_(seen[~sparse], sparse)] = slopes
    mean[sparse] = few.mean[outputs] - few.mean[inputs] @ slopes
    unexplained[np.ix_(sparse, sparse)] = few.covariance[outputs][:, outputs] - cross.T @ slopes
    return mean + dense.mean @ loadings, loadings.T @ dense.covariance @ loadings + unexplained


def with_ones(numbers: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The rows with zeros in their gaps and a last column of ones, and where the gaps are."""
    values = np.ones((len(numbers), numbers.shape[1] + 1))
    values[:, :-1] = numbers
    gaps = np.isnan(values)
    values[gaps] = 0.0
    return values, gaps


def _inverse_moments(mean: Floats, covariance: Floats) -> Floats:
    extended = np.append(mean, 1.0)
    moments = np.outer(extended, extended)
    moments[:-1, :-1] += covariance
    return np.linalg.inv(moments)


def _by_pattern(gaps: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The rows with gaps, those with the same gaps side by side."""
    rows = np.flatnonzero(gaps.any(axis=1))
    return rows[np.lexsort(np.packbits(gaps[rows], axis=1).T)]


def _block_rows(width: int) -> int:
    """As many rows as take under a second, even with most of their cells unknown."""
    return int(np.clip(2e10 / (width + 1) ** 3, 50, 50_000))


@kernel
def sweep(matrix: Floats, pivots: int, size: int) -> None:
    """Invert the first `pivots` rows and columns of a positive definite matrix, in place.

    Further columns, up to `size`, become their regressions on those.
    """
    for pivot in range(pivots):
        scale = 1.0 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1.0
        for column in range(size):
            matrix[pivot, column] *= scale
        for row in range(pivots):
            if row != pivot:
                factor = matrix[row, pivot]
                matrix[row, pivot] = 0.0
                for column in range(size):
                    matrix[row, column] -= factor * matrix[pivot, column]


@kernel
def expect(
    values: Floats,
    gaps: NDArray[np.bool_],
    rows: NDArray[np.intp],
    inverse: Floats,
    expected: Floats,
    change: Floats,
) -> None:
    """The E step for `rows`, whose gaps hold any starting `values`.

    Conditional means go into `expected`. `change`, plus its transpose, grows by what those and
    the conditional covariances add to the products of `values`.
    """
    width = values.shape[1]
    unknown, previous = np.empty(width, np.intp), np.empty(width, np.intp)
    covariance, pull, shift = np.empty((width, width)), np.empty(width), np.empty(width)
    previous_count = 0
    for position in range(len(rows)):
        row, count = rows[position], 0
        for column in range(width):
            unknown[count] = column
            count += gaps[row, column]
        same = count == previous_count
        for a in range(count):
            same = same and unknown[a] == previous[a]
            previous[a] = unknown[a]
            total = 0.0
            for column in range(width):
                total += inverse[unknown[a], column] * values[row, column]
            pull[a] = total
        previous_count = count
        if not same:
            for a in range(count):
                for b in range(count):
                    covariance[a, b] = inverse[unknown[a], unknown[b]]
            sweep(covariance, count, count)
        for a in range(count):
            total = 0.0
            for b in range(count):
                total -= covariance[a, b] * pull[b]
            shift[a] = total
        for a in range(count):
            gap, moved = unknown[a], shift[a]
            expected[row, gap] = values[row, gap] + moved
            for column in range(width):
                change[gap, column] += moved * values[row, column]
            for b in range(count):
                change[gap, unknown[b]] += 0.5 * (moved * shift[b] + covariance[a, b])
