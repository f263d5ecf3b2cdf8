"""One-hot groups, and columns fixed by a key."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imputers.table.cells import Mask
from imputers.table.codecs import CategoryColumn, Floats, NumberColumn
from imputers.table.rules.groups import FixedBy, OneHot, commonest
from imputers.table.rules.obeying.sheet import Column, Rows, Sheet, finished, values_of


@dataclass(frozen=True)
class OneHotGroup:
    rule: OneHot
    indices: list[int]
    shares: Floats  # of each member, which break ties

    def deduce(self, sheet: Sheet) -> None:
        rows, values, free = self._open_rows(sheet)
        taken = np.nansum(values, axis=1) > 0
        last = self.rule.complete & (np.isnan(values).sum(axis=1) == 1) & ~taken
        self._decide(sheet, rows, free & (taken | last)[:, None], free & last[:, None])

    def adjust(self, sheet: Sheet) -> None:
        rows, _, free = self._open_rows(sheet)
        scores = np.where(free, sheet.current(self.indices, rows) + 1e-6 * self.shares, -np.inf)
        none = -np.inf if self.rule.complete else 1 - np.where(free, scores, 0).sum(axis=1)
        chosen = np.arange(len(self.indices)) == scores.argmax(axis=1)[:, None]
        self._decide(sheet, rows, free, chosen & (scores.max(axis=1) > none)[:, None])

    def _open_rows(self, sheet: Sheet) -> tuple[Rows, Floats, Mask]:
        free = np.column_stack([sheet.open[index] for index in self.indices])
        rows = np.flatnonzero(free.any(axis=1))
        return rows, np.column_stack([sheet.values[i][rows] for i in self.indices]), free[rows]

    def _decide(self, sheet: Sheet, rows: Rows, which: Mask, ones: Mask) -> None:
        for index, own, one in zip(self.indices, which.T, ones.T, strict=True):
            sheet.decide(index, rows[own], one[own] + 0.0, self.rule.statement)


@dataclass(frozen=True)
class Lookup:
    """The columns that one key fixes, with their value for each key seen."""

    key: Column | int  # a column that methods use, or else the position of one that they don't
    key_index: int | None
    keys: pd.Index
    counts: NDArray[np.intp]
    rules: dict[int, FixedBy]
    known: dict[int, Floats]  # by key; NaN where no row of it had a value
    agreed: dict[int, Floats]  # for those, one fill that all its rows share

    @classmethod
    def learn(
        cls,
        rules: dict[int, FixedBy],
        key: Column | int,
        key_index: int | None,
        sheet: Sheet,
    ) -> Self:
        codes, keys = pd.factorize(pd.Index(_keys_in(sheet, key)))
        known = {}
        for index in rules:
            both = (codes >= 0) & ~np.isnan(sheet.values[index])
            places, values = pd.factorize(sheet.values[index][both], sort=True)
            known[index] = np.append(values, np.nan)[commonest(codes[both], places, len(keys))]
        counts = np.bincount(codes[codes >= 0], minlength=len(keys))
        return cls(key, key_index, keys, counts, rules, known, known)

    @property
    def indices(self) -> list[int]:
        return [*self.rules, *([] if self.key_index is None else [self.key_index])]

    def unanswered(self, sheet: Sheet) -> Mask:
        """After `deduce`: the rows whose key has a value in none of its rows."""
        return np.any([sheet.open[i] for i in self.rules], axis=0) & (self._codes(sheet) >= 0)

    def agreeing(self, sheet: Sheet, columns: tuple[Column, ...], draw: bool) -> Self:
        """With one value for each such key, from the guesses for its rows."""
        agreed, codes = {}, self._codes(sheet)
        for index, known in self.known.items():
            rows, column = sheet.open[index] & (codes >= 0), columns[index]
            guesses, agreed[index] = pd.Series(sheet.guesses[index][rows]), known.copy()
            if isinstance(column, CategoryColumn) and not draw:
                votes = commonest(codes[rows], guesses.to_numpy(np.intp), len(known))
                agreed[index][votes >= 0] = votes[votes >= 0]
            else:
                by_key = guesses.groupby(codes[rows]).agg("first" if draw else "mean")
                agreed[index][by_key.index] = finished(column, by_key.to_numpy())
        return replace(self, agreed=agreed)

    def deduce(self, sheet: Sheet) -> None:
        self._look_up(sheet, self.known)

    def adjust(self, sheet: Sheet) -> None:
        if self.key_index is not None:
            self._settle_keys(sheet, self.key_index)
        self._look_up(sheet, self.agreed)

    def _codes(self, sheet: Sheet, rows: Rows | slice = slice(None)) -> NDArray[np.intp]:
        if self.key_index is not None:
            return self.keys.get_indexer(pd.Index(sheet.values[self.key_index][rows]))
        return self.keys.get_indexer(pd.Index(_keys_in(sheet, self.key)[rows]))

    def _look_up(self, sheet: Sheet, table: dict[int, Floats]) -> None:
        rows = np.flatnonzero(np.any([sheet.open[index] for index in self.rules], axis=0))
        codes = self._codes(sheet, rows)
        for index, rule in self.rules.items():
            values = np.append(table[index], np.nan)[codes]
            found = sheet.open[index][rows] & ~np.isnan(values)
            sheet.decide(index, rows[found], values[found], rule.statement)

    def _settle_keys(self, sheet: Sheet, index: int) -> None:
        """A missing key must be one that gives the row's known values."""
        assert not isinstance(self.key, int)
        if not len(rows := np.flatnonzero(sheet.open[index])):
            return
        wanted = finished(self.key, sheet.guesses[index][rows])
        given = np.column_stack([sheet.values[each][rows] for each in self.rules])
        table, chosen = np.column_stack(list(self.agreed.values())), wanted.copy()
        codes = self.keys.get_indexer(pd.Index(wanted))
        wrong = (codes < 0) | (np.nan_to_num(table[codes] - given) != 0).any(axis=1)
        keys, numerical = self.keys.to_numpy(np.float64), isinstance(self.key, NumberColumn)
        # Among those that do, a number takes the nearest key and a category the commonest.
        rank, aim = (keys, wanted) if numerical else (-self.counts + 0.0, np.full(len(rows), -1e18))
        for pattern in np.unique(~np.isnan(given[wrong]), axis=0):
            own = np.flatnonzero(wrong & (~np.isnan(given) == pattern).all(axis=1))
            asked = pd.DataFrame(given[own][:, pattern]).assign(on=aim[own], row=own)
            offered = pd.DataFrame(table[:, pattern]).assign(on=rank, key=keys).dropna()
            asked, offered = (each.sort_values("on", kind="stable") for each in (asked, offered))
            by = list(range(pattern.sum())) or None
            found = pd.merge_asof(asked, offered, on="on", by=by, direction="nearest").dropna()
            chosen[found["row"]] = found["key"]
        sheet.settle(index, rows, chosen)
        sheet.causes[index][rows[chosen != wanted]] = next(iter(self.rules.values())).statement


def _keys_in(sheet: Sheet, key: Column | int) -> Any:
    if isinstance(key, int):
        return sheet.frame.iloc[:, key].array
    return values_of(key, sheet.frame, sheet.known)
