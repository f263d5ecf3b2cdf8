"""The two smooth layers, ridge regression and a Gaussian process, with exact held-out guesses."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from imputers.mosaic.compiled import Singles
from imputers.table.codecs import Floats

# Above 1, since the bootstrap only shifts and tilts a fit that could also have bent otherwise.
BOOTSTRAP_SPREAD = 1.25
MOST_JUDGING = 17  # of many categories, so many choose the penalty
PENALTIES = (1e-4, 0.1, 1, 4, 15, 60, 250, 1e3, 1e4)


@dataclass(frozen=True)
class Ridge:
    centre: Floats
    slopes: Floats  # inputs by outputs
    level: Floats

    @classmethod
    def learn(cls, inputs: Floats, target: Floats) -> tuple[Self, Floats]:
        """The ridge regression with the least leave-one-out error, and those guesses."""
        centre, level = inputs.mean(axis=0), target.mean(axis=0)
        strengths, axes = np.linalg.eigh((inputs - centre).T @ (inputs - centre))
        turned, rest = (inputs - centre) @ axes, target - level
        pulls, squares = turned.T @ rest, turned**2

        def fit(penalty: float, outputs: slice) -> tuple[Floats, Floats]:
            inverse = 1 / (strengths.clip(0) + penalty)
            slopes, room = (
                inverse[:, None] * pulls[:, outputs],
                1 - squares @ inverse - 1 / len(inputs),
            )
            return slopes, (rest[:, outputs] - turned @ slopes) / room.clip(1e-12)[:, None]

        some = slice(None, None, target.shape[1] // MOST_JUDGING + 1)
        best = min(PENALTIES, key=lambda penalty: np.sum(fit(penalty, some)[1] ** 2))
        slopes, misses = fit(best, slice(None))
        return cls(centre, axes @ slopes, level), target - misses

    @classmethod
    def bootstrap(cls, inputs: Floats, misses: Floats, rng: np.random.Generator) -> Self:
        """How a fit might have come out otherwise: one draw of the wild bootstrap.

        It centres on the trend left in the `misses`. Shrinking a slope makes for better guesses,
        but would bias what is estimated from draws.
        """
        (n_rows, width), centre = inputs.shape, inputs.mean(axis=0)
        noise, centred = misses * rng.normal(1, BOOTSTRAP_SPREAD, (n_rows, 1)), inputs - centre
        gram = centred.T @ centred + (1 + 4 * width**2 / n_rows) * np.eye(width)
        return cls(centre, np.linalg.solve(gram, centred.T @ noise), noise.mean(axis=0))

    def predict(self, inputs: Floats) -> Floats:
        return (inputs - self.centre) @ self.slopes + self.level


@dataclass(frozen=True)
class GaussianProcess:
    """A Gaussian process over a bounded number of rows, the anchors."""

    stretch: Floats
    centre: Floats
    anchors: Singles
    loads: Floats  # anchors by outputs
    level: Floats

    @classmethod
    def learn(
        cls,
        inputs: Floats,
        target: Floats,
        gains: Floats,
        unexplained: float,
        anchors: NDArray[np.intp],
    ) -> tuple[Self, Floats]:
        """The process, and its held-out guesses.

        The other layers spare it a search: inputs count by the forest's `gains`, and the noise
        follows the share of the variance that they leave `unexplained`.
        """
        relevance = (gains / (gains.sum() + 1e-12) + 1e-4) ** 0.75
        stretch = np.sqrt(relevance / relevance.sum() / 2) / inputs.std(axis=0).clip(0.7)
        level, centre = target.mean(axis=0), inputs.mean(axis=0) * stretch
        points = (inputs[anchors] * stretch - centre).astype(np.float32)
        self = cls(stretch, centre, points, target[anchors] - level, level)
        likeness = self._likeness(inputs[anchors])
        likeness.flat[:: len(anchors) + 1] += 0.003 + 0.8 * unexplained
        root = lapack.dpotrf(likeness.T, lower=True, overwrite_a=True)[0]
        root = lapack.dtrtri(root, lower=True, overwrite_c=True)[0]
        self, held_out = replace(self, loads=root.T @ (root @ self.loads)), np.empty(target.shape)
        others = np.delete(np.arange(len(inputs)), anchors)
        held_out[anchors] = (
            target[anchors] - self.loads / np.einsum("ij,ij->j", root, root)[:, None]
        )
        held_out[others] = self.predict(inputs[others])
        return self, held_out

    def predict(self, inputs: Floats) -> Floats:
        blocks = np.array_split(inputs, len(inputs) // 128 + 1)  # each fits in the cache
        return np.vstack([self._likeness(block) @ self.loads for block in blocks]) + self.level

    def _likeness(self, inputs: Floats) -> Floats:
        """The rational quadratic kernel, plus a linear one that carries trends past the data."""
        points = (inputs * self.stretch - self.centre).astype(np.float32).astype(np.float64)
        anchors = self.anchors.astype(np.float64)
        products = (-2 * points) @ anchors.T
        apart = products + (np.sum(points**2, axis=1)[:, None] + 1)
        apart += np.sum(anchors**2, axis=1)
        return np.subtract(np.reciprocal(apart, out=apart), products / 2, out=apart)
