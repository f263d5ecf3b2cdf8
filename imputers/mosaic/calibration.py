"""Intervals and probabilities that keep their promise on held-out cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from scipy.special import stdtrit

from imputers.table.codecs import Floats

FEWEST_PER_SIDE = 30
TIED_SHARE = 0.05
POWERS = (0.7, 0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
NORMAL_SIZE = np.sqrt(2 / np.pi)  # a normal error's mean size, in standard deviations


@dataclass(frozen=True)
class ErrorSigns:
    """What tells the easy cells of a column from the hard ones."""

    amounts: Floats  # cells by signs; the first is the mixtures' standard deviation
    other_gaps: NDArray[np.bool_]


@dataclass(frozen=True)
class ErrorSize:
    """Turns a cell's signs of error into its expected absolute error."""

    mix: Floats
    usual_size: float
    usual_variance: float

    @classmethod
    def learn(cls, signs: ErrorSigns, misses: Floats) -> Self:
        typical = misses.mean() + 1e-12
        inputs, sizes = _with_constant(signs.amounts), np.full(len(misses), typical)
        # Weighted least squares, leaning towards equal parts for all signs where rows are few.
        start = typical / inputs.shape[1] / (inputs.mean(axis=0) + 0.05 * typical)
        for _ in range(3):
            design = np.vstack([inputs * start / sizes[:, None], np.eye(len(start))])
            mix = start * nnls(design, np.append(misses / sizes, np.ones(len(start))))[0]
            mix[0] = max(mix[0], 0.02 * typical)
            sizes = inputs @ mix
        return cls(mix, sizes.mean(), (signs.amounts[:, 0] ** 2).mean())

    def size(self, signs: ErrorSigns) -> Floats:
        learnt = _with_constant(signs.amounts) @ self.mix
        # Where columns go missing together, no held-out cell shows how hard their rows are.
        # Only the mixtures know, so the variance that they add for such a row counts in full.
        added = NORMAL_SIZE**2 * (signs.amounts[:, 0] ** 2 - self.usual_variance).clip(0)
        least = np.sqrt(np.minimum(learnt, self.usual_size) ** 2 + added)
        return np.maximum(learnt, least * signs.other_gaps)


@dataclass(frozen=True)
class Errors:
    """A number column's held-out errors, in units of the size expected of each (conformal)."""

    error_size: ErrorSize
    guesses: Floats  # in rising order, which the next two follow
    scores: Floats
    tied: Floats  # the true value where many rows share it, else NaN

    @classmethod
    def learn(
        cls, guesses: Floats, truth: Floats, signs: ErrorSigns, count: int | None = None
    ) -> Self:
        """`count` is the number of independent errors, if not each is."""
        misses = truth - guesses
        # Blend and sizes are fitted to these very cells, which flatters them a little.
        misses *= 1 + 3 / (count or len(misses))
        error_size = ErrorSize.learn(signs, np.abs(misses))
        _, value, counts = np.unique(truth, return_inverse=True, return_counts=True)
        tied = np.where(counts[value] >= max(TIED_SHARE * len(truth), 2), truth, np.nan)
        order = np.argsort(guesses, kind="stable")
        return cls(
            error_size, guesses[order], (misses / error_size.size(signs))[order], tied[order]
        )

    @classmethod
    def normal(cls, n_signs: int) -> Self:
        """Errors whose deviation is the first sign, with the tails of an estimated one."""
        scores = stdtrit(8, (np.arange(400) + 0.5) / 400)
        error_size = ErrorSize(np.eye(n_signs + 1)[1], usual_size=1.0, usual_variance=1.0)
        return cls(error_size, np.zeros(len(scores)), scores, np.full(len(scores), np.nan))

    @property
    def deviation(self) -> float:
        """The root of the expected squared error, in sizes."""
        return float(np.sqrt(np.mean(self.scores**2)))

    def quantiles(self, chance: Floats) -> Floats:
        """The errors, in sizes, that one stays under with each chance."""
        steps = (np.arange(len(self.scores)) + 0.5) / len(self.scores)
        return np.interp(chance, steps, np.sort(self.scores))

    def reach(self, level: float) -> tuple[float, float]:
        """How many sizes an interval extends below the guess, and above it."""
        below, above = -self.scores[self.scores < 0], self.scores[self.scores >= 0]
        if min(len(below), len(above)) < FEWEST_PER_SIDE:
            below = above = np.abs(self.scores)
        return _quantile(below, level), _quantile(above, level)

    def draw(self, guess: Floats, size: Floats, chance: Floats) -> Floats:
        """Add the error of a held-out cell with a like guess, chosen by a uniform `chance`."""
        count = len(self.guesses)
        window = min(count, 10 + int(2 * np.sqrt(count)))
        first = np.clip(np.searchsorted(self.guesses, guess) - window // 2, 0, count - window)
        donor = first + (chance * window).astype(np.intp)
        drawn, tied = guess + size * self.scores[donor], self.tied[donor]
        # A value that many rows share, such as a zero, is drawn exactly and not just nearly.
        return np.where(np.abs(drawn - tied) < size * (1 + np.abs(self.scores[donor])), tied, drawn)


def _with_constant(signs: Floats) -> Floats:
    return np.column_stack([np.ones(len(signs)), signs])


def _quantile(sizes: Floats, level: float) -> float:
    """The size that a new one stays under with this chance; past the largest, an exponential tail.

    >>> _quantile(np.arange(1.0, 10), 0.5)
    5.0
    """
    steps = len(sizes) + 1
    within = np.interp(level * steps, np.arange(steps), np.append(0, np.sort(sizes)))
    return float(within + sizes.mean() * max(-np.log((1 - level) * steps), 0))


@dataclass(frozen=True)
class Sharpening:
    """The power that makes a category column's shares into honest probabilities."""

    power: float
    floor: Floats  # no category is ever ruled out

    @classmethod
    def learn(cls, shares: Floats, truth: Floats, count: int | None = None) -> Self:
        """`count` is the number of rows learnt from, if these are only some."""

        def cost(sharpening: Sharpening) -> float:
            chances = sharpening.apply(shares)
            # The likeliest category's chance is the one that is shown, so it counts on its own.
            shown = np.where(right, chances.max(axis=1), 1 - chances.max(axis=1)).clip(1e-12)
            surprise = -np.log(shown).sum() - np.log(chances[truth > 0]).sum() / 4
            return float(surprise + 4 * np.log(sharpening.power) ** 2)

        right = shares.argmax(axis=1) == truth.argmax(axis=1)
        floor = (
            (truth.sum(axis=0) + 1) / (len(truth) + truth.shape[1]) / ((count or len(truth)) + 1)
        )
        return min((cls(power, floor) for power in POWERS), key=cost)

    def apply(self, shares: Floats) -> Floats:
        return (as_shares(shares.clip(0) ** self.power) + self.floor) / (1 + self.floor.sum())


def as_shares(amounts: Floats) -> Floats:
    amounts = amounts.clip(1e-12)
    amounts /= amounts.sum(axis=-1, keepdims=True)
    return amounts
