"""Equations and inequalities: compute what a row decides, and move the rest until it obeys."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from imputers.table.cells import Mask
from imputers.table.codecs import Floats, NumberColumn
from imputers.table.rules.expressions import Node
from imputers.table.rules.formulas import Formula, step_of
from imputers.table.rules.obeying.sheet import Rows, Sheet
from imputers.table.schema import Schema

MOST_SWEEPS, MOST_TRIED = 300, 20
STILL = 1e-9  # a move, in a column's deviations, that ends the sweeps


@dataclass(frozen=True)
class _Bound:
    """A formula with the method's number for each of its columns."""

    rule: Formula
    indices: list[int]
    steps: Floats

    @property
    def excess(self) -> Node:
        return self.rule.parsed.excess

    @cached_property
    def linear(self) -> bool:
        return self.excess.linear


@dataclass(frozen=True)
class Formulas:
    """All of a schema's formulas, which may share columns."""

    formulas: list[_Bound]
    columns: dict[int, NumberColumn]  # in the order in which they are rounded
    limits: dict[int, tuple[float, float]]  # which even a computed value stays within

    @classmethod
    def learn(
        cls,
        rules: list[Formula],
        columns: dict[int, NumberColumn],
        values: dict[int, Floats],
        schema: Schema,
    ) -> Self:
        by_name = {column.name: index for index, column in columns.items()}
        steps = {index: step_of(values[index]) for index in columns}
        formulas, subjects = [], set()
        for rule in rules:
            indices = [by_name[name] for name in rule.names]
            formulas.append(_Bound(rule, indices, np.array([steps[index] for index in indices])))
            if rule.is_equation and rule.parsed.subject is not None:
                subjects.add(indices[rule.parsed.subject])
        limits = {}
        for index, column in columns.items():
            about, never_negative = schema[column.name], column.low >= 0 and index not in subjects
            low = column.low if about.low is not None else 0.0 if never_negative else -np.inf
            limits[index] = low, np.inf if about.high is None else column.high

        def turn(index: int) -> tuple[bool, bool, float]:
            """The coarsest first, so that finer ones and totals can make up for its rounding."""
            column = columns[index]
            coarseness = steps[index] / float(column.unit_at(column.to_units(0.0)))
            return not (column.choices or column.least), index in subjects, -coarseness

        return cls(formulas, {i: columns[i] for i in sorted(columns, key=turn)}, limits)

    @property
    def indices(self) -> list[int]:
        return list(self.columns)

    @np.errstate(all="ignore")
    def deduce(self, sheet: Sheet) -> None:
        for formula in self.formulas:
            if not formula.rule.is_equation:
                continue
            alone = sum(np.isnan(sheet.values[index]) for index in formula.indices) == 1
            for place, index in enumerate(formula.indices):
                rows = np.flatnonzero(alone & sheet.open[index])
                if len(rows) and self._invertible(formula, place):
                    given = np.column_stack([sheet.values[i][rows] for i in formula.indices])
                    values = formula.excess.solved(place, given)
                    rows, values = rows[np.isfinite(values)], values[np.isfinite(values)]
                    values = self.columns[index].rounded(values).clip(*self.limits[index])
                    sheet.decide(index, rows, values, formula.rule.statement)

    @np.errstate(all="ignore")
    def adjust(self, sheet: Sheet) -> None:
        self._project(sheet, np.flatnonzero(np.any([sheet.open[i] for i in self.columns], axis=0)))
        for index, column in self.columns.items():
            if not len(rows := np.flatnonzero(sheet.open[index])):
                continue
            guesses, (low, high) = sheet.guesses[index][rows], self.range_of(sheet, index, rows)
            values = column.nearest(guesses)
            inside = np.clip(values, column.at_least(low), column.at_most(high))
            values = np.where(np.isfinite(inside), inside, values)
            values = self._solvable(sheet, index, rows, values.clip(*self.limits[index]))
            sheet.settle(index, rows, values)
            self.deduce(sheet)
            if column.choices or column.least:
                self._project(sheet, rows[values != guesses])

    @np.errstate(all="ignore")
    def range_of(self, sheet: Sheet, index: int, rows: Rows) -> tuple[Floats, Floats]:
        """What the settled cells of these rows leave possible for one of their open cells."""
        low, high = (np.full(len(rows), limit) for limit in self.limits[index])
        for formula, place in self._naming(index):
            current = sheet.current(formula.indices, rows)
            others = np.column_stack([sheet.open[i][rows] for i in formula.indices])
            others[:, place] = False
            slopes = formula.excess.slopes(current)
            usable = ~np.isnan(current).any(axis=1) & (formula.linear | ~others.any(axis=1))
            lows, highs = np.transpose([self.limits[i] for i in formula.indices])
            # The other open cells give the most room at the ends of their own ranges.
            for sign in (1, -1) if formula.rule.is_equation else (1,):
                ends = np.where(others, np.where(sign * slopes > 0, lows, highs), current)
                bound = np.where(usable, formula.excess.solved(place, ends), np.nan)
                own = sign * slopes[:, place]
                high = np.fmin(high, np.where(own > 0, bound, np.nan))
                low = np.fmax(low, np.where(own < 0, bound, np.nan))
        return low, np.maximum(low, high)

    @np.errstate(all="ignore")
    def leeway(self, sheet: Sheet, index: int, rows: Rows) -> Floats:
        """How far the truth can lie from computed cells, because the other cells are rounded."""
        leeway = np.zeros(len(rows))
        for formula, place in self._naming(index):
            own = sheet.causes[index][rows] == formula.rule.statement
            values = sheet.current(formula.indices, rows[own])
            slope = np.abs(formula.excess.slopes(values)[:, place])
            leeway[own] = formula.rule.tolerance(values, formula.steps) / slope
        return np.nan_to_num(leeway, posinf=0.0)

    def _solvable(self, sheet: Sheet, index: int, rows: Rows, values: Floats) -> Floats:
        """The values, or the nearest that leave a possible one to the last gap of an equation.

        A bill of 59.94 is 6 × 9.99, although 3 × 19.50 may be nearer to the guesses.
        """
        column, values = self.columns[index], values.copy()
        if column.decimals is None and not column.choices:
            return values
        nudge = 1e-9 * column.scale if column.decimals is None else 10.0**-column.decimals / 2
        failing = np.flatnonzero(~self._leaves_a_value(sheet, index, rows, values))
        above = below = values[failing]
        for _ in range(MOST_TRIED if len(failing) else 0):
            above, below = column.at_least(above + nudge), column.at_most(below - nudge)
            done = np.zeros(len(failing), dtype=np.bool_)
            for tried in (above, below):
                fits = self._leaves_a_value(sheet, index, rows[failing], tried)
                fits &= ~done & (column.low <= tried) & (tried <= column.high)
                values[failing[fits]], done = tried[fits], done | fits
                sheet.causes[index][rows[failing[fits]]] = next(self._naming(index))[
                    0
                ].rule.statement
            failing, above, below = failing[~done], above[~done], below[~done]
        return values

    def _leaves_a_value(self, sheet: Sheet, index: int, rows: Rows, values: Floats) -> Mask:
        leaves = np.ones(len(rows), dtype=np.bool_)
        for formula, own in self._naming(index):
            if formula.linear:
                continue  # a sum can always make up for a step
            given = np.column_stack([sheet.values[i][rows] for i in formula.indices])
            given[:, own] = values
            alone = formula.rule.is_equation & (np.isnan(given).sum(axis=1) == 1)
            for place, other in enumerate(formula.indices):
                last = alone & sheet.open[other][rows] & np.isnan(given[:, place])
                if last.any() and self._invertible(formula, place):
                    part = given[last]
                    solved = formula.excess.solved(place, part).clip(*self.limits[other])
                    part[:, place] = self.columns[other].nearest(solved)
                    off = np.abs(formula.excess.value(part))
                    leaves[last] &= ~(off > formula.rule.tolerance(part, formula.steps))
        return leaves

    def _naming(self, index: int) -> Iterator[tuple[_Bound, int]]:
        """The formulas that can be solved for a column, with its place in each."""
        for formula in self.formulas:
            if index in formula.indices:
                place = formula.indices.index(index)
                if self._invertible(formula, place):
                    yield formula, place

    def _invertible(self, formula: _Bound, place: int) -> bool:
        signed = self.columns[formula.indices[place]].low < 0
        excess = formula.excess
        return excess.places.count(place) == 1 and not (signed and excess.raises(place))

    def _project(self, sheet: Sheet, rows: Rows) -> None:
        """Move guesses to the nearest that obey, in the columns' ranges if that can be done."""
        ranges = {index: (column.low, column.high) for index, column in self.columns.items()}
        for bounds in (ranges, self.limits):
            active = rows
            for _ in range(MOST_SWEEPS):
                if not len(active):
                    break
                moved = [self._step(sheet, formula, active, bounds) for formula in self.formulas]
                active = active[np.any(moved, axis=0)]

    def _step(
        self, sheet: Sheet, formula: _Bound, rows: Rows, bounds: dict[int, tuple[float, float]]
    ) -> Mask:
        """One Newton step onto one formula. A column takes its share by its variance."""
        indices, moved = formula.indices, np.zeros(len(rows), dtype=np.bool_)
        free = np.column_stack([sheet.open[index][rows] for index in indices])
        which = np.flatnonzero(free.any(axis=1))
        rows, free, values = rows[which], free[which], sheet.current(indices, rows[which])
        excess = formula.excess.value(values)
        excess = excess if formula.rule.is_equation else np.maximum(excess, 0)
        if not np.nan_to_num(excess).any():
            return moved
        units = np.column_stack(
            [self.columns[index].unit_at(own) for index, own in zip(indices, values.T, strict=True)]
        )
        slopes = formula.excess.slopes(values) * units
        lows, highs = np.transpose([bounds[index] for index in indices])
        blocked = np.where(excess[:, None] * slopes > 0, values <= lows, values >= highs)
        slopes = np.where(free & ~blocked, slopes, 0)
        steps = -slopes * (excess / np.sum(slopes**2, axis=1))[:, None]
        steps[~np.isfinite(steps)] = 0
        new = (values + steps * units).clip(lows, highs)
        if not formula.linear:
            new = np.where(values > 0, np.maximum(new, values / 4), new)  # never across a pole
        changed = (np.abs(steps) > STILL) & (new != values)
        for place, index in enumerate(indices):
            own = changed[:, place]
            sheet.guesses[index][rows[own]] = new[own, place]
            sheet.causes[index][rows[own]] = formula.rule.statement
        moved[which] = changed.any(axis=1)
        return moved
