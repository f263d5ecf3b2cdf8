"""How far a fill has moved the distribution. Arrays are columns × rows."""

import numpy as np
from numpy.typing import NDArray

from imputers.table.codecs import Codes, Floats

Points = tuple[Floats, Codes]

MOST_ENERGY_ROWS = 2_000
MOST_CORRELATION_ROWS = 20_000
BLOCK = 128  # rows of a distance matrix that stay in the processor's cache


def at_most(rows: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """The rows, or the same sample of them for every method."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def mean_distance(a: Points, b: Points, population: int) -> float:
    """The mean over all pairs of rows, with categories as 0/1 columns.

    In a sample a row meets itself more often than in the `population`, so those pairs are
    weighted apart: the estimate then doesn't depend on the size of the sample.
    """
    (x, x_codes), (y, y_codes) = a, b
    n = x.shape[1]
    own = np.sqrt(((x - y) ** 2).sum(axis=0) + 2 * (x_codes != y_codes).sum(axis=0)).mean()
    left = np.vstack([-2 * x, (x**2).sum(axis=0), np.ones(n)]).T
    right = np.vstack([y, np.ones(n), (y**2).sum(axis=0)])
    total = 0.0
    for start in range(0, n, BLOCK):
        rows = slice(start, start + BLOCK)
        squares = left[rows] @ right
        if len(x_codes):
            unlike = np.zeros(squares.shape, dtype=np.uint16)
            for mine, theirs in zip(x_codes, y_codes, strict=True):
                unlike += mine[rows, None] != theirs
            squares += 2 * unlike
        np.fill_diagonal(squares[:, start:], 0)
        total += np.sqrt(np.abs(squares, out=squares), out=squares).sum()
    others = total / (n * (n - 1)) if n > 1 else 0.0
    return float((own + (population - 1) * others) / population)


def correlations(numbers: Floats) -> Floats:
    """Pearson's r of each two columns, over the rows that have both; NaN where undefined."""
    known, values = (~np.isnan(numbers)).astype(float), np.nan_to_num(numbers)
    with np.errstate(divide="ignore", invalid="ignore"):
        n, sums = known @ known.T, values @ known.T
        squares = values**2 @ known.T - sums**2 / n
        squares[~(squares > 1e-12 * n)] = np.nan
        return (values @ values.T - sums * sums.T / n) / np.sqrt(squares * squares.T)
