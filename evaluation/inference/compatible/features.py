"""Every variable and term as standardised predictors, kept up to date while values are drawn."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evaluation.inference.compatible.regression import Groups
from evaluation.inference.model.design import ModelDesign
from evaluation.inference.model.variables import Variable
from imputers.table.codecs import Floats

Rows = NDArray[np.intp]
Kind = Literal["constant", "term", "main", "curve", "group mean"]

MOST_DUMMIES = 12  # of a column outside the model; its rarer categories share none
SKEWED = 0.97  # numbers that correlate less with their normal scores


@dataclass(frozen=True)
class Feature:
    kind: Kind
    variables: frozenset[int]  # those that it is computed from
    compute: Callable[[Sequence[Floats] | dict[int, Floats]], Floats]


class Features:
    """`matrix` is features × rows. Row k is the model's k-th term; an unknown value counts as 0."""

    def __init__(
        self, variables: Sequence[Variable], design: ModelDesign, groups: Groups | None
    ) -> None:
        self.groups, self.values = groups, [variable.values.copy() for variable in variables]
        self.about = [Feature("constant", frozenset(), lambda values: np.ones(len(values[0])))]
        self.about += [
            Feature("term", design.variables_of(k), partial(design.column, k))
            for k in range(1, len(design.products))
        ]
        for place, variable in enumerate(variables):
            self.about += _features_of(place, variable, place < design.n_variables)
        self.computed_from = [
            [k for k, feature in enumerate(self.about) if place in feature.variables]
            for place in range(len(variables))
        ]
        self.averaged: dict[int, int] = {}  # a feature -> the one that holds its groups' means
        self.matrix = np.ones((len(self.about), len(self.values[0])))
        self.centres, self.scales = np.zeros(len(self.about)), np.ones(len(self.about))
        for k, feature in enumerate(self.about[1:], start=1):
            raw = feature.compute(self.values)
            known = np.all([variables[place].known for place in feature.variables], axis=0)
            if known.any():
                self.centres[k] = raw[known].mean()
                # A dummy keeps its unit, so that a rare category's prior is like any other's.
                dummy = np.all((raw[known] == 0) | (raw[known] == 1))
                self.scales[k] = 1 if dummy else raw[known].std() or abs(self.centres[k]) or 1
            self.matrix[k] = np.where(known, (raw - self.centres[k]) / self.scales[k], 0)
        if groups:
            self._add_group_means(groups, range(design.n_variables))

    def of(self, kinds: Collection[Kind], among: Collection[int]) -> list[int]:
        """The features of these kinds that are computed from no other variables than those."""
        allowed = frozenset(among)
        return [k for k, f in enumerate(self.about) if f.kind in kinds and f.variables <= allowed]

    def put(self, place: int, rows: Rows, values: Floats) -> None:
        """Give a variable new values in some rows."""
        self.values[place][rows] = values
        for k in self.computed_from[place]:
            feature = self.about[k]
            now = {other: self.values[other][rows] for other in feature.variables}
            new = (feature.compute(now) - self.centres[k]) / self.scales[k]
            self.matrix[k, rows] = np.where(np.isnan(new), 0, new)
            if self.groups and k in self.averaged:
                self.matrix[self.averaged[k]] = self.groups.means(self.matrix[k])

    def _add_group_means(self, groups: Groups, places: Collection[int]) -> None:
        """They let a column's effect between groups differ from that within them."""
        sources = self.of(["main"], places)[:MOST_DUMMIES]
        means = groups.means(self.matrix[sources])
        varying = np.abs(means - self.matrix[sources]).max(axis=1) > 1e-9
        for k in np.array(sources)[varying].tolist():
            self.averaged[k] = len(self.about)
            self.about.append(Feature("group mean", self.about[k].variables, self.about[k].compute))
        self.matrix = np.vstack([self.matrix, means[varying]])


def _features_of(place: int, variable: Variable, in_model: bool) -> list[Feature]:
    def feature(kind: Kind, compute: Callable[[Floats], Floats]) -> Feature:
        return Feature(kind, frozenset([place]), lambda values: compute(values[place]))

    known = variable.values[variable.known]
    steps, counts = np.unique(known, return_counts=True)
    if len(variable.levels):
        others = steps[np.argsort(-counts, kind="stable")][
            1 : None if in_model else MOST_DUMMIES + 1
        ]
        return [feature("main", partial(_is, level)) for level in others]
    if len(steps) < 2:
        return []
    scores = special.ndtri((np.cumsum(counts) - counts / 2) / len(known))
    centre, size = known.mean(), np.ptp(known)
    if np.corrcoef(steps.repeat(counts) / size, scores.repeat(counts))[0, 1] < SKEWED:
        return [
            feature("main", lambda values: np.interp(values, steps, scores)),
            feature("curve", lambda values: values / size),
        ]
    return [
        feature("main", lambda values: values / size),
        feature("curve", lambda values: ((values - centre) / size) ** 2),
    ]


def _is(level: float, values: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, values == level)
