"""The search for columns of which one is a weighted sum of the others, to their rounding.

Few rows have every column, so a normal model of the whole table only nominates the columns. Each
nominee is then fitted on the rows that are complete in it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imputers.table.codecs import Floats

WINDOW = 250  # columns searched at a time
SCREENED_ROWS, FITTED_ROWS = 1_200, 400
LEAST_EXPLAINED = 0.7  # of a column's variance, in the normal model with its rough fills
FIRST_TERMS, MOST_TERMS, LONGEST_RUN = 12, 40, 60
MOST_MISSES = 20  # in a row, down the list of the best explained columns
LEAST_HOLDING = 0.94


@dataclass(frozen=True)
class Relation:
    """The sum of `weights` times the columns at `places` is constant."""

    places: NDArray[np.intp]
    weights: Floats


def runs_that_add_up(values: Floats, errors: Floats) -> Iterator[Relation]:
    """Neighbouring columns whose sum is the column beside them, or a constant.

    With nothing to fit, a long sum shows in fewer complete rows than it has terms.
    """
    rows = np.argsort(np.isnan(values).sum(axis=1), kind="stable")[:100]
    values, errors = values[rows], errors[rows]
    sums, variances = values, errors**2 / 3
    for width in range(2, min(values.shape[1], LONGEST_RUN) + 1):
        sums = sums[:, :-1] + values[:, width - 1 :]
        variances = variances[:, :-1] + errors[:, width - 1 :] ** 2 / 3
        slack = 3 * np.sqrt(variances)  # the worst case would let any long run of counts pass
        tested = np.count_nonzero(~np.isnan(sums), axis=0)
        if tested.max() < 6:
            return
        if width <= FIRST_TERMS // 2:
            continue  # the general search finds these
        typical = np.sort(sums, axis=0)[tested // 2 - (tested > 0), np.arange(sums.shape[1])]
        ends = {0: values[:, : 1 - width], width - 1: values[:, width - 1 :]}
        for total, wanted in [(None, typical), *((end, 2 * own) for end, own in ends.items())]:
            holding = np.count_nonzero(np.abs(sums - wanted) <= slack, axis=0)
            for start in np.flatnonzero((tested >= 6) & (holding >= 0.9 * tested)):
                weights = np.where(np.arange(width) == total, -1.0, 1.0)
                yield Relation(np.arange(start, start + width), weights)


class Search:
    """`values` are rows × columns with NaN in the gaps; `errors` is how far rounding moved each."""

    def __init__(self, values: Floats, errors: Floats) -> None:
        every = len(values) // SCREENED_ROWS + 1
        self.known = ~np.isnan(values)
        size = np.fmax.reduce(np.abs(values), axis=0, initial=1e-300)
        self.scaled, spread = _standardised(values / size)
        self.units = spread * size
        self.errors = np.maximum(errors / self.units, 1e-9)
        self.filled = np.nan_to_num(self.scaled)
        self.precision = _rough_precision(self.scaled[::every])

    def targets(self) -> list[int]:
        """The columns that the others explain well, the best first."""
        unexplained = 1 / np.diag(self.precision)
        order = np.argsort(unexplained, kind="stable")
        return order[unexplained[order] < 1 - LEAST_EXPLAINED].tolist()

    def relation_of(self, target: int) -> Relation | None:
        terms = self._nominees(target)
        while terms:
            rows = np.flatnonzero(self.known[:, [target, *terms]].all(axis=1))
            rows = rows[:: len(rows) // FITTED_ROWS + 1]
            residuals, slack = self._robust_fit(target, terms, rows)
            exact = np.all(np.abs(residuals) < 1e-7)
            if exact or not (more := self._missing_terms(target, terms, rows, residuals)):
                holding = np.abs(residuals) <= 1.2 * slack
                enough = np.count_nonzero(~holding) <= max(1, (1 - LEAST_HOLDING) * len(rows))
                return (
                    self._pruned(target, terms, rows[holding], slack[holding]) if enough else None
                )
            terms += more
        return None

    def _nominees(self, target: int) -> list[int]:
        ties = np.abs(self.precision[target]) / np.sqrt(np.diag(self.precision))
        order = np.argsort(-ties, kind="stable")
        return self._affordable([target], order[order != target][:FIRST_TERMS])

    def _affordable(self, chosen: list[int], offered: NDArray[np.intp]) -> list[int]:
        """As many of the offered columns as leave enough complete rows."""
        rows = self.known[:, chosen].all(axis=1)
        taken: list[int] = []
        for column in offered.tolist():
            fewer, terms = rows & self.known[:, column], len(chosen) + len(taken)
            if terms <= MOST_TERMS and np.count_nonzero(fewer) >= 2 * terms + 6:
                rows = fewer
                taken.append(column)
        return taken

    def _design(self, terms: list[int], rows: NDArray[np.intp]) -> Floats:
        return np.column_stack([self.scaled[rows][:, terms], np.ones(len(rows))])

    def _robust_fit(
        self, target: int, terms: list[int], rows: NDArray[np.intp]
    ) -> tuple[Floats, Floats]:
        """The residuals of a fit that a few typos don't bend, and what rounding could explain."""
        design, wanted = self._design(terms, rows), self.scaled[rows, target]
        errors = self.errors[rows][:, [*terms, target]]
        weights, typical = (
            1 / (1 + np.maximum(np.abs(design).max(axis=1), np.abs(wanted)) ** 2),
            np.inf,
        )
        while True:
            coefficients = _least_squares(design, wanted, weights)[0]
            residuals = wanted - design @ coefficients
            slack = errors @ np.append(np.abs(coefficients[:-1]), 1)
            before, typical = typical, np.median(np.abs(residuals))
            if typical >= 0.7 * before or np.all(np.abs(residuals) <= slack):
                return residuals, slack
            weights = 1 / (slack + typical + np.abs(residuals))

    def _missing_terms(
        self, target: int, terms: list[int], rows: NDArray[np.intp], residuals: Floats
    ) -> list[int]:
        """Other columns that explain much of what is left."""
        others = np.setdiff1d(np.arange(self.known.shape[1]), [target, *terms])
        if not len(others):
            return []
        basis = np.linalg.qr(self._design(terms, rows))[0]
        rest = np.column_stack([self.filled[rows][:, others], residuals])
        rest -= basis @ (basis.T @ rest)
        squares = np.sum(rest**2, axis=0) + 1e-20
        shares = (rest[:, -1] @ rest[:, :-1]) ** 2 / (squares[:-1] * squares[-1])
        best = np.argsort(-shares, kind="stable")[:4]
        least = max(0.08, min(0.6, 16 / (len(rows) - len(terms))))
        return self._affordable([target, *terms], others[best[shares[best] > least]])

    def _pruned(
        self, target: int, terms: list[int], rows: NDArray[np.intp], slack: Floats
    ) -> Relation | None:
        """Without the terms that add nothing. Those least like the target are tried first."""
        wanted, weights = self.scaled[rows, target], 1 / slack
        best = _least_squares(self._design(terms, rows), wanted, weights)[1]
        noise = best * 16 / max(len(rows) - len(terms) - 1, 1) + 1e-6
        likeness = np.abs(wanted @ self.scaled[rows][:, terms])
        for term in np.array(terms)[np.argsort(likeness, kind="stable")].tolist():
            fewer = [each for each in terms if each != term]
            if (
                squares := _least_squares(self._design(fewer, rows), wanted, weights)[1]
            ) <= best + noise:
                terms, best = fewer, squares
        if not terms:
            return None
        places = np.array([*terms, target])
        coefficients = _least_squares(self._design(terms, rows), wanted, weights)[0]
        order = np.argsort(places)
        return Relation(
            places[order], (np.append(coefficients[:-1], -1) / self.units[places])[order]
        )


def _least_squares(design: Floats, wanted: Floats, weights: Floats) -> tuple[Floats, float]:
    design, wanted = design * weights[:, None], wanted * weights
    coefficients = np.linalg.lstsq(design, wanted, rcond=1e-9)[0].astype(np.float64)
    return coefficients, float(np.sum((wanted - design @ coefficients) ** 2))


def _standardised(values: Floats) -> tuple[Floats, Floats]:
    counts = np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
    centred = values - np.nansum(values, axis=0) / counts
    spread = np.sqrt(np.nansum(centred**2, axis=0) / counts)
    spread[spread < 1e-12] = 1
    return centred / spread, spread


def _rough_precision(scaled: Floats) -> Floats:
    """The inverse correlations, with gaps and wild values filled by a few rounds of regression."""
    scaled = _standardised(np.where(np.abs(scaled) > 5, np.nan, scaled))[0]
    gaps, filled = np.isnan(scaled), np.nan_to_num(scaled)
    ridge = np.eye(scaled.shape[1]) * max(1e-3, (scaled.shape[1] / len(scaled)) ** 2 / 4)
    # All of a row's gaps move at once, so each goes a part of the way.
    pace = gaps / np.sqrt(np.maximum(gaps.sum(axis=1, keepdims=True), 1))
    for _ in range(6 if gaps.any() else 1):
        squares = filled.T @ filled / len(filled)
        squares[np.diag_indices_from(squares)] += np.diag(squares) < 1e-6  # a constant column
        precision = np.linalg.inv(squares + ridge)
        filled = (filled - pace * (filled @ precision) / np.diag(precision)).clip(-6, 6)
    return precision.astype(np.float64)
