"""Intervals and probabilities as tables, in the user's units and labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from imputers.errors import InputError
from imputers.mosaic.filling import Step
from imputers.mosaic.forecast import Spread
from imputers.mosaic.rows.column import ColumnModel
from imputers.mosaic.rows.model import RowModel, Rows
from imputers.table.codecs import CategoryColumn, Floats, NumberColumn
from imputers.table.frames import as_floats
from imputers.table.rules.obeying.outcome import Outcome
from imputers.table.schema import ColumnSchema

COLUMNS = ["row", "column", "value", "lower", "upper", "probability", "doubt"]
CHANCE_BINS = (0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class ColumnForecast:
    """The forecast for some unknown cells of one column, on the encoded scale."""

    index: int
    fitted: ColumnModel
    rows: Rows
    values: Floats
    chances: Floats | None  # of each category
    spread: Spread | None

    @classmethod
    def of(cls, step: Step, model: RowModel) -> Self:
        spread, fitted = step.forecast.spread, model.columns[step.index]
        chances = None if spread else step.forecast.blend
        return cls(step.index, fitted, step.rows, step.values, chances, spread)

    def interval(self, column: NumberColumn, stated: ColumnSchema, level: float) -> Floats:
        assert self.spread is not None
        ends = column.to_units(self.spread.bounds(level))
        # A new value lies outside the range of n others 2 times in n + 1.
        if 2 / (len(self.fitted.slots) + 1) <= (1 - level) / 5 or column.low == column.high:
            return ends.clip(column.low, column.high)
        return ends.clip(0) if column.low >= 0 and stated.kind != "angle" else ends


@dataclass(frozen=True)
class FilledCells:
    """Some filled cells of one column, in the user's units. Categories are codes."""

    column: NumberColumn | CategoryColumn
    rows: Rows
    values: Floats
    lower: Floats | float = np.nan
    upper: Floats | float = np.nan
    chances: Floats | float = np.nan
    doubt: Floats | float = 0.0


@dataclass(frozen=True)
class Forecasts:
    """All that Mosaic and the rules say of a table's gaps."""

    rows: Rows  # the table's rows, among which batches and outcomes count theirs
    batches: list[ColumnForecast]
    best: Outcome
    filled: Outcome  # the same, unless values are drawn

    def lines(self, level: float) -> Iterator[FilledCells]:
        encoding = self.best.encoding
        for batch in self.batches:
            # An infinity or an unseen label is unknown to the model, but is no gap.
            index, gaps = batch.index, self.filled.gaps(batch.index, batch.rows)
            column, rows, fitted = encoding.columns[index], batch.rows[gaps], batch.fitted
            lines = FilledCells(column, self.rows[rows], self.filled.values(index, rows))
            if isinstance(column, NumberColumn) and batch.spread:
                ends = batch.interval(column, encoding.schema.columns[column.position], level)
                lower, upper = self.best.interval(index, rows, *ends[:, gaps])
                doubt = batch.spread.deviation()[gaps]
                yield replace(lines, lower=lower, upper=upper, doubt=doubt)
            elif batch.chances is not None:
                chances = batch.chances[gaps, lines.values.astype(np.intp)]
                doubt = np.sqrt((1 - chances).clip(0) / max(1 - fitted.shares.max(), 1e-6))
                yield replace(lines, chances=chances, doubt=doubt)
        for index, rows, lower, upper in self.filled.decided(level):
            column = encoding.columns[index]
            lines = FilledCells(column, self.rows[rows], self.filled.values(index, rows))
            if isinstance(column, NumberColumn):
                width = 2 * ndtri((1 + level) / 2) * column.unit_at(lines.values)
                yield replace(lines, lower=lower, upper=upper, doubt=(upper - lower) / width)
            else:
                yield replace(lines, chances=1.0)


def check_levels(levels: Iterable[float]) -> None:
    for level in levels:
        if not 0 < level < 1:
            raise InputError(f"A level must lie between 0 and 1, such as 0.9, not {level!r}.")


def uncertainty_table(forecasts: Forecasts, level: float) -> pd.DataFrame:
    parts = []
    for lines in forecasts.lines(level):
        column, values = lines.column, lines.values
        names = pd.Series([column.name] * len(values), dtype=object)
        shown = (
            values if isinstance(column, NumberColumn) else column.decode(values.astype(np.intp))
        )
        fields = (
            lines.rows,
            names,
            pd.Series(shown, dtype=object),
            lines.lower,
            lines.upper,
            lines.chances,
            lines.doubt,
        )
        parts.append(pd.DataFrame(dict(zip(COLUMNS, fields, strict=True)), copy=False))
        parts[-1]["position"] = column.position
    if not parts:
        kinds = int, object, object, float, float, float, float
        return pd.DataFrame(columns=COLUMNS).astype(dict(zip(COLUMNS, kinds, strict=True)))
    return pd.concat(parts).sort_values(["row", "position"], ignore_index=True)[COLUMNS]


def coverage_table(
    forecasts: Forecasts, truth: pd.DataFrame, levels: Sequence[float]
) -> pd.DataFrame:
    # Sums of promises, of hits and of cells: for each level, then for each bin of probability.
    sums = np.zeros((3, len(levels) + len(CHANCE_BINS) + 1))
    for place, level in enumerate(levels):
        for lines in forecasts.lines(level):
            column, true = lines.column, truth.iloc[lines.rows, lines.column.position]
            known = true.notna().to_numpy()
            if isinstance(column, NumberColumn):
                hits = column.covers(lines.lower, lines.upper, as_floats(true))
                sums[:, place] += level * known.sum(), hits.sum(), known.sum()
            elif place == 0:
                chances = np.broadcast_to(lines.chances, len(known))[known]
                right = column.encode(true) == lines.values
                places = len(levels) + np.digitize(chances, CHANCE_BINS)
                for total, amounts in zip(sums, (chances, right[known], 1), strict=True):
                    np.add.at(total, places, amounts)
    used = np.flatnonzero(sums[2])
    promised, achieved, count = sums[:, used]
    return pd.DataFrame(
        {
            "kind": np.where(used < len(levels), "numbers", "categories"),
            "promised": (promised / count).round(12),
            "achieved": achieved / count,
            "cells": count.astype(int),
        }
    )
