"""How one variable's gaps are drawn from its predictors, and weighed by the outcome if asked."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import special

from evaluation.inference.compatible.features import Rows
from evaluation.inference.compatible.neighbours import Neighbours
from evaluation.inference.compatible.regression import DrawnFit, Groups, Regression
from evaluation.inference.compatible.scales import LatentScale, Support
from evaluation.inference.model.variables import Variable
from imputers.table.cells import Mask
from imputers.table.codecs import Floats
from imputers.table.ordering import Ordering

# From the candidates of each gap (or of each group, if it takes one value) to their log
# likelihoods.
Weigher = Callable[[Floats], Floats]

CANDIDATES, REACH = 24, 4.2  # so many, within so many deviations of the forecast
SCALE_ROUNDS, RESCALING = 3, 0.4  # at the start, and the share of a covariate's sweeps
FEWEST_DONORS, DONOR_SHARE = 15, 0.1
MOST_MODELLED_LEVELS = 12  # rarer categories are drawn by their frequency


class ColumnSampler(ABC):
    """With `by_group`, a variable has one value in each group, and only one row stands for it."""

    def __init__(self, variable: Variable, groups: Groups | None, by_group: bool) -> None:
        self.variable, self.rows = variable, np.flatnonzero(variable.gaps)
        self.known, self.gaps, self.groups = variable.known, self.rows, groups
        self.averager, self.units = None, None
        if groups and by_group:
            self.known = np.zeros_like(variable.known)
            known = np.flatnonzero(variable.known)
            self.known[known[np.unique(groups.codes[known], return_index=True)[1]]] = True
            _, first, self.units = np.unique(
                groups.codes[self.rows], return_index=True, return_inverse=True
            )
            self.gaps, self.groups, self.averager = self.rows[first], None, groups
        self.completed = self.known.copy()
        self.completed[self.gaps] = True
        self.regressions: dict[tuple[bool, int], Regression] = {}

    def draw(
        self,
        predictors: Floats,
        flat: Mask,
        rng: np.random.Generator,
        *,
        starting: bool,
        weigh: Weigher | None = None,
    ) -> Floats:
        """New values for `rows`. Weighed draws learn from the earlier ones too, as they must: the
        known values alone are those that the outcome let through."""
        learn_from = self.completed if weigh else self.known

        def regression(step: int = 0, logistic: bool = False) -> Regression:
            if (starting, step) not in self.regressions:
                self.regressions[starting, step] = Regression(flat, logistic, self.groups)
            return self.regressions[starting, step]

        return self.for_rows(
            self._draw(self.pooled(predictors), learn_from, regression, weigh, rng)
        )

    def pooled(self, predictors: Floats) -> Floats:
        return self.averager.means(predictors) if self.averager else predictors

    def for_rows(self, by_gap: Floats) -> Floats:
        return by_gap if self.units is None else by_gap[self.units]

    @abstractmethod
    def _draw(
        self,
        predictors: Floats,
        learn_from: Mask,
        regression: Callable[..., Regression],
        weigh: Weigher | None,
        rng: np.random.Generator,
    ) -> Floats: ...


class NumberSampler(ColumnSampler):
    """A normal regression on the variable's latent scale."""

    def __init__(
        self,
        variable: Variable,
        groups: Groups | None,
        by_group: bool,
        ordering: Ordering,
        predictors: Floats,
    ) -> None:
        super().__init__(variable, groups, by_group)
        timed = ordering.timed and not by_group
        self.neighbours = Neighbours(ordering, self.known, self.gaps) if timed else None
        self.support, self.values = Support.of(variable), variable.values.copy()
        self.latent = np.zeros(len(self.values))
        self.low, self.high = np.full((2, len(self.values)), [[-np.inf], [np.inf]])
        if variable.limits is not None:
            self._adopt(LatentScale.for_limits(variable, variable.limits), self.known)
            for end, limits in zip((self.low, self.high), variable.limits, strict=True):
                end[np.isfinite(limits)] = self.scale.stretches(limits[np.isfinite(limits)])[0]
            self.latent = self.latent.clip(self.low, self.high)
            return
        regression = Regression(np.zeros(len(predictors), dtype=np.bool_), False, self.groups)
        means, deviation, rng = self.latent.copy(), 1.0, np.random.default_rng(0)
        for _ in range(SCALE_ROUNDS):
            self._rescale(self.known, means, deviation)
            places = np.searchsorted(self.scale.steps, self.values[self.known])
            self.latent[self.known] = self.scale.centres[places]
            fit = regression.draw(self.pooled(predictors), self.latent, self.known, rng)
            means, deviation = fit.mean, fit.deviation

    def _rescale(self, rows: Mask, means: Floats, deviation: float) -> None:
        self._adopt(
            LatentScale.learn(self.values[rows], self.support, means[rows], deviation), rows
        )

    def _adopt(self, scale: LatentScale, rows: Mask) -> None:
        low, high = scale.stretches(self.values[rows])
        self.scale, self.latent[rows] = scale, self.latent[rows].clip(low, high)
        self.low[self.known], self.high[self.known] = low[self.known[rows]], high[self.known[rows]]
        self.tied = np.flatnonzero(self.known & (self.low < self.high))

    def _draw(
        self,
        predictors: Floats,
        learn_from: Mask,
        regression: Callable[..., Regression],
        weigh: Weigher | None,
        rng: np.random.Generator,
    ) -> Floats:
        limits, gaps = self.variable.limits, self.gaps
        if limits is not None:  # that a value lies beyond a limit is known, too
            learn_from = learn_from | (self.completed & np.isfinite(limits).any(axis=0))
        fit = regression().draw(predictors, self.latent, learn_from, rng)
        if len(tied := self.tied):
            self.latent[tied] = self._within(
                tied, fit.mean[tied], fit.deviation, rng.random(len(tied))
            )
        self.latent[gaps] = self._latents(fit, weigh, rng)
        values = self.scale.values(self.latent[gaps])
        self.values[gaps] = self.support.snapped(values, rng)
        if limits is not None:
            self.values[gaps] = np.where(
                np.isfinite(limits[:, gaps]).any(axis=0), values, self.values[gaps]
            )
        elif (
            weigh and rng.random() < RESCALING
        ):  # the known values alone would not show the shape of the tails
            self._rescale(learn_from, fit.mean, fit.deviation)
        return self.values[gaps]

    def _latents(self, fit: DrawnFit, weigh: Weigher | None, rng: np.random.Generator) -> Floats:
        gaps = self.gaps
        mean, deviation = fit.mean[gaps], np.full(len(gaps), fit.deviation)
        chances = rng.random(len(gaps))
        if self.neighbours:
            residuals = self.latent - fit.mean
            correlation = self.neighbours.correlation(residuals)
            expected, share = self.neighbours.forecast(residuals, correlation)
            mean, deviation = mean + expected, deviation * share
            chances = special.ndtr(self.neighbours.noise(correlation, rng))
        if weigh is None:
            return self._within(gaps, mean, deviation, chances)
        lattice, allowed = self._lattice(mean, deviation, rng)
        candidates = self.scale.values(lattice)
        if self.variable.limits is None:
            candidates = candidates.clip(self.support.low, self.support.high)
        scores = weigh(candidates) - ((lattice - mean[:, None]) / deviation[:, None]) ** 2 / 2
        picked = pick(_normalised(np.where(allowed, scores, -np.inf)), rng)
        return lattice[np.arange(len(gaps)), picked]

    def _within(
        self, rows: Rows, mean: Floats, deviation: Floats | float, chances: Floats
    ) -> Floats:
        """Quantiles of normal distributions that are cut to each row's stretch."""
        low, high = self.low[rows], self.high[rows]
        below, above = (special.ndtr((end - mean) / deviation) for end in (low, high))
        shares = (below + chances * (above - below)).clip(1e-12, 1 - 1e-12)
        return np.clip(mean + deviation * special.ndtri(shares), low, high)

    def _lattice(
        self, mean: Floats, deviation: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Mask]:
        """Evenly spaced candidates that pass through each gap's current value.

        Picking among them by their posterior is an exact Gibbs step, however sharp the likelihood,
        and reaches tails that rejection sampling would wait long for.
        """
        low, high = self.low[self.gaps], self.high[self.gaps]
        start = np.maximum(low, np.minimum(mean - REACH * deviation, high - 2 * deviation))
        end = np.minimum(high, np.maximum(mean + REACH * deviation, low + 2 * deviation))
        step = (end - start) / CANDIDATES * rng.uniform(1, 1.3, len(mean))
        first = start + (self.latent[self.gaps] - start) % step
        lattice = first[:, None] + step[:, None] * np.arange(CANDIDATES)
        return lattice, lattice <= end[:, None]


class OutcomeSampler(ColumnSampler):
    """The model's prediction plus the residual of a row with a similar one, which keeps the mean
    on the model's own scale whatever the residuals' shape (Schenker and Taylor 1996)."""

    def __init__(
        self, variable: Variable, groups: Groups | None, by_group: bool, log: bool
    ) -> None:
        super().__init__(variable, groups, by_group)
        self.support, self.log = Support.of(variable), log
        values = np.log(variable.values) if log else variable.values
        self.centre, self.size = np.nanmean(values), np.nanstd(values)
        self.target = np.nan_to_num((values - self.centre) / self.size)

    def _draw(
        self,
        predictors: Floats,
        learn_from: Mask,
        regression: Callable[..., Regression],
        weigh: Weigher | None,
        rng: np.random.Generator,
    ) -> Floats:
        fit, known = (
            regression().draw(predictors, self.target, learn_from, rng),
            np.flatnonzero(learn_from),
        )
        donors = rng.choice(known, len(known))
        donors = donors[np.argsort(fit.mean[donors])]
        means = fit.mean[donors] - fit.mean[donors].mean()
        # The drawn coefficients already hold the doubt about the line, which must not count twice.
        residuals = self.target[donors] - self.target[donors].mean()
        residuals -= means * (means @ residuals) / (means @ means + 1e-12)
        residuals *= fit.deviation / (residuals.std() + 1e-12)
        width = min(max(FEWEST_DONORS, int(DONOR_SHARE * len(donors))), len(donors))
        if not np.ptp(means) > 1e-9:
            width = len(donors)
        nearest = np.searchsorted(fit.mean[donors], fit.mean[self.gaps])
        chosen = (nearest - width // 2).clip(0, len(donors) - width) + rng.integers(
            width, size=len(nearest)
        )
        values = self.centre + self.size * (fit.mean[self.gaps] + residuals[chosen])
        return self.support.snapped(np.exp(values.clip(-300, 300)) if self.log else values, rng)


class LevelSampler(ColumnSampler):
    """Logistic regressions of each category against those after it."""

    def __init__(self, variable: Variable, groups: Groups | None, by_group: bool) -> None:
        super().__init__(variable, groups, by_group)
        places, count = variable.places(variable.values), len(variable.levels)
        counts = np.bincount(places[self.known], minlength=count)
        self.order = np.arange(count) if variable.ordered else np.argsort(-counts, kind="stable")
        self.ranks, self.counts = np.argsort(self.order)[places], counts[self.order]
        self.chances = np.empty((0, count))  # of the last draw: gaps × the variable's levels

    def _draw(
        self,
        predictors: Floats,
        learn_from: Mask,
        regression: Callable[..., Regression],
        weigh: Weigher | None,
        rng: np.random.Generator,
    ) -> Floats:
        levels, modelled = self.variable.levels, min(len(self.order) - 1, MOST_MODELLED_LEVELS)
        scores = np.zeros((len(self.gaps), len(levels)))
        for rank in range(modelled):
            target, rows = self.ranks == rank, learn_from & (self.ranks >= rank)
            odds = regression(rank, True).draw(predictors, target, rows, rng).mean[self.gaps, None]
            scores[:, [rank]] += odds
            scores[:, rank:] -= np.logaddexp(0, odds)
        scores[:, modelled:] += np.log(rng.dirichlet(self.counts[modelled:] + 0.5) + 1e-300)
        if weigh:
            scores += weigh(np.broadcast_to(levels[self.order], scores.shape))
        chances = _normalised(scores)
        self.chances, self.ranks[self.gaps] = chances[:, np.argsort(self.order)], pick(chances, rng)
        return levels[self.order[self.ranks[self.gaps]]]


def pick(chances: Floats, rng: np.random.Generator) -> Rows:
    """A column for each row, at random by the row's chances, which need not add up to 1."""
    totals = chances.cumsum(axis=1)
    return (totals < rng.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1)


def _normalised(scores: Floats) -> Floats:
    chances = np.exp(scores - scores.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)
