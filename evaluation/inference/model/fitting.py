"""The model fitted to complete values by statsmodels, or else the reason why it cannot be."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg, stats

from evaluation.inference.model.design import ModelDesign
from evaluation.inference.pooling import pool
from imputers import InputError
from imputers.explaining.wording import count, listed, quoted
from imputers.table.cells import Mask
from imputers.table.codecs import Floats
from imputers.table.ordering import Ordering

LEVEL = 0.95
COLUMNS = ["estimate", "standard_error", "lower", "upper", "p", "missing_information"]
# A term is collinear if the earlier ones leave less than this share of its spread.
COLLINEAR = 1e-7
# Log odds that no real model reaches, and Newton's method passes on its way to infinity.
ENDLESS_ODDS = 18
# So many rows in time, whose residuals correlate so much with the next, get errors that allow for
# it.
FEWEST_IN_SERIES, LEAST_SERIAL = 30, 0.25


class RedundantTerms(InputError):
    """The terms fix one of themselves, or the outcome."""


@dataclass(frozen=True, eq=False)
class Dependence:
    """How the rows depend on each other, which the standard errors allow for."""

    clusters: NDArray[np.intp] | None = None
    order: NDArray[np.intp] | None = None  # each row's rank in time, with `lags` for Newey and West
    lags: int = 0


@dataclass(frozen=True, eq=False)
class Fit:
    """One fit. `df` is infinite where intervals come from the normal distribution."""

    estimates: Floats
    variances: Floats
    df: float
    rows: int


@dataclass(frozen=True, eq=False)
class Estimates:
    """Coefficients with their intervals, from one fit or pooled over several."""

    estimate: Floats
    standard_error: Floats
    df: Floats
    missing_information: Floats
    rows: int

    @classmethod
    def of(cls, fits: Sequence[Fit]) -> Self:
        """One fit as it is, or several by Rubin's rules."""
        first = fits[0]
        if len(fits) == 1:
            zeros = np.zeros_like(first.estimates)
            return cls(
                first.estimates, np.sqrt(first.variances), zeros + first.df, zeros, first.rows
            )
        pooled = pool(
            [fit.estimates for fit in fits],
            [fit.variances for fit in fits],
            complete_df=min(fit.df for fit in fits),
        )
        rows = round(np.mean([fit.rows for fit in fits]))
        return cls(
            pooled.estimate, pooled.standard_error, pooled.df, pooled.missing_information, rows
        )

    @property
    def reach(self) -> Floats:
        """Half the width of each interval."""
        return stats.t.ppf((1 + LEVEL) / 2, self.df) * self.standard_error

    @np.errstate(divide="ignore", invalid="ignore")
    def table(self, terms: Sequence[str]) -> pd.DataFrame:
        centre, error, reach = self.estimate, self.standard_error, self.reach
        p = 2 * stats.t.sf(np.abs(centre / error), self.df)
        columns = [centre, error, centre - reach, centre + reach, p, self.missing_information]
        return pd.DataFrame(np.transpose(columns), pd.Index(terms, name="term"), COLUMNS)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as plain values for JSON, with None for what is not a finite number."""
    table = table.replace([np.inf, -np.inf], np.nan)
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))


def complete_rows(design: ModelDesign, values: Sequence[Floats]) -> Mask:
    return np.equal(np.isnan(values[: design.n_variables]).sum(axis=0), 0)


def fit_model(design: ModelDesign, values: Sequence[Floats], dependence: Dependence) -> Fit:
    """Fit on the rows that have every variable of the model."""
    # statsmodels takes a second to import, which `import evaluation` should not.
    from statsmodels.regression.linear_model import OLS

    rows = np.flatnonzero(complete_rows(design, values))
    if dependence.order is not None:
        rows = rows[np.argsort(dependence.order[rows])]
    kept = [column[rows] for column in values[: design.n_variables]]
    outcome, (terms, back) = design.outcome.of(kept[0]), checked_terms(design, kept)
    options, df = _errors(dependence, rows, design)
    if design.family == "logistic":
        fitted = _logistic(design, outcome, terms, options)
    else:
        fitted = OLS(outcome, terms, hasconst=True).fit(method="qr", **options)
        if fitted.ssr <= 1e-20 * fitted.centered_tss:
            raise RedundantTerms(
                f"The terms give {quoted(design.outcome.label)} exactly, so nothing is left to "
                "estimate. Leave out the columns that it is computed from."
            )
    variances = np.einsum("ij,jk,ik->i", back, fitted.cov_params(), back)
    return Fit(back @ fitted.params, variances.clip(0), df, len(rows))


def dependence_of(
    design: ModelDesign, values: Sequence[Floats], ordering: Ordering, clustered: bool
) -> Dependence:
    """Clusters if there are groups; else Newey and West's errors if residuals follow each other."""
    if clustered:
        return Dependence(clusters=ordering.groups)
    rows = ordering.order[complete_rows(design, values)[ordering.order]]
    if not ordering.timed or len(rows) < FEWEST_IN_SERIES:
        return Dependence()
    kept = [column[rows] for column in values[: design.n_variables]]
    terms, outcome = checked_terms(design, kept)[0], design.outcome.of(kept[0])
    residuals = outcome - terms @ np.linalg.lstsq(terms, outcome)[0]
    serial = min(float(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300)), 0.99)
    if serial < max(LEAST_SERIAL, 3 / np.sqrt(len(rows))):
        return Dependence()
    # Andrews' (1991) choice of lags for a first-order autoregression.
    lags = 1.1447 * (4 * serial**2 / (1 - serial**2) ** 2 * len(rows)) ** (1 / 3)
    order = np.full(len(values[0]), len(values[0]))
    order[ordering.order] = np.arange(len(ordering.order))
    return Dependence(order=order, lags=int(min(np.ceil(lags), len(rows) // 4)))


def checked_terms(design: ModelDesign, values: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The terms, standardised so that units and squares of years cost no precision, and the matrix
    that takes their coefficients back to the user's units."""
    with np.errstate(over="ignore"):
        terms, labels = design.matrix(values), [quoted(label) for label in design.labels]
        n_rows, width = terms.shape
        if n_rows <= width:
            raise InputError(f"Too few rows: {n_rows:,} for {count(width, 'coefficient')}.")
        centres, scales = terms.mean(axis=0), terms.std(axis=0)
    if np.ptp(design.outcome.of(values[0])) == 0:
        raise InputError(f"The outcome {quoted(design.outcome.label)} is constant in these rows.")
    if not np.isfinite(scales).all():
        raise InputError(
            f"The term {labels[np.argmin(np.isfinite(scales))]} is too large to compute with."
        )
    centres[0], scales[0] = 0, 1
    if len(flat := 1 + np.flatnonzero(np.ptp(terms[:, 1:], axis=0) == 0)):
        raise InputError(
            f"The term {labels[flat[0]]} is constant in these rows, so it has no effect to "
            "estimate."
        )
    terms = (terms - centres) / scales
    triangle = np.asarray(np.linalg.qr(terms, mode="r"))
    if len(fixed := np.flatnonzero(np.abs(np.diag(triangle)) < COLLINEAR * np.sqrt(n_rows))):
        last = fixed[0]
        weights = linalg.solve_triangular(triangle[:last, :last], triangle[:last, last])
        others = listed([labels[k] for k in np.flatnonzero(np.abs(weights) > 1e-6)])
        raise RedundantTerms(
            f"The terms are collinear: {labels[last]} follows exactly from {others}, so their "
            "effects cannot be told apart. Leave one out."
        )
    back = np.diag(1 / scales)
    back[0] -= centres / scales
    return terms, back


def _errors(
    dependence: Dependence, rows: NDArray[np.intp], design: ModelDesign
) -> tuple[dict[str, Any], float]:
    """statsmodels' options for the standard errors, and their degrees of freedom."""
    df = len(rows) - len(design.products) if design.family == "linear" else np.inf
    if dependence.clusters is not None:
        found, groups = np.unique(dependence.clusters[rows], return_inverse=True)
        if len(found) < 2:
            raise InputError("These rows lie in one group, so errors cannot be clustered.")
        return {"cov_type": "cluster", "cov_kwds": {"groups": groups}}, len(found) - 1
    if dependence.lags:
        return {"cov_type": "HAC", "cov_kwds": {"maxlags": min(dependence.lags, len(rows) - 1)}}, df
    return {}, df


def _logistic(design: ModelDesign, outcome: Floats, terms: Floats, options: dict[str, Any]) -> Any:
    from statsmodels.discrete.discrete_model import Logit

    model, steps = Logit(outcome, terms, check_rank=False), [np.zeros(terms.shape[1])]
    # Its warnings are of separation, which is refused below with its cause.
    with warnings.catch_warnings(action="ignore"):
        try:
            fitted = model.fit(disp=False, callback=lambda now: steps.append(now.copy()), **options)
            moved = np.abs(terms @ (steps[-1] - steps[-2])).max() if len(steps) > 1 else 0
            settled = moved < 1e-3 and np.isfinite(fitted.cov_params()).all()
            if settled and not _all_certain(terms, fitted.params):
                return fitted
        except np.linalg.LinAlgError:
            pass
    finite = [step for step in steps if np.isfinite(step).all()]
    sizes = np.abs(finite[min(len(finite) - 1, 25)][1:])
    names = [quoted(design.labels[1 + k]) for k in np.flatnonzero(sizes > 0.3 * sizes.max())]
    # In few rows it comes by chance, and more rows may well undo it.
    error = RedundantTerms if len(outcome) >= 10 * terms.shape[1] else InputError
    raise error(
        f"Separation: {listed(names)} {'predicts' if len(names) == 1 else 'together predict'} "
        f"{quoted(design.outcome.label)} without fail in some rows, so the odds ratio has no "
        "finite estimate. Leave the term out, or merge its rare categories."
    )


def _all_certain(terms: Floats, coefficients: Floats) -> bool:
    """Whether some coefficient rests only on rows that the fit is certain of."""
    doubted = terms[np.abs(terms @ coefficients) < ENDLESS_ODDS]
    return len(doubted) < len(terms) and np.linalg.matrix_rank(doubted.T @ doubted) < terms.shape[1]
