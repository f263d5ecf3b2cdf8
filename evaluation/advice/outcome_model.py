"""What each way of handling the gaps does to a cross-validated linear model of an outcome."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from evaluation.advice.evidence import ratio_of
from evaluation.advice.holdout import MEAN
from evaluation.advice.sampling import RowSample, rows_for
from evaluation.parallel.threads import side_by_side
from evaluation.stats.paired import ALPHA, holm
from imputers import METHODS, InputError, Schema, make_imputer
from imputers.explaining.wording import listed, percent, quoted
from imputers.table.cells import Mask
from imputers.table.codecs import Floats
from imputers.table.encoding import Encoded, Encoding
from imputers.table.frames import as_floats
from imputers.table.ordering import Ordering, Rows
from imputers.table.schema import ROLES

DROP = "drop"
FOLDS = 5
MOST_DENSE = 200  # indicators
MOST_CELLS = 15_000
FEWEST_ROWS, FEWEST_TO_LEARN = 20, 5


@dataclass(frozen=True)
class Downstream:
    """What filling does to a model of the outcome: a `Triage`'s `downstream`.

    Parameters
    ----------
    outcome : hashable
    metric : {"accuracy", "R²"}
    scores : DataFrame
        By method, then "drop": `label`, `score`, `lower`, `upper`, `score_complete`,
        `training_rows`, `differs` (clearly, from mean filling) and `note`.
    sentences : tuple of str

    Examples
    --------
    >>> from evaluation import triage
    >>> frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["x", "y"])
    >>> triage(frame, outcome="y", methods=[]).downstream.scores.index.tolist()
    ['mean', 'drop']
    """

    outcome: Hashable
    metric: str
    scores: pd.DataFrame
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class OutcomeModel:
    outcome: Hashable
    schema: Schema
    table: pd.DataFrame
    complete: Mask  # the rows without gaps
    target: Floats  # class codes, or standardised numbers
    classes: bool
    units: Rows
    folds: Rows
    kept_apart: str  # what no two folds share
    seed: int

    @classmethod
    def of(cls, frame: pd.DataFrame, schema: Schema, outcome: Hashable, seed: int) -> Self:
        """`schema` must ignore the outcome, so that no imputer sees it."""
        about, position = schema[outcome], schema.names.index(outcome)
        if about.kind not in ROLES:
            why = about.reason or about.kind
            raise InputError(f"{outcome!r} cannot be the outcome ({why}); choose another.")
        column, numerical = frame.iloc[:, position], ROLES[about.kind] == "numerical"
        known = schema.cells(frame).known[:, position]
        known &= np.isfinite(as_floats(column)) if numerical else True
        width = sum(each.used for each in schema.columns)
        if known.sum() < FEWEST_ROWS or column[known].nunique() < 2 or not width:
            raise InputError(
                f"A model of {outcome!r} needs {FEWEST_ROWS} rows that have it, two different "
                "values and another usable column. Choose another outcome, or none."
            )
        ordering = Ordering.of(frame, schema).take(known)
        sample = RowSample.of(ordering, rows_for(width, MOST_CELLS), np.random.default_rng(seed))
        table = frame.take(np.flatnonzero(known)[sample.rows])
        values = table.iloc[:, position]
        classes = not numerical or values.nunique() <= 2
        target = pd.factorize(values)[0] * 1.0 if classes else as_floats(values)
        target = target if classes else (target - target.mean()) / target.std()
        folds, kept_apart = _folds(ordering.take(sample.rows), target)
        return cls(
            outcome=outcome,
            schema=schema,
            table=table,
            complete=schema.cells(table).gaps.sum(axis=1) == 0,
            target=target,
            classes=classes,
            units=sample.units,
            folds=folds,
            kept_apart=kept_apart,
            seed=seed,
        )

    def run(self, methods: list[str], chosen: str) -> Downstream:
        ways = [*methods, DROP]
        results = side_by_side([partial(self._losses, way) for way in ways])
        complete = self.complete
        nothing = np.full(len(complete), np.nan)
        losses = {
            way: nothing if isinstance(result, Exception) else result
            for way, result in zip(ways, results, strict=True)
        }
        rows = [
            {
                "label": "Drop incomplete rows" if way == DROP else METHODS[way].card.label,
                **self._score(losses[way]),
                "score_complete": self._score(losses[way], complete)["score"],
                "training_rows": int(complete.sum() if way == DROP else len(complete)),
                "note": str(result).partition("\n")[0] if isinstance(result, Exception) else "",
            }
            for way, result in zip(ways, results, strict=True)
        ]
        scores = pd.DataFrame(rows, pd.Index(ways, name="method"))
        tests = [self._p_value(losses[way], losses[MEAN]) for way in methods]
        scores["differs"] = [*(holm(np.array(tests)) < ALPHA), False]
        metric = "accuracy" if self.classes else "R²"
        return Downstream(self.outcome, metric, scores, self._sentences(scores, metric, chosen))

    def _losses(self, way: str) -> Floats:
        """Each row's loss under the model that was learnt without it."""
        losses, table = np.full(len(self.target), np.nan), self.table
        rows = self.complete if way == DROP else np.ones(len(table), bool)
        for fold in range(FOLDS):
            learn, test = rows & (self.folds != fold), rows & (self.folds == fold)
            if not test.any():
                continue
            if learn.sum() < FEWEST_TO_LEARN:
                raise InputError("too few complete rows to learn from")
            parts = [table[learn], table[test]]
            if way != DROP:
                imputer = make_imputer(way, random_state=self.seed, schema=self.schema)
                parts = [imputer.fit_transform(parts[0]), imputer.transform(parts[1])]
            errors = self._predicted(parts, self.target[learn]) - self.target[test]
            losses[test] = errors != 0 if self.classes else errors**2
        return losses

    def _predicted(self, parts: list[pd.DataFrame], target: Floats) -> Floats:
        encoding = Encoding.learn(parts[0], self.schema, match_precision=False)
        learn, test = (_design(encoding.encode(part)) for part in parts)
        if np.ptp(target) == 0:
            return np.full(len(test), target[0])
        model = LogisticRegression(max_iter=1_000) if self.classes else Ridge()
        return model.fit(learn, target).predict(test)

    def _p_value(self, losses: Floats, others: Floats) -> float:
        return (
            np.nan
            if np.isnan(losses + others).any()
            else ratio_of(losses, others, self.units).p_value
        )

    def _score(self, losses: Floats, rows: Mask | slice = slice(None)) -> dict[str, float]:
        losses, target = losses[rows], self.target[rows]
        if len(losses) < FEWEST_TO_LEARN or np.isnan(losses).any():
            return dict.fromkeys(("score", "lower", "upper"), np.nan)
        worst = np.ones(len(losses)) if self.classes else (target - target.mean()) ** 2
        ratio = ratio_of(losses, worst, self.units[rows])
        return {"score": 1 - ratio.value, "lower": 1 - ratio.high, "upper": 1 - ratio.low}

    def _sentences(self, scores: pd.DataFrame, metric: str, chosen: str) -> tuple[str, ...]:
        def spelled(way: str, field: str = "score") -> str:
            value = scores.at[way, field]
            return (
                "undefined"
                if np.isnan(value)
                else f"{value:.1%}"
                if self.classes
                else f"{value:.3f}"
            )

        label, n_rows = scores.at[chosen, "label"], len(self.target)
        versus = "" if chosen == MEAN else f", and {spelled(MEAN)} after the mean"
        better = scores["differs"] & (scores["score"] > scores.at[MEAN, "score"])
        kept = scores.at[DROP, "training_rows"] / n_rows
        apart = f", with {self.kept_apart} kept apart" if self.kept_apart else ""
        dropping = f"Dropping incomplete rows keeps {percent(kept)} of the rows"
        return (
            f"A {'logistic' if self.classes else 'ridge'} regression of {quoted(self.outcome)} has "
            f"an {metric} of {spelled(chosen)} after filling with {label}{versus}.",
            f"Clearly better for this model than the mean: {listed(list(scores['label'][better]))}."
            if better.any()
            else "No method is clearly better for this model than the mean.",
            "Every row is complete."
            if kept == 1
            else "No row is complete, so dropping incomplete rows would leave none."
            if kept == 0
            else f"{dropping}, too few for a model."
            if np.isnan(scores.at[DROP, "score_complete"])
            else f"{dropping}, and the model can then predict only such rows. On those it scores "
            f"{spelled(DROP, 'score_complete')}, against {spelled(chosen, 'score_complete')} "
            f"with {label}.",
            f"These are {len(np.unique(self.folds))}-fold cross-validations on {n_rows:,} rows"
            f"{apart}. Each imputer was fitted inside the fold, and never saw the outcome.",
        )


def _folds(ordering: Ordering, target: Floats) -> tuple[Rows, str]:
    """Neighbours in a group or in time would give each other's outcome away."""
    groups = np.unique(ordering.groups, return_inverse=True)[1]
    if groups.max() + 1 >= (FOLDS if ordering.timed else 2):
        largest_first = np.argsort(np.argsort(-np.bincount(groups), kind="stable"))
        return largest_first[groups] % FOLDS, "groups"
    times = np.unique(ordering.times, return_inverse=True)[1]
    if times.max() > 0:
        return times * FOLDS // (times.max() + 1), "stretches of time"
    # Dealing out the rows in the outcome's order gives each fold its share of every class.
    return np.argsort(np.argsort(target, kind="stable")) % FOLDS, ""


def _design(table: Encoded) -> Floats | sparse.csr_array:
    """The numbers, and an indicator for each label. What is left blank counts as 0."""
    rows, columns = np.nonzero(table.codes >= 0)
    places = (table.n_levels.cumsum() - table.n_levels)[columns] + table.codes[rows, columns]
    shape = len(table), int(table.n_levels.sum())
    indicators = sparse.csr_array((np.ones(len(rows)), (rows, places)), shape)
    design = sparse.hstack([sparse.csr_array(np.nan_to_num(table.numbers)), indicators], "csr")
    return design if shape[1] > MOST_DENSE else design.toarray()
