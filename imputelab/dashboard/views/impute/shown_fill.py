"""A fill on the screen, and what can be asked about its cells."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from evaluation.scoring.trial import Trial
from imputelab.dashboard.jobs.running import Task, at_once
from imputelab.dashboard.state.workspace import Workspace
from imputelab.warmup import without_waiting
from imputers import Explanation, Imputation, Imputer, Schema


@dataclass(frozen=True)
class ShownFill:
    slot: str  # of the job that made it
    key: Hashable  # that job's
    imputer: Imputer  # fitted
    table: pd.DataFrame  # with its gaps, as the imputer got it
    imputation: Imputation
    truth: pd.DataFrame | None = None  # the table before cells were hidden, if any were

    @classmethod
    def of_trial(cls, space: Workspace, trial: Trial, slot: str = "fill") -> Self:
        key, truth = space.finished[slot].key, trial.truth if trial.scores else None
        return cls(slot, key, trial.imputer, trial.gaps.table, trial.imputation, truth)

    @property
    def schema(self) -> Schema:
        return self.imputer.encoding_.schema

    def true_value(self, row: int, column: Hashable) -> Any:
        """What a cell held before it was hidden; None for one of the table's own gaps."""
        value = None if self.truth is None else self.truth[column].iloc[row]
        return None if pd.isna(value) else value

    def explanation(self, space: Workspace, row: int, column: Hashable) -> Explanation | None:
        """None, like `intervals`, while it is being worked out."""

        def explain() -> Explanation:
            with without_waiting(self.imputer.card, self.table):
                return self.imputer.explain(self.table, row, column)

        return at_once(
            space, Task(f"{self.slot}_why", (self.key, row, column), explain, "Explaining")
        )

    def intervals(self, space: Workspace) -> pd.DataFrame | None:
        """The method's `uncertainty`, if it has any."""
        imputer: Any = self.imputer
        if not imputer.card.intervals:
            return None
        task = Task(
            f"{self.slot}_intervals",
            self.key,
            lambda: imputer.uncertainty(self.table),
            "Working out the intervals",
            long=not space.table.small,
        )
        return at_once(space, task)
