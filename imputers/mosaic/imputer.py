"""Mosaic: many soft segmentations of the table, blended by how well each guesses known cells.

Its weakness is every learner's: the weights and intervals are those that suit the observed
cells, so they mislead where the missing ones are of another kind.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from imputers import progress
from imputers.base import Imputer, estimator
from imputers.card import Card, Setting
from imputers.errors import InputError
from imputers.explaining.explanation import Reasons
from imputers.mosaic.filling import Part, Step, parts
from imputers.mosaic.reasons import reasons_for
from imputers.mosaic.rows.model import RowModel
from imputers.mosaic.series.model import Landmarks, SeriesModel
from imputers.mosaic.series.survey import Survey
from imputers.mosaic.uncertainty import (
    ColumnForecast,
    Forecasts,
    check_levels,
    coverage_table,
    uncertainty_table,
)
from imputers.numerics.threads import in_threads, one_thread
from imputers.results import Fill, Retraced
from imputers.table.cells import Mask
from imputers.table.codecs import CategoryColumn, NumberColumn
from imputers.table.encoding import Encoded

Kept = TypeVar("Kept")

ASTRAY = "the row lacks its time or its group: filled from the row alone"
ALONE = "nothing else in the row to go by: the column's typical values"
LEVEL = 0.9
LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@estimator
class Mosaic(Imputer):
    """Blend mixtures, trees, smooth fits and, given time or groups, the neighbouring rows.

    Parameters
    ----------
    draw : bool
        Fill with plausible random values, which keep the spread, in place of best guesses.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. The result is the same for any.
    time, group : optional
        The columns that order the rows, and that say which belong together. With either, a fill
        uses other rows of the table that is being filled, earlier and later ones.
    schema, ignore, random_state, match_precision
        As for every `Imputer`.

    Examples
    --------
    >>> days = np.arange(56)
    >>> sales = pd.DataFrame({"day": days, "sold": 250.0 + 150 * (days % 7 == 5)})
    >>> sales.loc[[25, 26], "sold"] = np.nan  # they were 250 and, on a market day, 400
    >>> Mosaic(time="day", random_state=0).fit_transform(sales).sold[25:27].round(-1).tolist()
    [250.0, 400.0]
    """

    card = Card(
        label="Mosaic",
        title="Blended mixtures, trees and smooth fits",
        family="ours",
        complexity=80,
        idea="One hard cut of the table is noisy, so average many soft ones.",
        steps=(
            "Fit many mixtures of normals, coarse and fine, and fill each row from them.",
            "For each column, fit a forest, a Gaussian process and a ridge regression to that.",
            "Given time or groups, smooth the columns together over them, with their seasons.",
            "Weigh these layers by how well each guesses known cells that it has not seen.",
            "Take intervals, probabilities and draws from the errors on those cells.",
        ),
        fails="When a value is missing because of what it is.",
        source="ImputeLab's own method, not from the papers.",
        uses_ordering=True,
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
    n_jobs: int | None = None

    @one_thread()
    def uncertainty(self, X: Any, level: float = LEVEL) -> pd.DataFrame:
        """A line for each filled cell: its `row` (a position), `column` and `value`.

        A number has the interval from `lower` to `upper`, and a category its `probability`.
        `doubt` is the expected error as a share of that of the column's mean or mode.

        Parameters
        ----------
        X : DataFrame or 2-D array
        level : float
            The chance with which an interval should hold the truth.

        Examples
        --------
        >>> frame = pd.DataFrame({"x": [1.0, 4, None, 3, 2], "y": [2.0, 9, 7, 5, 4]})
        >>> line = Mosaic(random_state=0).fit(frame).uncertainty(frame).iloc[0]
        >>> line.column, bool(line.lower <= line.value <= line.upper)
        ('x', True)
        """
        check_levels([level])
        return uncertainty_table(self._forecasts(self._fitted_frame(X)), level)

    @one_thread()
    def coverage(self, X: Any, truth: Any, levels: Sequence[float] = LEVELS) -> pd.DataFrame:
        """What was `promised` and `achieved` on the `cells` missing in `X` and known in `truth`.

        The `kind` "numbers" has a line for each level, "categories" for each band of probability.

        Parameters
        ----------
        X, truth : DataFrame or 2-D array
            The same rows, with the gaps and without.
        levels : sequence of float

        Examples
        --------
        >>> truth = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)))
        >>> frame = truth.mask(np.eye(60, 2, dtype=bool))
        >>> Mosaic(random_state=0).fit(frame).coverage(frame, truth, [0.9]).cells.tolist()
        [2]
        """
        check_levels(levels)
        frame, known = self._fitted_frame(X), self._fitted_frame(truth)
        if len(frame) != len(known):
            raise InputError(
                f"The table has {len(frame):,} rows and the truth {len(known):,}; give the same."
            )
        return coverage_table(self._forecasts(frame), known, levels)

    def _fit(self, table: Encoded) -> None:
        schema, columns = self.encoding_.schema, self.encoding_.columns
        values = [i for i, c in enumerate(columns) if c.name not in (*schema.time, schema.group)]
        placed = table.ordering is not None and len(table.ordering.order) > 0
        survey = Survey.of(table, values) if placed and values else None
        self.model_, self.series_ = RowModel(), None
        ordered = [i for i, c in enumerate(columns) if isinstance(c, CategoryColumn) and c.ordered]
        learn_rows = partial(
            self.model_.learn,
            table,
            self.seed_,
            equations=self.rules_.equations,
            ordered=ordered,
            n_jobs=self.n_jobs,
        )
        if survey is None or not survey.likeness:
            learn_rows()
        else:
            with progress.span(0.0, 0.45):
                thrifty = survey.explains_most(len(values))
                by_row = learn_rows(rows=survey.timeline.rows, thrifty=thrifty)
            with progress.span(0.45, 1.0):
                landmarks, rng = Landmarks.of(self.encoding_), np.random.default_rng(self.seed_)
                self.series_ = SeriesModel(
                    table, survey, values, by_row, landmarks, rng, self.n_jobs
                )
        for index, column in enumerate(self.encoding_.numbers):
            about, fitted = schema.columns[column.position], self.model_.columns[index]
            if about.kind == "number" and (about.low, about.high) != (None, None):
                fitted.low, fitted.high = column.from_units([column.low, column.high])

    def _fill(self, table: Encoded) -> Fill:
        filled = table.copy()
        for index, rows, values in self._run(
            table, self.draw, attrgetter("index", "rows", "values")
        ):
            filled.column(index)[rows] = values
        return Fill(filled, {cause: cells.sum() for cause, cells in self._fallbacks(table).items()})

    def _explain(self, row: Encoded, index: int) -> Reasons:
        reasons = self._retrace(row, 0, index).reasons
        assert reasons is not None
        return reasons

    def _retrace(self, table: Encoded, row: int, index: int) -> Retraced:
        own, column = table.take(np.array([row])), self.encoding_.columns[index]
        best, guessed = self._steps_of(table, row, draw=False)
        filled, taken = self._steps_of(table, row, draw=True) if self.draw else (best, guessed)
        if index not in taken:
            return Retraced(filled, best, None)
        reasons = reasons_for(self.model_, column, taken[index], row, self.draw)
        causes = [cause for cause, cells in self._fallbacks(own).items() if cells[0, index]]
        reasons = replace(reasons, fallback=next(iter(causes), None))
        if isinstance(column, NumberColumn):
            batch = ColumnForecast.of(guessed[index], self.model_)
            ends = batch.interval(column, self.encoding_.schema.columns[column.position], LEVEL)
            reasons = replace(reasons, interval=tuple(ends[:, np.argmax(batch.rows == row)]))
        return Retraced(filled, best, reasons)

    def _steps_of(self, table: Encoded, row: int, draw: bool) -> tuple[Encoded, dict[int, Step]]:
        """One row, filled, and for each of its gaps the step that did it."""
        filled, steps = table.take(np.array([row])), {}
        for step in self._run(table, draw, lambda step: step, only=row):
            if row in step.rows:
                steps[step.index] = step
                filled.column(step.index)[:] = step.values[step.rows == row]
        return filled, steps

    def _run(
        self, table: Encoded, draw: bool, keep: Callable[[Step], Kept], only: int | None = None
    ) -> Iterator[Kept]:
        """Fill the table. Whole steps would crowd the memory, so only what is needed is kept."""

        def do(part: Part) -> list[Kept]:
            kept = []
            for step in part():
                progress.report(0.0)
                kept.append(keep(step))
            return kept

        work = parts(self.model_, self.series_, table, self.seed_ if draw else None, only)
        return chain.from_iterable(in_threads(do, work, self.n_jobs))

    def _fallbacks(self, table: Encoded) -> dict[str, Mask]:
        unknown, ordering = table.unknown(), table.ordering
        alone = unknown & unknown.all(axis=1, keepdims=True)
        if self.series_ is None or ordering is None:
            return {ALONE: alone}
        informed = np.isin(
            np.arange(table.n_columns), [*self.series_.numbers, *self.series_.labels]
        )
        astray = (ordering.groups < 0) | np.isnan(ordering.times)
        return {ALONE: alone & ~informed, ASTRAY: unknown & informed & astray[:, None]}

    def _forecasts(self, frame: pd.DataFrame) -> Forecasts:
        cells = self.encoding_.cells(frame)
        rows = self._with_context(cells.gaps)
        part, cells = frame.iloc[rows], cells.take(rows)
        table = self._encode(part, cells)
        guessed, keep = table.copy(), partial(ColumnForecast.of, model=self.model_)
        with progress.span(0.0, 0.3 if self.draw else 1.0):
            batches = list(self._run(table, False, keep)) if len(rows) else []
        for batch in batches:
            guessed.column(batch.index)[batch.rows] = batch.values
        best = filled = self.rules_.obey(part, cells, guessed)
        if self.draw and len(rows):
            with progress.span(0.3, 1.0):
                filled = self.rules_.obey(part, cells, self._fill(table).table)
        return Forecasts(rows, batches, best, filled)
