"""The rows of a comparison as they come in, from whichever worker and in whatever order."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from evaluation.comparison.runs import KEY, Batch, Comparison, Key, Row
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
    "cells": "Int64",
}


# From this size, a run is long enough to be worth handing out, and saving, on its own.
LARGE_CELLS = 100_000


class RunLog:
    def __init__(self, comparison: Comparison, repeats: int) -> None:
        self.comparison = comparison
        methods = tuple(range(len(comparison.candidates)))
        self.batches = [
            Batch(combination, repeat, methods)
            for combination in comparison.grid.combinations
            for repeat in range(repeats)
        ]
        self.rows: dict[Key, Row | None] = {
            comparison.key(batch, method): None for batch in self.batches for method in methods
        }
        self.left = len(self.rows)
        self.listener: Callable[[Row], None] | None = None

    @property
    def share(self) -> float:
        return 1 - self.left / len(self.rows)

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

    def pending(self, workers: int) -> list[Batch]:
        """What is still to do: mask by mask, or run by run if masks are too few to share out."""
        batches = [batch for batch in map(self._rest_of, self.batches) if batch.methods]
        if len(batches) >= 4 * workers and self.comparison.frame.size < LARGE_CELLS:
            return batches
        return [replace(batch, methods=(m,)) for batch in batches for m in batch.methods]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.rows.values()), columns=list(DTYPES)).astype(DTYPES)

    def _rest_of(self, batch: Batch) -> Batch:
        lacking = (m for m in batch.methods if self.rows[self.comparison.key(batch, m)] is None)
        return replace(batch, methods=tuple(lacking))
