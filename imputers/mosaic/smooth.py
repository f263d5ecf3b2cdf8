"""The two smooth layers, ridge regression and a Gaussian process, with exact held-out guesses."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import lapack

from imputers.columns import Floats

PENALTIES = (1e-4, 0.1, 1, 4, 15, 60, 250, 1e3, 1e4)
NOISES = (0.03, 0.3)
MOST_ANCHORS = 800


@dataclass(frozen=True)
class Linear:
    centre: Floats
    slopes: Floats  # inputs by outputs
    level: Floats

    @classmethod
    def learn(cls, inputs: Floats, target: Floats) -> tuple[Self, Floats]:
        """The ridge regression with the least leave-one-out error, and those guesses."""
        centre, level = inputs.mean(axis=0), target.mean(axis=0)
        strengths, axes = np.linalg.eigh((inputs - centre).T @ (inputs - centre))
        turned, rest = (inputs - centre) @ axes, target - level
        pulls, squares, fits = turned.T @ rest, turned**2, []
        for penalty in PENALTIES:
            inverse = 1 / (strengths.clip(0) + penalty)
            slopes, room = inverse[:, None] * pulls, 1 - squares @ inverse - 1 / len(inputs)
            misses = (rest - turned @ slopes) / room.clip(1e-12)[:, None]
            fits.append((np.sum(misses**2), slopes, misses))
            fits = [min(fits, key=lambda fit: fit[0])]
        _, slopes, misses = fits[0]
        return cls(centre, axes @ slopes, level), target - misses

    @classmethod
    def wobble(cls, inputs: Floats, misses: Floats, rng: np.random.Generator) -> Self:
        """How a fit might have come out otherwise: one draw of the wild bootstrap."""
        (n_rows, width), centre = inputs.shape, inputs.mean(axis=0)
        noise, centred = misses * rng.normal(size=(n_rows, 1)), inputs - centre
        gram = centred.T @ centred + (1 + 4 * width**2 / n_rows) * np.eye(width)
        return cls(centre, np.linalg.solve(gram, centred.T @ noise), noise.mean(axis=0))

    def predict(self, inputs: Floats) -> Floats:
        return (inputs - self.centre) @ self.slopes + self.level


@dataclass(frozen=True)
class Process:
    """A Gaussian process over a bounded number of rows, the anchors."""

    stretch: Floats
    anchors: Floats
    loads: Floats  # anchors by outputs
    level: Floats

    @classmethod
    def learn(
        cls, inputs: Floats, target: Floats, gains: Floats, most: int, rng: np.random.Generator
    ) -> tuple[Self, Floats]:
        """The process, and its held-out guesses. Inputs count by the forest's `gains`."""
        relevance = np.sqrt(gains / (gains.sum() + 1e-12) + 1e-4)
        stretch = np.sqrt(relevance / relevance.sum()) / inputs.std(axis=0).clip(0.7) / 2
        chosen, level = rng.permutation(len(inputs))[:most], target.mean(axis=0)
        self = cls(stretch, inputs[chosen] * stretch, target[chosen] - level, level)
        likeness, fits = self._likeness(inputs[chosen]), []
        for noise in NOISES:
            noisy = likeness.copy().T
            noisy.flat[:: len(chosen) + 1] += noise
            root = lapack.dpotrf(noisy, lower=True, overwrite_a=True)[0]
            root = lapack.dtrtri(root, lower=True, overwrite_c=True)[0]
            loads = root.T @ (root @ self.loads)
            fits.append((loads, loads / np.einsum("ij,ij->j", root, root)[:, None]))
        loads, misses = min(fits, key=lambda fit: np.sum(fit[1] ** 2))
        self, held_out = replace(self, loads=loads), np.empty(target.shape)
        others = np.setdiff1d(np.arange(len(inputs)), chosen)
        held_out[chosen], held_out[others] = target[chosen] - misses, self.predict(inputs[others])
        return self, held_out

    def predict(self, inputs: Floats) -> Floats:
        blocks = np.array_split(inputs, len(inputs) // 128 + 1)  # each fits in the cache
        return np.vstack([self._likeness(block) @ self.loads for block in blocks]) + self.level

    def _likeness(self, inputs: Floats) -> Floats:
        points = inputs * self.stretch
        squares = (-2 * points) @ self.anchors.T
        # The small floor keeps rounding errors from growing under the root.
        squares += np.sum(points**2, axis=1)[:, None] + 1e-5
        squares += np.sum(self.anchors**2, axis=1)
        distances = np.sqrt(np.abs(squares, out=squares), out=squares)
        return np.exp(np.negative(distances, out=distances), out=distances)
