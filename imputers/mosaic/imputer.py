"""Mosaic: many soft segmentations of the table, blended by how well each guesses known cells.

Its weakness is every learner's: the weights and intervals are those that suit the observed
cells, so they mislead where the missing ones are of another kind.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from imputers import progress
from imputers.base import Imputer, estimator
from imputers.card import Card, Setting
from imputers.errors import InputError
from imputers.explaining.explanation import Reasons
from imputers.mosaic.filling import Step, best_guesses, draws, put
from imputers.mosaic.reasons import reasons_for
from imputers.mosaic.rows.model import RowModel
from imputers.mosaic.uncertainty import (
    Batch,
    Forecasts,
    check_levels,
    coverage_table,
    uncertainty_table,
)
from imputers.numerics.randomness import row_seeds
from imputers.numerics.threads import one_thread
from imputers.results import Fill
from imputers.table.encoding import Encoded

ALONE = "nothing else in the row to go by: the column's typical values"
LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@estimator
class Mosaic(Imputer):
    card = Card(
        label="Mosaic",
        title="Blended mixtures, trees and smooth fits",
        family="ours",
        complexity=80,
        idea="One hard cut of the table is noisy, so average many soft ones.",
        steps=(
            "Fit many mixtures of normals, coarse and fine, and fill each row from them.",
            "For each column, fit a forest, a Gaussian process and a ridge regression to that.",
            "Weigh these layers by how well each guesses known cells that it has not seen.",
            "Take intervals, probabilities and draws from the errors on those cells.",
        ),
        fails="When a value is missing because of what it is, or lies outside the observed range.",
        source="ImputeLab's own method, not from the papers.",
        finds_rules=True,
        intervals=True,
        proper_draws=True,
        settings=(
            Setting(
                "draw",
                "Draw plausible values",
                "Random values that keep the spread, in place of best guesses.",
                bool,
            ),
        ),
    )

    draw: bool = False

    @one_thread()
    def uncertainty(self, X: Any, level: float = 0.9) -> pd.DataFrame:
        """A line for each filled cell: its `row` (a position), `column` and `value`.

        A number has the interval from `lower` to `upper`, and a category its `probability`.
        `doubt` is the expected error as a share of that of the column's mean or mode.
        """
        check_levels([level])
        return uncertainty_table(self._forecasts(self._fitted_frame(X)), level)

    @one_thread()
    def coverage(self, X: Any, truth: Any, levels: Sequence[float] = LEVELS) -> pd.DataFrame:
        """What was `promised` and `achieved` on the `cells` missing in `X` and known in `truth`.

        The `kind` "numbers" has a line for each level, "categories" for each band of probability.
        """
        check_levels(levels)
        frame, known = self._fitted_frame(X), self._fitted_frame(truth)
        if len(frame) != len(known):
            raise InputError(
                f"The table has {len(frame):,} rows and the truth {len(known):,}; give the same."
            )
        return coverage_table(self._forecasts(frame), known, levels)

    def _fit(self, table: Encoded) -> None:
        self.model_ = RowModel(table, self.seed_)
        for index, column in enumerate(self.encoding_.numbers):
            about, fitted = (
                self.encoding_.schema.columns[column.position],
                self.model_.columns[index],
            )
            if about.kind == "number" and (about.low, about.high) != (None, None):
                fitted.low, fitted.high = column.from_units([column.low, column.high])

    def _fill(self, table: Encoded) -> Fill:
        filled = table.copy()
        for index, rows, _, values in self._steps(table, self.draw):
            put(filled, index, rows, values)
        return Fill(filled, {ALONE: table.unknown().all(axis=1).sum() * table.n_columns})

    def _explain(self, row: Encoded, index: int) -> Reasons:
        _, _, forecast, value = next(s for s in self._steps(row, self.draw) if s[0] == index)
        column, drawn = self.encoding_.columns[index], value[0] if self.draw else None
        reasons = reasons_for(self.model_, index, column, forecast, drawn)
        return replace(reasons, fallback=ALONE if row.unknown().all() else None)

    def _steps(self, table: Encoded, draw: bool) -> Iterator[Step]:
        model, seeds = self.model_, row_seeds(table, self.seed_) if draw else None
        for block in progress.blocks(len(table), model.block):
            part = table.take(block)
            steps = best_guesses(model, part) if seeds is None else draws(model, part, seeds[block])
            for index, rows, forecast, values in steps:
                progress.report(block.start / len(table))
                yield index, rows + block.start, forecast, values

    def _forecasts(self, frame: pd.DataFrame) -> Forecasts:
        cells = self.encoding_.cells(frame)
        rows = self._with_context(cells.gaps)
        part, cells = frame.iloc[rows], cells.take(rows)
        table = self._encode(part, cells)
        guessed, batches = table.copy(), []
        with progress.span(0.0, 0.3 if self.draw else 1.0):
            for index, own, forecast, values in self._steps(table, draw=False) if len(rows) else ():
                put(guessed, index, own, values)
                fitted = self.model_.columns[index]
                batches.append(Batch(index, fitted, own, forecast.blend, forecast.size))
        best = filled = self.rules_.obey(part, cells, guessed)
        if self.draw and len(rows):
            with progress.span(0.3, 1.0):
                filled = self.rules_.obey(part, cells, self._fill(table).table)
        return Forecasts(rows, batches, best, filled)
