"""Fills and blanks by design: a filled gate must agree with the cells that depend on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from imputers.explaining.wording import quoted
from imputers.table.cells import Cells, Mask
from imputers.table.codecs import Floats, NumberColumn
from imputers.table.encoding import Encoding
from imputers.table.exclusions.by_design import NotApplicable
from imputers.table.rules.obeying.sheet import Column, Rows, Sheet, finished


@dataclass(frozen=True)
class Gate:
    """A column that decides whether others apply. Where one is known, it must say that it does."""

    index: int
    column: Column
    conditions: list[tuple[NotApplicable, int]]  # with the position of the column that depends
    candidates: Floats  # the values seen, the commonest first

    @classmethod
    def learn(
        cls, index: int, column: Column, conditions: list[tuple[NotApplicable, int]], values: Floats
    ) -> Self:
        conditions = [each for each in conditions if each[0].blank is None]
        return cls(index, column, conditions, pd.Series(values).value_counts().index.to_numpy())

    @property
    def indices(self) -> list[int]:
        return [self.index]

    def deduce(self, sheet: Sheet) -> None:
        for rows, conditions, allowed in self._cases(sheet):
            if len(allowed) == 1:
                sheet.decide(self.index, rows, allowed.repeat(len(rows)), _statement(conditions[0]))

    def adjust(self, sheet: Sheet) -> None:
        for rows, conditions, allowed in self._cases(sheet):
            guesses = sheet.guesses[self.index][rows]
            closed = self._closes(conditions, finished(self.column, guesses))
            if len(allowed) and closed.any():
                values = allowed[:1].repeat(closed.sum())
                if isinstance(self.column, NumberColumn):
                    ordered = np.sort(allowed)
                    middles = (ordered[1:] + ordered[:-1]) / 2
                    values = ordered[np.searchsorted(middles, guesses[closed])]
                sheet.decide(self.index, rows[closed], values, _statement(conditions[0]))

    def _cases(self, sheet: Sheet) -> list[tuple[Rows, list[NotApplicable], Floats]]:
        """For each set of known answers: its open rows, what they rule out, and what is left."""
        rows = np.flatnonzero(sheet.open[self.index])
        answered = sheet.known[rows][:, [position for _, position in self.conditions]]
        cases = []
        for pattern in np.unique(answered[answered.any(axis=1)], axis=0):
            conditions = [self.conditions[place][0] for place in np.flatnonzero(pattern)]
            allowed = self.candidates[~self._closes(conditions, self.candidates)]
            cases.append((rows[(answered == pattern).all(axis=1)], conditions, allowed))
        return cases

    def _closes(self, conditions: list[NotApplicable], values: Floats) -> Mask:
        shown = _as_shown(self.column, values)
        return np.any([condition.holds(shown) for condition in conditions], axis=0)


def cells_made_moot(sheet: Sheet, cells: Cells, encoding: Encoding) -> Mask:
    """The gaps that do not apply after all, given what their gates were filled with."""
    schema, moot = encoding.schema, np.zeros(cells.states.shape, dtype=np.bool_)
    index_of = {column.name: index for index, column in enumerate(encoding.columns)}
    conditions = [each for each in schema.active(NotApplicable) if each.gate in index_of]
    gaps, count = cells.gaps, None
    while conditions and count != (count := np.count_nonzero(moot)):
        for condition in conditions:
            index, position = index_of[condition.gate], schema.names.index(condition.column)
            gate = encoding.columns[index]
            rows = np.flatnonzero(gaps[:, gate.position] & gaps[:, position])
            shown = _as_shown(gate, sheet.values[index][rows]).mask(moot[rows, gate.position])
            moot[rows[condition.holds(shown)], position] = True
    return moot


def _as_shown(column: Column, values: Floats) -> pd.Series:
    numerical = isinstance(column, NumberColumn)
    return pd.Series(values if numerical else column.decode(values.astype(np.intp)))


def _statement(condition: NotApplicable) -> str:
    return f"{quoted(condition.column)} does not apply where {condition.condition}"
