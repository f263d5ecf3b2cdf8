"""One comparison's fixed parts, and a method's run on one mask. Every runner calls this."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd
from sklearn.base import clone

from evaluation.comparison import foreign
from evaluation.comparison.candidates import Candidate
from evaluation.comparison.clock import work_seconds
from evaluation.comparison.grids import Combination, Grid
from evaluation.gaps.injection import Gaps, hide
from evaluation.scoring.scorer import Scorer
from evaluation.scoring.truth import Truth
from imputers import Imputer, InputError
from imputers.numerics.threads import one_thread
from imputers.table.encoding import Encoding
from imputers.table.schema import Schema

Row = dict[str, Any]
Key = tuple[Any, ...]

KEY = ("method", "ratio", "model", "pattern", "mechanism", "repeat")


@dataclass(frozen=True)
class Task:
    """The methods to run on one mask, by their place among the candidates."""

    combination: Combination
    repeat: int
    methods: tuple[int, ...]


@dataclass(frozen=True)
class Bench:
    frame: pd.DataFrame
    candidates: list[Candidate]
    grid: Grid
    seed: int
    schema: Schema

    @cached_property
    def truth(self) -> Truth:
        return Truth.of(self.frame, self.schema)

    def key(self, task: Task, method: int) -> Key:
        return (self.candidates[method].label, *vars(task.combination).values(), task.repeat)

    def run(self, task: Task) -> list[Row]:
        with one_thread():
            return [run() for _, run in self.runs(task)]

    def runs(self, task: Task) -> Iterator[tuple[int, Callable[[], Row]]]:
        """Hide the task's cells, and give for each method a call that makes its row of scores."""
        kind, seed = task.combination, task.combination.seed(self.seed, task.repeat)
        try:
            ratio = self.grid.ratio_to_hide(kind)
            gaps = hide(self.truth, ratio, kind.pattern, kind.model, kind.mechanism, seed)
        except InputError as refusal:
            for method in task.methods:
                yield method, partial(self._row, task, method, "skipped", str(refusal))
            return
        scorer = Scorer(self.truth, gaps.mask, rounded_mean=True)
        for method in task.methods:
            yield method, partial(self._scored, task, method, gaps, scorer, seed)

    def fill(
        self, candidate: Candidate, table: pd.DataFrame, seed: int
    ) -> tuple[pd.DataFrame, dict[str, int], float]:
        """The filled table, the fallbacks taken and the CPU seconds."""
        estimator, start = self.prepared(candidate, seed), work_seconds()
        if isinstance(estimator, Imputer):
            result = estimator.fit_impute(table)
            return result.table, result.fallbacks, work_seconds() - start
        encoding = Encoding.learn(table, self.truth.schema_for_hiding)
        try:
            return foreign.fill_by_labels(estimator, table, encoding), {}, work_seconds() - start
        except Exception:
            if not encoding.categories:
                raise
        estimator, start = self.prepared(candidate, seed), work_seconds()
        return foreign.fill_by_dummies(estimator, table, encoding), {}, work_seconds() - start

    def _scored(self, task: Task, method: int, gaps: Gaps, scorer: Scorer, seed: int) -> Row:
        try:
            filled, fallbacks, seconds = self.fill(
                self.candidates[method], gaps.table.copy(deep=False), seed
            )
            scores = scorer.overall(filled)
        except Exception as error:
            return self._row(task, method, "failed", _reason(error)) | {"achieved": gaps.ratio}
        return self._row(task, method, "ok") | {
            "achieved": gaps.ratio,
            **scores,
            "seconds": seconds,
            "fallbacks": sum(fallbacks.values()),
            "fallback_causes": "; ".join(fallbacks),
        }

    def _row(self, task: Task, method: int, status: str, reason: str = "") -> Row:
        candidate = self.candidates[method]
        return dict(zip(KEY, self.key(task, method), strict=True)) | {
            "base": candidate.base,
            "k": candidate.k,
            "status": status,
            "reason": reason,
            "fallbacks": 0,
            "fallback_causes": "",
        }

    def prepared(self, candidate: Candidate, seed: int) -> Any:
        """A fresh copy, with the run's seed and schema wherever the caller has set none."""
        estimator = clone(candidate.estimator, safe=False)
        given = estimator.get_params() if hasattr(estimator, "get_params") else {}
        settings: dict[str, Any] = {
            name: seed
            for name, value in given.items()
            if value is None and name.rpartition("__")[2] == "random_state"
        }
        if isinstance(estimator, Imputer) and estimator.schema is None:
            settings["schema"] = self.truth.schema_for_hiding
        return estimator.set_params(**settings) if settings else estimator


def names_of(columns: Any) -> tuple[Hashable, ...]:
    return () if columns is None else (columns,) if isinstance(columns, str) else tuple(columns)


def _reason(error: Exception) -> str:
    line = str(error).strip().partition("\n")[0][:300]
    return line if isinstance(error, InputError) else f"{type(error).__name__}: {line}"
