"""A normal model of some columns over time and groups, learnt by maximum likelihood.

A column is a sum of parts: noise, its group's level, and at each of a few time scales a rough
and a smooth wave (Matérn's processes of order 1/2 and 3/2). Each part has a covariance between
the columns, so that columns may agree in their jolts but not in their trends, or the reverse.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from imputers import progress
from imputers.mosaic.series import kalman
from imputers.mosaic.series.timeline import Mask, Timeline
from imputers.table.codecs import Codes, Floats

STRIDE = 1.85  # how far past the safe update each step goes
PRIOR_ROWS = 0.5  # of a part in which the columns are unrelated
LEAST_NOISE = 1e-8
# The covariance of a wave's value and its pull, if the noise enters the one or the other.
ROUGH, SMOOTH = np.array([[1.0, 0], [0, 0]]), np.array([[1.0, 1], [1, 2]])


@dataclass(frozen=True)
class Dynamics:
    """How one column's states move over each kind of step, and what each part adds to them."""

    kinds: Codes  # for each row
    moves: Floats  # kinds × states × states
    noises: Floats  # parts × kinds × states × states

    @classmethod
    def of(cls, steps: Floats, scales: tuple[float, ...], levels: bool) -> Self:
        with np.errstate(divide="ignore"):
            rounded = 2 ** (np.round(8 * np.log2(steps)) / 8)
        lengths, kinds = np.unique(rounded, return_inverse=True)
        n_states, goes_on = 1 + levels + 2 * len(scales), np.isfinite(lengths)
        moves = np.zeros((len(lengths), n_states, n_states))
        settled = np.zeros((n_states, n_states, n_states))  # each part's covariance in the long run
        settled[0, 0, 0] = 1
        if levels:
            moves[:, -1, -1], settled[-1, -1, -1] = goes_on, 1
        for first, scale in zip(range(1, n_states, 2), scales, strict=False):
            pair, passed = slice(first, first + 2), np.minimum(lengths / scale, 700)
            moves[:, first, first] = moves[:, first + 1, first + 1] = np.exp(-passed) * goes_on
            moves[:, first, first + 1] = passed * moves[:, first, first]
            settled[pair, pair, pair] = ROUGH, SMOOTH
        moves[np.abs(moves) < 1e-30] = 0
        noises = settled[:, None] - moves @ settled[:, None] @ moves.mT
        # The first state becomes the sum of all parts, which is what is observed.
        summing = np.eye(n_states)
        summing[0, 1::2] = 1
        moves = summing @ moves @ np.linalg.inv(summing)
        return cls(kinds.astype(np.int32), moves, summing @ noises @ summing.T)


@dataclass(frozen=True)
class Smoothed:
    means: Floats  # rows × columns × series; a known cell has its distance from the mean
    variances: Floats
    likelihood: float


@dataclass(frozen=True)
class Smoother:
    scales: tuple[float, ...]  # of the waves, in usual steps
    levels: bool  # whether groups have levels of their own
    covariances: Floats  # parts × columns × columns

    @classmethod
    def learn(
        cls, values: Floats, timeline: Timeline, scales: tuple[float, ...], steps: int
    ) -> Self:
        """Improve the covariances by minorising and maximising (Zhou, Hu, Zhou and Lange, 2019)."""
        levels, known = timeline.n_groups > 1, ~np.isnan(values)
        dynamics = Dynamics.of(timeline.steps, scales, levels)
        self = cls(scales, levels, _first_guess(values, timeline, dynamics))
        (n_kinds, n_states, _), width = dynamics.moves.shape, values.shape[1]
        for _ in progress.each(range(steps)):
            sums = np.zeros((2, n_kinds, n_states * width, n_states * width))
            self._run(values[:, :, None], known, dynamics, sums)
            blocks = sums.reshape(2, n_kinds, n_states, width, n_states, width)
            seen, expected = np.tensordot(dynamics.noises, blocks, ([1, 2, 3], [1, 2, 4])).swapaxes(
                0, 1
            )
            self = replace(self, covariances=_improved(self.covariances, seen, expected))
        return self

    def smooth(self, values: Floats, known: Mask, timeline: Timeline) -> Smoothed:
        """Smooth several series (the last axis), each as if only the `known` cells were."""
        dynamics = Dynamics.of(timeline.steps, self.scales, self.levels)
        return self._run(values, known, dynamics, np.zeros((2, 0, 0, 0)))

    def simulate(self, timeline: Timeline, rng: np.random.Generator) -> Floats:
        """Columns as the model would have them, with no regard to the table."""
        dynamics = Dynamics.of(timeline.steps, self.scales, self.levels)
        sizes, axes = np.linalg.eigh(self._noises(dynamics))
        jolts = rng.standard_normal((len(timeline), sizes.shape[1]))
        roots = axes * np.sqrt(sizes.clip(0))[:, None, :]
        kalman.wander(jolts, dynamics.kinds, dynamics.moves, roots)
        return jolts[:, : self.covariances.shape[1]]

    def _noises(self, dynamics: Dynamics) -> Floats:
        noises = np.tensordot(dynamics.noises, self.covariances, (0, 0)).transpose(0, 1, 3, 2, 4)
        size = noises.shape[1] * noises.shape[2]
        return np.ascontiguousarray(noises).reshape(-1, size, size)

    def _run(self, values: Floats, known: Mask, dynamics: Dynamics, sums: Floats) -> Smoothed:
        values, known = np.ascontiguousarray(values), np.ascontiguousarray(known)
        noises, (n_rows, width, n_series) = self._noises(dynamics), values.shape
        strips = np.empty((n_rows, width, noises.shape[1] + width + n_series))
        likelihood = kalman.forward(values, known, dynamics.kinds, dynamics.moves, noises, strips)
        means, variances = np.empty(values.shape), np.empty(known.shape)
        kalman.backward(known, dynamics.kinds, dynamics.moves, strips, means, variances, *sums)
        return Smoothed(means, variances.clip(LEAST_NOISE), likelihood)


def _first_guess(values: Floats, timeline: Timeline, dynamics: Dynamics) -> Floats:
    """Parts of one size, unless that would exceed the changes from row to row."""
    follows = np.isfinite(timeline.steps)
    changes = _covariance(np.diff(values, axis=0, prepend=np.nan)[follows]) / 2
    whole, n_parts = _covariance(values), len(dynamics.noises)
    if not follows.any():
        return np.array([whole / n_parts] * n_parts)
    usual = np.bincount(dynamics.kinds[follows]).argmax()
    shares = dynamics.noises[:, usual, 0, 0].clip(0)[:, None, None]
    return np.linalg.inv(shares * np.linalg.inv(changes) + np.linalg.inv(whole)) * 2 / n_parts


def _covariance(values: Floats) -> Floats:
    """About 0, and safely positive definite."""
    counts, values = np.sum(~np.isnan(values), axis=0), np.nan_to_num(values)
    products = values.T @ values / np.sqrt(np.outer(counts, counts)).clip(1)
    return 0.95 * products + np.diag(0.05 * products.diagonal() + np.where(counts, LEAST_NOISE, 1))


def _improved(covariances: Floats, seen: Floats, expected: Floats) -> Floats:
    """Stretch each part towards where the scores that are `seen` are as large as `expected`."""
    identity, roots = np.eye(covariances.shape[1]), np.linalg.cholesky(covariances)
    unrelated = np.linalg.inv(roots) * np.sqrt(covariances.diagonal(axis1=1, axis2=2))[:, None]
    expected = roots.mT @ expected @ roots
    prior = (
        PRIOR_ROWS * np.minimum(1, np.trace(expected, axis1=1, axis2=2) / 10)[:, None, None] + 1e-6
    )
    seen = roots.mT @ seen @ roots + prior * unrelated @ unrelated.mT
    expected += prior * identity
    half, inverse = _power(expected, 0.5), _power(expected, -0.5)
    stretch = _power(inverse @ _power(half @ seen @ half, 0.5) @ inverse, STRIDE, most=30)
    improved = roots @ stretch @ roots.mT
    improved += 1e-9 * improved * identity + 1e-14 * identity
    improved[0] += LEAST_NOISE * identity
    return (improved + improved.mT) / 2


def _power(matrices: Floats, power: float, most: float = 1e12) -> Floats:
    sizes, axes = np.linalg.eigh(matrices)
    return axes * (sizes.clip(1e-30) ** power).clip(1 / most, most)[:, None, :] @ axes.mT
