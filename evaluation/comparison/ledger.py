"""The rows of a comparison as they come in, from whichever worker and in whatever order."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from evaluation.comparison.runs import KEY, Bench, Key, Row, Task
from evaluation.scoring.metrics import METRICS

DTYPES = {
    "method": "str",
    "base": "str",
    "k": "Int64",
    "ratio": "float64",
    "pattern": "str",
    "model": "str",
    "mechanism": "str",
    "repeat": "int64",
    "achieved": "float64",
    "status": "str",
    "reason": "str",
    **dict.fromkeys(METRICS, "float64"),
    "seconds": "float64",
    "fallbacks": "int64",
    "fallback_causes": "str",
}


class Ledger:
    def __init__(self, bench: Bench, repeats: int) -> None:
        self.bench = bench
        methods = tuple(range(len(bench.candidates)))
        self.tasks = [
            Task(combination, repeat, methods)
            for combination in bench.grid.combinations
            for repeat in range(repeats)
        ]
        self.rows: dict[Key, Row | None] = {
            bench.key(task, method): None for task in self.tasks for method in methods
        }
        self.left = len(self.rows)
        self.listener: Callable[[Row], None] | None = None

    @property
    def share(self) -> float:
        return 1 - self.left / len(self.rows)

    @property
    def stage(self) -> str:
        return f"Run {min(len(self.rows) - self.left + 1, len(self.rows)):,} of {len(self.rows):,}"

    def add(self, rows: Iterable[Row]) -> None:
        """Take each run once, however often it was made."""
        for row in rows:
            key = tuple(row[name] for name in KEY)
            if key in self.rows and self.rows[key] is None:
                self.rows[key] = row
                self.left -= 1
                if self.listener:
                    self.listener(row)

    def lacks(self, task: Task, method: int) -> bool:
        return self.rows[self.bench.key(task, method)] is None

    def rest_of(self, task: Task) -> Task:
        return replace(task, methods=tuple(m for m in task.methods if self.lacks(task, m)))

    def pending(self, workers: int = 1) -> list[Task]:
        """What is still to do: mask by mask, or run by run if masks are too few to share out."""
        tasks = [task for task in map(self.rest_of, self.tasks) if task.methods]
        if workers == 1 or len(tasks) >= 4 * workers:
            return tasks
        return [replace(task, methods=(method,)) for task in tasks for method in task.methods]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.rows.values()), columns=list(DTYPES)).astype(DTYPES)
