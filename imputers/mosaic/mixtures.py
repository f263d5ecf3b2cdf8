"""Ensembles of mixtures, whose components are normals with a frequency table for each category."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from imputers import progress
from imputers.columns import Codes, Floats
from imputers.encoding import Encoded
from imputers.mosaic import conditioning
from imputers.mosaic.compiled import Singles
from imputers.mosaic.features import features_of, owners_of, starts, traits_of

WHOLE_STEPS = 6
HALF_STEPS = 2
# How many rows' worth of belief a component starts with.
MEAN_PRIOR = 0.3
CATEGORY_PRIOR = 0.7
RIDGE = 1e-3


@dataclass(frozen=True)
class Guesses:
    """What an ensemble says of the cells that it was asked about."""

    values: Singles  # a place for each number, then one for each category of each column
    variances: Singles  # of the numbers
    without: Singles  # missing features, in reading order, as filled without each column

    def filled(self, table: Encoded) -> Floats:
        """The table's features, with these guesses in the gaps."""
        first = table.n_numbers + starts(table.n_levels)[:-1]
        numbers, *chances = np.split(self.values.astype(np.float64), first, axis=1)
        traits = [each @ traits_of(each.shape[1]) for each in chances]
        features = features_of(table)
        return np.where(np.isnan(features), np.hstack([numbers, *traits]), features)


class Mixtures:
    """Several mixtures, the members, with their components laid end to end."""

    def __init__(self, table: Encoded, n_components: Codes) -> None:
        width, size = table.n_numbers, int(n_components.sum())
        self.members, self.first_level = starts(n_components), starts(table.n_levels)
        self.mean, self.heights = np.zeros((width, size)), np.ones(size)
        self.precision = np.repeat(np.eye(width)[:, :, None], size, axis=2)
        levels = self._levels(table)
        seen = np.bincount(levels[levels >= 0], minlength=self.first_level[-1]) + 0.5
        self.usual = seen / np.repeat(self._by_column(seen), table.n_levels)
        self.prior, self.prior_rows = np.eye(width), 0.01 + width**2 / len(table) / 2
        self.narrowing = np.repeat(n_components, n_components) ** -0.5

    @classmethod
    def whole(cls, table: Encoded) -> tuple[Self, Guesses]:
        """One component for the whole table, and its held-out guesses at the observed cells."""
        self, shares = cls(table, np.ones(1, np.int32)), np.ones((len(table), 1), np.float32)
        for _ in range(WHOLE_STEPS):
            self._step(table, shares, reassign=False)
        return self, self._guess(table, shares)

    @classmethod
    def tiled(
        cls,
        table: Encoded,
        whole: "Mixtures",
        n_components: Codes,
        half: NDArray[np.bool_],
        rng: np.random.Generator,
    ) -> tuple[Self, Guesses]:
        """Members of these sizes, and their held-out guesses for the rows outside `half`.

        The components are found in that half alone, and only then count in the other rows. So
        taking one of those out again leaves no trace of it.
        """
        self, width, found_in = cls(table, n_components), table.n_numbers, table.take(half)
        self.mean[:], self.precision[:] = whole.mean, whole.precision
        self.prior = np.linalg.inv(whole.precision[:, :, 0]) + RIDGE * np.eye(width)
        self.prior_rows = 1 + width / 2
        shares = self._around_random_centres(found_in, whole, rng)
        for step in progress.each(range(HALF_STEPS + 1)):
            self._step(found_in, shares, reassign=step > 0)
        shares = np.empty((len(table), self.members[-1]), np.float32)
        self._step(table, shares, reassign=True)
        return self, self._guess(table.take(~half), shares[~half])

    def predict(self, table: Encoded) -> Guesses:
        """Guesses at the gaps."""
        return self._guess(table, np.empty((0, 0), np.float32))

    def _levels(self, table: Encoded) -> Codes:
        return np.where(table.codes < 0, np.int32(-1), table.codes + self.first_level[:-1])

    def _by_column(self, counts: Floats) -> Floats:
        return np.add.reduceat(counts, self.first_level[:-1])

    def _around_random_centres(
        self, table: Encoded, whole: "Mixtures", rng: np.random.Generator
    ) -> Singles:
        """Give each row to its nearest centre, under column weights that differ by member."""
        shares = np.zeros((len(table), self.members[-1]), np.float32)
        if not len(table):
            return shares
        features, owners = whole.predict(table).filled(table), owners_of(table)
        for first, count in zip(self.members, np.diff(self.members), strict=False):
            points = features * np.sqrt(rng.exponential(size=table.n_columns))[owners]
            centres = points[np.resize(rng.permutation(len(table)), count)]
            centres += rng.normal(0, 1e-4, centres.shape)  # no ties for rounding to decide
            nearest = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
            shares[np.arange(len(table)), first + nearest] = 1
        return shares

    def _step(self, table: Encoded, shares: Singles, reassign: bool) -> None:
        """One step of EM. With `reassign`, the rows' `shares` are worked out anew."""
        width, size = self.mean.shape
        sums, squares = np.zeros((size, width)), np.zeros((size, width, width))
        counts = np.repeat(CATEGORY_PRIOR * self.usual[:, None], size, axis=1)
        conditioning.expect(
            *(table.numbers, self._levels(table), self.members, self.mean, self.precision),
            *(self.heights, self._chances() if reassign else counts, shares, reassign),
            *(sums, squares, counts),
        )
        self.sizes = shares.sum(axis=0, dtype=np.float64) + MEAN_PRIOR
        self.counts, self.totals = counts, self._by_column(counts)
        moves = sums / self.sizes[:, None]
        squares += np.tril(squares, -1).transpose(0, 2, 1) - sums[:, :, None] * moves[:, None, :]
        squares += self.prior_rows * self.narrowing[:, None, None] * self.prior
        covariance = squares / (self.sizes + self.prior_rows)[:, None, None]
        self.mean = self.mean + moves.T
        self.precision = np.linalg.inv(covariance).transpose(1, 2, 0).copy()
        self.heights = self.sizes * np.exp(-np.linalg.slogdet(covariance)[1] / 2)

    def _chances(self) -> Floats:
        return self.counts / np.repeat(self.totals, np.diff(self.first_level), axis=0)

    def _guess(self, table: Encoded, shares: Singles) -> Guesses:
        learning, codes = len(shares) > 0, [traits_of(n) for n in table.n_levels]
        traits = block_diag(np.empty((0, 0)), *codes).T @ self._chances()
        n_missing = np.isnan(features_of(table)).sum() if learning else 0
        guesses = Guesses(
            np.zeros((len(table), table.n_numbers + len(self.counts)), np.float32),
            np.zeros(table.numbers.shape, np.float32),
            np.zeros((n_missing, table.n_columns), np.float32),
        )
        conditioning.predict(
            *(table.numbers, self._levels(table), self.members, self.mean, self.precision),
            *(self.heights, self.sizes, self.prior_rows, self.counts, self.totals),
            *(self.first_level, traits, starts([code.shape[1] for code in codes])),
            *(shares, learning, guesses.values, guesses.variances, guesses.without),
        )
        return guesses
