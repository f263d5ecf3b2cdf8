"""EMI within a tree's segments, for one column."""

import numpy as np
from numpy.typing import NDArray

from imputers.c45.grow import END, START, Ints
from imputers.c45.tree import Segments, Tree
from imputers.numerics.kernels import kernel
from imputers.numerics.normal import expect, sweep, with_ones
from imputers.table.codecs import Floats

PRIOR_ROWS = 3.0
MOST_ROUNDS = 20
TOLERANCE = 0.01  # in the whole table's standard deviations


class LeafModels:
    """A normal for each segment, fitted when a row first reaches it. The target column is last.

    Its covariance is shrunk towards `prior`, the whole table's.
    """

    def __init__(
        self, tree: Tree, early: Floats, unknown: NDArray[np.bool_], prior: Floats
    ) -> None:
        self.tree, self.prior = tree, prior
        # More columns mean more slopes to estimate from the same few rows.
        self.weight = PRIOR_ROWS * max(1.0, len(prior) / 5) ** 2
        self.values, self.gaps = with_ones(early[tree.order])
        self.gaps[:, :-1] = unknown[tree.order]
        self.incomplete = np.flatnonzero(self.gaps.any(axis=1))
        self.slots = np.cumsum(tree.sizes > 0) - 1
        self.fitted = np.zeros(len(tree), dtype=bool)
        self.moments = np.empty((self.slots[-1] + 1, len(prior) + 1, len(prior) + 1))

    def regress(self, rows: Floats, segments: Segments) -> Floats:
        """The parts of each row's estimate: NaN for its gaps, and the segments' mean last."""
        new = np.flatnonzero(segments.reached(len(self.tree)) & ~self.fitted)
        spans = self.tree.nodes[new, START : END + 1].copy()
        gap_spans, shrinkage = np.searchsorted(self.incomplete, spans), (self.prior, self.weight)
        training = (self.values, self.gaps, self.incomplete, spans, gap_spans)
        _fit(*training, *shrinkage, self.slots[new], self.moments)
        self.fitted[new] = True
        parts = np.full(rows.shape, np.nan)
        flat = self.moments.reshape(len(self.moments), -1)
        _regress(rows, segments.offsets, self.slots[segments.nodes], flat, *shrinkage, parts)
        return parts


@kernel
def _fit(
    values: Floats,
    gaps: NDArray[np.bool_],
    incomplete: Ints,
    spans: Ints,
    gap_spans: Ints,
    prior: Floats,
    weight: float,
    slots: Ints,
    moments: Floats,
) -> None:
    """EM for each span of rows, from their early values. `moments` get the expected products."""
    width = values.shape[1]
    last, square = width - 1, (width, width)
    early, change, inverse = np.empty(square), np.empty(square), np.empty(square)
    expected = np.empty(values.shape)
    for segment in range(len(spans)):
        products, size = moments[slots[segment]], spans[segment, 1] - spans[segment, 0]
        members = values[spans[segment, 0] : spans[segment, 1]]
        rows = incomplete[gap_spans[segment, 0] : gap_spans[segment, 1]]
        for a in range(width):
            for b in range(width):
                early[a, b] = 0.0
        for row in range(size):
            for a in range(width):
                value = members[row, a]
                for b in range(a + 1):
                    early[a, b] += value * members[row, b]
        for a in range(width):
            for b in range(width):
                products[a, b] = early[a, b] = early[max(a, b), min(a, b)]
        for _ in range(MOST_ROUNDS if len(rows) else 0):
            for a in range(width):
                for b in range(width):
                    means = products[last, a] * products[last, b] / (size * size)
                    shrunk = weight * (means + (prior[a, b] if max(a, b) < last else 0.0))
                    inverse[a, b], change[a, b] = (products[a, b] + shrunk) / (size + weight), 0.0
            sweep(inverse, width, width)
            expect(values, gaps, rows, inverse, expected, change)
            moved = 0.0
            for a in range(width):
                for b in range(width):
                    updated = early[a, b] + change[a, b] + change[b, a]
                    moved = max(moved, abs(updated - products[a, b]))
                    products[a, b] = updated
            if moved < TOLERANCE * size:
                break


@kernel
def _regress(
    rows: Floats,
    offsets: Ints,
    slots: Ints,
    moments: Floats,
    prior: Floats,
    weight: float,
    parts: Floats,
) -> None:
    width = rows.shape[1]
    known, means = np.empty(width, np.intp), np.empty(width)
    pooled, scatter = np.empty(moments.shape[1]), np.empty((width, width))
    for row in range(len(rows)):
        for cell in range(len(pooled)):
            pooled[cell] = 0.0
        for place in range(offsets[row], offsets[row + 1]):
            slot = slots[place]
            for cell in range(len(pooled)):
                pooled[cell] += moments[slot, cell]
        size, n_known = pooled[-1], 0
        for column in range(width):
            if column == width - 1 or not np.isnan(rows[row, column]):
                known[n_known], means[n_known] = column, pooled[width * (width + 1) + column] / size
                n_known += 1
        n_known -= 1  # the target
        for a in range(n_known):
            for b in range(n_known + 1):
                centred = pooled[known[a] * (width + 1) + known[b]] - size * means[a] * means[b]
                scatter[a, b] = centred + weight * prior[known[a], known[b]]
        sweep(scatter, n_known, n_known + 1)
        parts[row, width - 1] = means[n_known]
        for a in range(n_known):
            parts[row, known[a]] = scatter[a, n_known] * (rows[row, known[a]] - means[a])
