"""Substantive-model-compatible chained equations (Bartlett, Seaman, White and Carpenter 2015).

A covariate is drawn from its regression on the other covariates, weighed by the likelihood of the
outcome under the model. The outcome and the helpers are drawn from plain regressions. Columns that
say nothing about the model's are drawn once, at the end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evaluation.inference.compatible.columns import (
    ColumnSampler,
    LevelSampler,
    NumberSampler,
    OutcomeSampler,
)
from evaluation.inference.compatible.features import Features, Kind
from evaluation.inference.compatible.outcome import OutcomeLikelihood
from evaluation.inference.compatible.regression import Groups
from evaluation.inference.compatible.scales import FEW_VALUES
from evaluation.inference.compatible.selection import select
from evaluation.inference.model.design import ModelDesign
from evaluation.inference.model.fitting import complete_rows
from evaluation.inference.model.variables import Variable, group_values
from imputers import progress
from imputers.table.codecs import Floats
from imputers.table.ordering import Ordering

# The t that a feature needs to be taken as a predictor of values; for gaps it needs more.
THRESHOLDS: dict[Kind, float] = {"main": 2.0, "curve": 3.0, "term": 2.0, "group mean": 2.0}
GAP_THRESHOLD = 3.0
MOST_HELPERS, ROWS_PER_HELPER, ROWS_PER_PREDICTOR = 30, 10, 4
LEAST_USABLE = 0.2  # a helper must be known in this share of the gaps that it is to help with
PILED_SHARE = 0.1  # of the known values, at the lowest or the highest
FEWEST_SWEEPS, MOST_SWEEPS = 3, 50


@dataclass(frozen=True, eq=False)
class Draw:
    """One value for each gap, by the variable's place. NaN where it turned out not to apply."""

    values: dict[int, Floats]
    chances: dict[int, Floats]  # for the model's categories: gaps × levels

    def completed(self, variables: Sequence[Variable]) -> list[Floats]:
        """The values of the first so many variables, with the gaps filled."""
        return [variable.completed(self.values.get(p)) for p, variable in enumerate(variables)]


class Sampler:
    """`variables` start with the model's, and every row has those known or as gaps."""

    def __init__(
        self,
        variables: Sequence[Variable],
        design: ModelDesign,
        ordering: Ordering,
        clustered: bool,
    ) -> None:
        self.variables, self.design, self.ordering = variables, design, ordering
        self.groups = Groups(ordering.groups) if clustered else None
        self.features = Features(variables, design, self.groups)
        self.model = list(range(design.n_variables))
        sizes = [int(variable.gaps.sum()) for variable in variables]
        incomplete = [place for place in np.argsort(sizes, kind="stable").tolist() if sizes[place]]
        self.helping = self._helping_features(
            [place for place in incomplete if place in self.model]
        )
        owners = {place for k in self.helping for place in self.features.about[k].variables}
        self.helpers = sorted(owners - set(self.model))
        self.chain = [place for place in incomplete if place in (*self.model, *self.helpers)]
        self.rest = [place for place in incomplete if place not in self.chain]
        complete = complete_rows(design, self.features.values)
        self.outcome = OutcomeLikelihood(
            design, self.features, self._shared(self.model[1:], ["group mean"]), complete
        )
        self.predictors: dict[int, list[int]] = {}
        self.first_predictors: dict[int, list[int]] = {}
        self.samplers: dict[int, ColumnSampler] = {}
        pending = [*self.chain, *self.rest]
        while pending:
            progress.report(0.0, "Choosing predictors")
            self._plan(pending.pop(0), pending)
        self.sweeps = self._sweeps(1 - complete.mean())

    def draw(self, rng: np.random.Generator) -> Draw:
        """The end of a chain of its own."""
        for place in self.chain:
            self._step(place, rng, starting=True)
        for _ in progress.each(range(self.sweeps)):
            for place in self.chain:
                self._step(place, rng)
        for place in self.rest:
            self._step(place, rng)
        return Draw(
            values={p: self.features.values[p][s.rows] for p, s in self.samplers.items()},
            chances={
                place: sampler.for_rows(sampler.chances).astype(np.float32)
                for place, sampler in self.samplers.items()
                if place in self.model and isinstance(sampler, LevelSampler)
            },
        )

    def _step(self, place: int, rng: np.random.Generator, starting: bool = False) -> None:
        sampler, weigh = self.samplers[place], None
        predictors = (self.first_predictors if starting else self.predictors)[place]
        if 0 < place < len(self.model) and not starting:
            self.outcome.draw(rng)
            matrix, weigh = self.outcome.without_echoes(predictors), partial(self._weigh, place)
        else:
            matrix = self.features.matrix[predictors]
        flat = np.array(predictors) < (
            len(self.design.products) if place == 0 and not starting else 0
        )
        self.features.put(
            place, sampler.rows, sampler.draw(matrix, flat, rng, starting=starting, weigh=weigh)
        )

    def _weigh(self, place: int, candidates: Floats) -> Floats:
        sampler = self.samplers[place]
        return self.outcome.log_likelihood(
            place, sampler.rows, sampler.for_rows(candidates), sampler.units
        )

    def _shared(self, places: Sequence[int], kinds: Sequence[Kind]) -> list[int]:
        """The helping features, and those of these kinds of the model's variables at `places`."""
        return [*self.features.of(kinds, places), *self.helping]

    def _helping_features(self, targets: Sequence[int]) -> list[int]:
        """Features from outside the model that predict its variables' values, or their gaps."""
        features, chosen = self.features, list[int]()
        fewest = min((int(self.variables[place].known.sum()) for place in targets), default=0)
        most = min(MOST_HELPERS, fewest // ROWS_PER_HELPER)
        for of_gaps in (False, True):
            for done, place in enumerate(targets):
                variable, others = self.variables[place], [p for p in self.model if p != place]
                usable = [
                    other
                    for other in range(len(self.model), len(self.variables))
                    if self.variables[other].known[variable.gaps].mean() >= LEAST_USABLE
                ]
                thresholds = self._thresholds(features.of(["main", "curve"], usable))
                aims, rows = features.matrix[features.of(["main"], [place])], variable.known
                if of_gaps:
                    thresholds = dict.fromkeys(features.of(["main"], usable), GAP_THRESHOLD)
                    aims, rows = variable.gaps[None].astype(float), np.ones_like(rows)
                given = [*features.of(["constant", "main", "term"], others), *chosen]
                share = -((len(chosen) - most) // (len(targets) - done))
                chosen += select(features.matrix, aims, rows, given, thresholds, share)
        return chosen

    def _plan(self, place: int, pending: Sequence[int]) -> None:
        """Choose a variable's predictors and its scale. The `pending` ones start after it."""
        features = self.features
        model = [p for p in self.model if p != place]
        ready = [p for p in range(len(self.variables)) if p != place and p not in pending]
        curved = [k for k in features.of(["term"], model) if self.design.is_curved(k)]
        if place == 0:
            predictors = informed = self.outcome.predictors
        elif place in self.model:
            outcome = features.of(["main"], [0])
            given = [*self._shared(model[1:], ["constant", "main", "group mean"]), *outcome]
            informed = self._extended(place, given, [*features.of(["curve"], model[1:]), *curved])
            predictors = [k for k in informed if k not in outcome]
        else:
            given = [*self._shared(model, ["constant", "main"]), *curved]
            given = [k for k in given if place not in features.about[k].variables]
            further = features.of(["main", "curve", "group mean"], [*ready, *model])
            predictors = informed = self._extended(place, given, further)
        self.predictors[place] = predictors
        self.first_predictors[place] = [
            k for k in informed if features.about[k].variables.isdisjoint(pending)
        ]
        self.samplers[place] = self._sampler(place, informed)

    def _sampler(self, place: int, predictors: list[int]) -> ColumnSampler:
        variable, groups = self.variables[place], self.groups
        by_group = groups is not None and group_values(variable, groups.codes) is not None
        if len(variable.levels):
            return LevelSampler(variable, groups, by_group)
        if place == 0 and self._takes_residuals(variable):
            return OutcomeSampler(variable, groups, by_group, self.design.outcome.log)
        return NumberSampler(
            variable, groups, by_group, self.ordering, self.features.matrix[predictors]
        )

    def _takes_residuals(self, outcome: Variable) -> bool:
        """A mean is compatible with any scale; limits, piles and neighbours need the latent one."""
        ends = np.isin(outcome.values[outcome.known], outcome.distinct[[0, -1]])
        piled = ends.sum() > 2 + PILED_SHARE * len(ends) and len(outcome.distinct) > FEW_VALUES
        plain = outcome.limits is None and not (piled or self.ordering.timed)
        return plain and len(self.design.products) > 1

    def _extended(self, place: int, given: list[int], further: list[int]) -> list[int]:
        """`given` and the best of `further`; the best of both if the known rows are few."""
        features, known = self.features, self.variables[place].known
        most = int(known.sum()) // ROWS_PER_PREDICTOR
        if len(given) > most + 1:
            given, further = [0], [*given[1:], *further]
        aims = features.matrix[features.of(["main"], [place])]
        room = min(most + 1 - len(given), MOST_HELPERS)
        return [
            *given,
            *select(features.matrix, aims, known, given, self._thresholds(further), room),
        ]

    def _thresholds(self, features: Sequence[int]) -> dict[int, float]:
        return {k: THRESHOLDS[self.features.about[k].kind] for k in features}

    def _sweeps(self, incomplete: float) -> int:
        """A chain forgets its start at the rate of the missing information. Where gaps follow the
        outcome, that exceeds a column's share of gaps, so the rate is taken for its root."""
        if self.chain == [0] and self.variables[0].limits is None:
            return FEWEST_SWEEPS
        worst = max(float(self.variables[place].gaps.mean()) for place in self.model)
        needed = np.log(0.01) / np.log(np.clip(max(worst**0.5, incomplete), 0.01, 0.99))
        return int(np.clip(np.ceil(needed), FEWEST_SWEEPS, MOST_SWEEPS))
