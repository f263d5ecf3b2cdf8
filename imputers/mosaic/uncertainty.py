"""Intervals and probabilities as tables, in the user's units and labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from imputers.errors import InputError
from imputers.mosaic.column import ColumnModel
from imputers.mosaic.model import Rows
from imputers.table.codecs import CategoryColumn, Floats, NumberColumn
from imputers.table.frames import as_floats

COLUMNS = ["row", "column", "value", "lower", "upper", "probability", "doubt"]
CHANCE_BINS = (0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class Cells:
    """Some filled cells of one column, on the encoded scale."""

    column: NumberColumn | CategoryColumn
    fitted: ColumnModel
    rows: Rows
    filled: Floats
    blend: Floats
    size: Floats

    def chances(self) -> Floats:
        return self.blend[np.arange(len(self.rows)), self.filled.astype(np.intp)]

    def values(self) -> np.ndarray:
        if isinstance(self.column, CategoryColumn):
            return self.column.decode(self.filled.astype(np.intp))
        return self.column.decode(self.filled)

    def interval(self, column: NumberColumn, level: float) -> tuple[Floats, Floats]:
        guess, (below, above) = self.blend[:, 0], self.fitted.errors.reach(level)
        lower, upper = column.to_units([guess - below * self.size, guess + above * self.size])
        if column.decimals is not None:
            # No true value lies between a bound and the next step inwards.
            step = 10.0**column.decimals
            lower, upper = np.ceil(lower * step) / step + 0.0, np.floor(upper * step) / step
        # A new value lies outside the range of n others 2 times in n + 1.
        if 2 / (len(self.fitted.slots) + 1) <= (1 - level) / 5 or column.low == column.high:
            lower, upper = lower.clip(column.low), upper.clip(None, column.high)
        elif column.low >= 0:
            lower = lower.clip(0)
        best = column.decode(guess)
        return np.minimum(lower, best), np.maximum(upper, best)


def check_levels(levels: Iterable[float]) -> None:
    for level in levels:
        if not 0 < level < 1:
            raise InputError(f"A level must lie between 0 and 1, such as 0.9, not {level!r}.")


def uncertainty_table(batches: Iterable[Cells], level: float) -> pd.DataFrame:
    parts = []
    for cells in batches:
        column, fitted = cells.column, cells.fitted
        lower = upper = chances = np.full(len(cells.rows), np.nan)
        if isinstance(column, NumberColumn):
            (lower, upper), doubt = (
                cells.interval(column, level),
                fitted.errors.deviation(cells.size),
            )
        else:
            chances = cells.chances()
            doubt = np.sqrt((1 - chances).clip(0) / max(1 - fitted.level.max(), 1e-6))
        names = pd.Series([column.name] * len(cells.rows), dtype=object)
        values = pd.Series(cells.values(), dtype=object)
        fields = cells.rows, names, values, lower, upper, chances, doubt
        parts.append(pd.DataFrame(dict(zip(COLUMNS, fields, strict=True)), copy=False))
        parts[-1]["position"] = column.position
    if not parts:
        kinds = int, object, object, float, float, float, float
        return pd.DataFrame(columns=COLUMNS).astype(dict(zip(COLUMNS, kinds, strict=True)))
    return pd.concat(parts).sort_values(["row", "position"], ignore_index=True)[COLUMNS]


def coverage_table(
    batches: Iterable[Cells], truth: pd.DataFrame, levels: Sequence[float]
) -> pd.DataFrame:
    # Sums of promises, of hits and of cells: for each level, then for each bin of probability.
    sums = np.zeros((3, len(levels) + len(CHANCE_BINS) + 1))
    for cells in batches:
        true = truth.iloc[cells.rows, cells.column.position]
        known = true.notna().to_numpy()
        if isinstance(cells.column, NumberColumn):
            values, count = as_floats(true), known.sum()
            slack = 1e-6 * cells.column.scale  # single precision spells 0.1 a little differently
            for place, level in enumerate(levels):
                lower, upper = cells.interval(cells.column, level)
                hits = np.sum((lower - slack <= values) & (values <= upper + slack))
                sums[:, place] += level * count, hits, count
        else:
            chances, right = cells.chances()[known], cells.column.encode(true) == cells.filled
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
