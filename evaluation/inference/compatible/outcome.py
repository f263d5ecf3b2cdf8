"""The model's own likelihood, by which a covariate's candidates are weighed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from evaluation.inference.compatible.features import Features, Rows
from evaluation.inference.compatible.regression import DrawnFit, Regression
from evaluation.inference.compatible.residuals import ResidualDensity
from evaluation.inference.model.design import ModelDesign
from imputers.table.cells import Mask
from imputers.table.codecs import Floats


class OutcomeLikelihood:
    """The outcome on the model's terms and on the `helpers`, which are features."""

    def __init__(
        self, design: ModelDesign, features: Features, helpers: Sequence[int], complete: Mask
    ) -> None:
        self.design, self.features, width = design, features, len(design.products)
        self.predictors = [*range(width), *helpers]
        self.logistic = design.family == "logistic"
        flat = np.arange(len(self.predictors)) < width
        self.regression = Regression(flat, self.logistic, features.groups)
        self.rows = np.ones(len(complete), dtype=np.bool_)
        self.centre, self.scale = 0.0, 1.0
        if not self.logistic:
            known = design.outcome.of(features.values[0][~np.isnan(features.values[0])])
            self.centre, self.scale = known.mean(), known.std()
        self.echoes = self._echoes(helpers, complete)
        self.density = ResidualDensity()
        self.fit: DrawnFit

    def target(self) -> Floats:
        return (self.design.outcome.of(self.features.values[0]) - self.centre) / self.scale

    def without_echoes(self, predictors: Sequence[int]) -> Floats:
        """These features, less what they repeat of the outcome."""
        matrix = self.features.matrix[predictors]
        for place, k in enumerate(predictors):
            if k in self.echoes:
                matrix[place] -= self.echoes[k] * self.target()
        return matrix

    def draw(self, rng: np.random.Generator) -> None:
        matrix, target = self.without_echoes(self.predictors), self.target()
        self.fit = fit = self.regression.draw(matrix, target, self.rows, rng)
        if not self.logistic:
            self.density.learn(fit.mean, (target - fit.mean) / fit.deviation, rng)

    def log_likelihood(
        self, place: int, rows: Rows, candidates: Floats, units: Rows | None
    ) -> Floats:
        """Of the outcome in `rows`, were the variable to take each row's `candidates`.

        With `units`, whole groups take one value each, and there is a line for each group.
        """
        design, features, fit = self.design, self.features, self.fit
        values = {k: features.values[k][rows, None] for k in range(1, design.n_variables)}
        values[place] = candidates
        integrated = units is not None and not self.logistic
        mean = (fit.fixed if integrated else fit.mean)[rows, None]
        for k in features.computed_from[place]:
            if k < len(design.products):
                now = features.centres[k] + features.scales[k] * features.matrix[k, rows, None]
                mean = mean + (design.column(k, values) - now) * (
                    fit.coefficients[k] / features.scales[k]
                )
        shift = self._shift_of_group(place, rows, candidates)
        mean, target = mean + shift, self.target()[rows, None]
        residuals = (target - mean) / fit.deviation
        if self.logistic:
            scores = target * mean - np.logaddexp(0, mean)
        else:
            scores = residuals**2 / -2 if integrated else self.density.log_density(mean, residuals)
        if units is None:
            return scores + self._of_other_rows(rows, shift) if np.ndim(shift) else scores
        totals, sums = np.zeros((2, units.max() + 1, scores.shape[1]))
        np.add.at(totals, units, scores)
        if integrated:  # or else the group's intercept would hold its value in place
            np.add.at(sums, units, residuals)
            totals += sums**2 / 2 * (fit.ratio / (1 + fit.ratio * np.bincount(units)))[:, None]
        return totals

    def _shift_of_group(self, place: int, rows: Rows, candidates: Floats) -> Any:
        """How far a candidate moves its whole group's predictions, through the group's mean."""
        features, shift = self.features, 0.0
        for k in features.computed_from[place]:
            if features.groups and k in features.averaged:
                new = (
                    features.about[k].compute({place: candidates}) - features.centres[k]
                ) / features.scales[k]
                effect = self.fit.coefficients[self.predictors.index(features.averaged[k])]
                sizes = features.groups.sizes[features.groups.codes[rows], None]
                shift = shift + effect * (new - features.matrix[k, rows, None]) / sizes
        return shift

    def _of_other_rows(self, rows: Rows, shift: Floats) -> Floats:
        """What that shift adds to the log likelihood of the group's other rows, to second order."""
        groups, fit = self.features.groups, self.fit
        assert groups is not None
        expected = special.expit(fit.mean) if self.logistic else fit.mean
        bends = expected * (1 - expected) if self.logistic else np.ones(len(expected))
        own = np.array([self.target() - expected, bends]) / fit.deviation**2
        slope, bend = (groups.sums(own)[:, groups.codes[rows]] - own[:, rows])[:, :, None]
        return shift * (slope - bend * shift / 2)

    def _echoes(self, helpers: Sequence[int], complete: Mask) -> dict[int, float]:
        """How much of the outcome each helper repeats, as far as that carries the model's curves.

        Given a helper that follows from the outcome, the outcome would say little more about a
        covariate, and the helper's straight line would flatten the curve.
        """
        design, matrix = self.design, self.features.matrix[:, complete]
        terms = list(range(len(design.products)))
        straight = [k for k in terms if not design.is_curved(k)]
        numbers = [k for k in helpers if len(np.unique(matrix[k, :200])) > 3]
        if straight == terms or not numbers or complete.sum() < 3 * len(terms):
            return {}
        target = self.target()[complete]
        whole, partial = (
            np.linalg.lstsq(matrix[ks].T, target)[0] @ matrix[ks] for ks in (terms, straight)
        )
        by_curve, by_residual = (
            matrix[numbers] @ part / (part @ part + 1e-9)
            for part in (whole - partial, target - whole)
        )
        echoes = np.median([by_curve, by_residual, np.zeros(len(numbers))], axis=0)
        return {k: echo for k, echo in zip(numbers, echoes.tolist(), strict=True) if echo}
