"""What each way of handling the gaps does to a cross-validated linear model of an outcome."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, Ridge

from evaluation.advice.course import YARDSTICK, rows_for, sample_of, usable
from evaluation.advice.evidence import ratio_of
from evaluation.parallel.threads import side_by_side
from evaluation.stats.paired import ALPHA, holm, t_test
from imputers import METHODS, InputError, make_imputer
from imputers.baselines.design import one_hot
from imputers.explaining.wording import listed, percent, quoted
from imputers.table.codecs import Floats
from imputers.table.encoding import Encoding
from imputers.table.frames import as_floats
from imputers.table.inference import schema_for
from imputers.table.roles import Role, role_of

DROP = "drop"
FOLDS = 5
MOST_CELLS = 15_000
FEWEST_ROWS, FEWEST_TO_LEARN = 20, 5


@dataclass(frozen=True)
class Downstream:
    outcome: Hashable
    metric: str  # "accuracy" or "R²"
    # By method, then "drop": label, score, lower, upper, score_complete, training_rows,
    # differs (clearly, from mean filling) and note
    scores: pd.DataFrame
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class Study:
    outcome: Hashable
    features: pd.DataFrame
    target: Floats  # class codes, or standardised numbers
    classes: bool
    folds: NDArray[np.intp]
    seed: int

    @classmethod
    def of(cls, frame: pd.DataFrame, roles: list[Role], outcome: Hashable, seed: int) -> Self:
        """`roles` must pass the outcome through, so that no imputer sees it."""
        position = list(frame.columns).index(outcome)
        column = frame.iloc[:, position]
        role = role_of(column)
        if role.kind == "passed":
            raise InputError(f"{outcome!r} cannot be the outcome ({role.reason}); choose another.")
        known = np.isfinite(as_floats(column)) if role.kind == "numerical" else column.notna()
        if known.sum() < FEWEST_ROWS or column[known].nunique() < 2 or not usable(roles):
            raise InputError(
                f"A model of {outcome!r} needs {FEWEST_ROWS} rows that have it, two different "
                "values and another usable column. Choose another outcome, or none."
            )
        rng = np.random.default_rng(seed)
        rows = rng.permutation(np.flatnonzero(known))[: rows_for(roles, MOST_CELLS)]
        with_outcome = [*roles[:position], role, *roles[position + 1 :]]
        features = sample_of(frame.take(rows), with_outcome, len(rows), rng)
        values = features.pop(position)
        classes = role.kind == "categorical" or values.nunique() <= 2
        target = pd.factorize(values)[0] if classes else (values - values.mean()) / values.std()
        # Dealing out the rows in the outcome's order gives each fold its share of every class.
        folds = np.argsort(np.argsort(target, kind="stable")) % FOLDS
        return cls(outcome, features, np.asarray(target, dtype=float), classes, folds, seed)

    def run(self, methods: list[str], chosen: str) -> Downstream:
        ways = [*methods, DROP]
        results = side_by_side([partial(self._losses, way) for way in ways])
        complete = self.features.notna().all(axis=1).to_numpy()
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
        tests = [t_test(losses[way] - losses[YARDSTICK])[-1] for way in methods]
        scores["differs"] = [*(holm(np.array(tests)) < ALPHA), False]
        metric = "accuracy" if self.classes else "R²"
        return Downstream(self.outcome, metric, scores, self._sentences(scores, metric, chosen))

    def _losses(self, way: str) -> Floats:
        """Each row's loss under the model that was learnt without it."""
        losses, table = np.full(len(self.target), np.nan), self.features
        rows = table.notna().all(axis=1).to_numpy() if way == DROP else np.ones(len(table), bool)
        for fold in range(FOLDS):
            learn, test = rows & (self.folds != fold), rows & (self.folds == fold)
            if learn.sum() < FEWEST_TO_LEARN:
                raise InputError("too few complete rows to learn from")
            if not test.any():
                continue
            parts = [table[learn], table[test]]
            if way != DROP:
                imputer = make_imputer(way, random_state=self.seed).fit(parts[0])
                parts = [imputer.transform(part) for part in parts]
            errors = self._predicted(parts, self.target[learn]) - self.target[test]
            losses[test] = errors != 0 if self.classes else errors**2
        return losses

    def _predicted(self, parts: list[pd.DataFrame], target: Floats) -> Floats:
        encoding = Encoding.learn(parts[0], schema_for(parts[0]), match_precision=False)
        learn, test = (np.nan_to_num(one_hot(encoding.encode(part))) for part in parts)
        if np.ptp(target) == 0:
            return np.full(len(test), target[0])
        model = LogisticRegression(max_iter=1_000) if self.classes else Ridge()
        return model.fit(learn, target).predict(test)

    def _score(self, losses: Floats, rows: NDArray[np.bool_] | slice = slice(None)) -> dict:
        losses, target = losses[rows], self.target[rows]
        if len(losses) < FEWEST_TO_LEARN or np.isnan(losses).any():
            return dict.fromkeys(("score", "lower", "upper"), np.nan)
        worst = np.ones(len(losses)) if self.classes else (target - target.mean()) ** 2
        ratio = ratio_of(losses, worst)
        score = 1 - ratio.value
        return {
            "score": score,
            "lower": score - ratio.margin,
            "upper": min(score + ratio.margin, 1),
        }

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
        versus = "" if chosen == YARDSTICK else f", and {spelled(YARDSTICK)} after the mean"
        better = scores["differs"] & (scores["score"] > scores.at[YARDSTICK, "score"])
        kept = scores.at[DROP, "training_rows"] / n_rows
        dropping = f"Dropping incomplete rows keeps {percent(kept)} of the rows"
        return (
            f"A {'logistic' if self.classes else 'ridge'} regression of {quoted(self.outcome)} has "
            f"an {metric} of {spelled(chosen)} after filling with {label}{versus}.",
            f"Clearly better for this model than the mean: {listed(list(scores['label'][better]))}."
            if better.any()
            else "No method is clearly better for this model than the mean.",
            f"{dropping}, too few for a model."
            if np.isnan(scores.at[DROP, "score_complete"])
            else f"{dropping}, and the model can then predict only such rows. On those it scores "
            f"{spelled(DROP, 'score_complete')}, against {spelled(chosen, 'score_complete')} "
            f"with {label}.",
            f"These are {FOLDS}-fold cross-validations on {n_rows:,} rows. Each imputer was fitted "
            "inside the fold, and never saw the outcome.",
        )
