"""Ordered categories. The layers see them as numbers, whose guesses then become probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from imputers.mosaic.blend import blend_weights
from imputers.mosaic.calibration import as_shares
from imputers.mosaic.forecast import Forecast, drawn_codes
from imputers.mosaic.rows.column import ColumnInputs, ColumnModel, Effort
from imputers.table.codecs import Codes, Floats
from imputers.table.encoding import Encoded

PRIOR = np.array([0.8, 0.2])  # of the probabilities from the guess, and of the forest's votes


@dataclass(frozen=True)
class Recoding:
    """A table with its ordered categories moved to the end of its numbers."""

    scores: dict[int, Floats]  # for each such column, the number that each code stands for
    order: NDArray[np.intp]  # for each column of the recoded table, its index in the other

    @classmethod
    def learn(cls, table: Encoded, ordered: Sequence[int]) -> Self:
        scores = {}
        for index in ordered:
            codes = table.column(index)[table.known(index)]
            if (count := table.n_levels[index - table.n_numbers]) > 2 and codes.std():
                scores[index] = (np.arange(count) - codes.mean()) / codes.std()
        labels = [i for i in range(table.n_numbers, table.n_columns) if i not in scores]
        return cls(scores, np.array([*range(table.n_numbers), *scores, *labels]))

    def apply(self, table: Encoded) -> Encoded:
        if not self.scores:
            return table
        numbers = [np.append(own, np.nan)[table.column(i)] for i, own in self.scores.items()]
        labels = self.order[table.n_numbers + len(numbers) :] - table.n_numbers
        codes = table.codes.take(labels, axis=1)
        return Encoded(np.column_stack([table.numbers, *numbers]), codes, table.n_levels[labels])


class OrderedColumnModel(ColumnModel):
    """A category's chance falls with its distance from the guess, and is blended with the forest's.

    The forest's votes cover what distance cannot, such as answers that avoid the middle.
    """

    def __init__(self, scores: Floats) -> None:
        self.scores = scores

    def learn(
        self,
        seen: ColumnInputs,
        target: Floats,
        like_gaps: NDArray[np.intp],
        effort: Effort,
        rng: np.random.Generator,
    ) -> tuple[Floats, Floats]:
        guesses, deviation = super().learn(seen, target, like_gaps, effort, rng)
        self.codes = np.abs(target - self.scores).argmin(axis=1).astype(np.int32)
        truth = np.eye(len(self.scores))[self.codes]
        self.shares = truth.mean(axis=0)
        self.slopes = _fit_logit(self._features(guesses[:, 0], deviation), truth)
        experts = self._chances(guesses[:, 0], deviation), self._votes(self.forest.held_out())
        self.mix = blend_weights(np.array(experts), truth, PRIOR)
        return np.tensordot(self.mix, experts, 1), np.zeros(len(truth))

    def forecast(self, asked: ColumnInputs) -> Forecast:
        number = super().forecast(asked)
        assert number.spread is not None
        guesses, deviation, votes = (
            number.blend[:, 0],
            number.spread.deviation(),
            self._votes(number.leaves),
        )

        def blend(guesses: Floats) -> Floats:
            return self.mix[0] * self._chances(guesses, deviation) + self.mix[1] * votes

        return replace(
            number,
            layers=(*number.layers, "forest"),
            experts=np.array([*(self._chances(e[:, 0], deviation) for e in number.experts), votes]),
            weights=np.vstack([self.mix[0] * number.weights, np.full(len(votes), self.mix[1])]),
            blend=blend(guesses),
            spread=None,
            draw=partial(drawn_codes, blend(guesses + number.shift[:, 0])),
        )

    def _features(self, guesses: Floats, deviation: Floats) -> Floats:
        """Cells by categories by two measures of how well a category suits a guess."""
        step = self.scores[1] - self.scores[0]
        apart = np.abs(self.scores - guesses[:, None]) / (deviation[:, None] + step / 20)
        return np.stack([-apart.clip(0, 12), -(apart.clip(0, 12) ** 2) / 2], axis=2)

    def _chances(self, guesses: Floats, deviation: Floats) -> Floats:
        logits = self._features(guesses, deviation) @ self.slopes[:2] + self.slopes[2:]
        return softmax(logits, axis=1)

    def _votes(self, leaves: Codes) -> Floats:
        ones = np.ones(len(self.codes))
        return as_shares(self.forest.average(leaves, self.codes, ones, len(self.scores)))


def _fit_logit(features: Floats, truth: Floats) -> Floats:
    """The two slopes of a conditional logit, and each category's intercept."""
    start = np.append([0.5, 0.5], np.zeros(truth.shape[1]))

    def cost(slopes: Floats) -> tuple[float, Floats]:
        logs, away = log_softmax(features @ slopes[:2] + slopes[2:], axis=1), slopes - start
        misses = np.exp(logs) - truth
        gradient = np.append(np.tensordot(misses, features, 2), misses.sum(axis=0))
        return away @ away / 4 - np.sum(logs * truth), gradient + away / 2

    bounds = [(0, None)] * 2 + [(None, None)] * truth.shape[1]
    return minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).x
