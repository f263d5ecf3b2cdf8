"""Cells such as `<0.5`: a regression for censored values (Tobit) says where inside each lies."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtri_exp

from imputers.numerics.randomness import row_seeds
from imputers.table.cells import CellState, Mask
from imputers.table.codecs import Floats, NumberColumn
from imputers.table.encoding import Encoded, Encoding
from imputers.table.rules.columns import Censored
from imputers.table.rules.obeying.sheet import Rows, Sheet, values_of
from imputers.table.schema import Schema

MOST_ROWS, MOST_INPUTS = 20_000, 10
EVENLY = (np.arange(15)[:, None] + 0.5) / 15  # shares whose quantiles average to about the mean


@dataclass(frozen=True)
class CensoredCells:
    """The censored cells of one column."""

    rows: Rows
    limits: Floats
    sides: Floats  # 1 if the value lies below its limit, -1 if above

    @classmethod
    def of(cls, frame: pd.DataFrame, schema: Schema, column: NumberColumn) -> Self:
        limits, sides = np.full(len(frame), np.nan), np.zeros(len(frame))
        for marks in schema.marks:
            if marks.column == column.name:
                rows, places = marks.locate(frame)
                states, limits[rows] = marks.states[places], marks.limits[places]
                sides[rows] = 1.0 * (states == CellState.BELOW_LIMIT)
                sides[rows] -= states == CellState.ABOVE_LIMIT
        rows = np.flatnonzero((sides != 0) & np.isfinite(limits))
        return cls(rows, limits[rows], sides[rows])


@dataclass(frozen=True)
class Tobit:
    """One column, or its logarithm, as a linear function of others plus a normal error."""

    index: int
    logged: NDArray[np.bool_]  # for each column of numbers
    centres: Floats
    scales: Floats
    inputs: NDArray[np.intp]
    coefficients: Floats
    deviation: float

    @classmethod
    def learn(cls, numbers: Floats, index: int, cells: CensoredCells) -> Self:
        """`numbers` are in units, with each limit in the place of its censored cell."""
        sides = np.zeros(len(numbers))
        sides[cells.rows] = cells.sides
        rows = np.flatnonzero(~np.isnan(numbers[:, index]))
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        table, sides = pd.DataFrame(numbers[rows]), sides[rows]
        logged = ((table.min() > 0) & (table.skew() > 1)).to_numpy(copy=True)
        logged[index] = table[index].min() > 0  # so that a concentration stays positive
        table = pd.DataFrame(_logs(table.to_numpy(), logged))
        centres = table.mean().fillna(0).to_numpy()
        scales = table.std().replace(0, 1).fillna(1).to_numpy()
        scaled = np.nan_to_num((table.to_numpy() - centres) / scales)
        target = scaled[:, index]
        strength = np.abs((target - sides / 2) @ scaled)
        inputs = np.argsort(-strength, kind="stable")
        inputs = inputs[inputs != index][: min(MOST_INPUTS, np.sum(sides == 0) // 5)]
        design = np.column_stack([np.ones(len(rows)), scaled[:, inputs]])
        fit = _most_likely(design, target, sides)
        return cls(index, logged, centres, scales, inputs, *fit)

    def quantiles(self, numbers: Floats, cells: CensoredCells, shares: Floats | float) -> Floats:
        """Quantiles of the censored cells given their rows, counted towards the limit."""
        scaled = (_logs(numbers[cells.rows], self.logged) - self.centres) / self.scales
        means = self.coefficients[0] + np.nan_to_num(scaled[:, self.inputs]) @ self.coefficients[1:]
        room = cells.sides * (scaled[:, self.index] - means) / self.deviation
        values = means + cells.sides * self.deviation * ndtri_exp(log_ndtr(room) + np.log(shares))
        values = values * self.scales[self.index] + self.centres[self.index]
        values = np.exp(values) if self.logged[self.index] else values
        return np.where(np.isfinite(values), values, cells.limits)


@dataclass(frozen=True)
class Censoring:
    """A regression for each column of a table that has censored cells."""

    encoding: Encoding | None = None
    fits: dict[int, Tobit] = field(default_factory=dict)
    draw_seed: int | None = None

    @classmethod
    def learn(
        cls, frame: pd.DataFrame, known: Mask, encoding: Encoding, draw_seed: int | None
    ) -> Self:
        schema = encoding.schema
        named = {rule.column for rule in schema.active(Censored)}
        named.update(about.name for about in schema.columns if about.fills_limits)
        indices = [index for index, column in enumerate(encoding.numbers) if column.name in named]
        if not indices:
            return cls()
        numbers, limits = _with_limits(frame, known, encoding, indices)
        fits = {i: Tobit.learn(numbers, i, own) for i, own in limits.items() if len(own.rows)}
        return cls(encoding, fits, draw_seed)

    def stand_ins(
        self, frame: pd.DataFrame, known: Mask
    ) -> dict[int, tuple[CensoredCells, Floats]]:
        """For each column its censored cells and a value for each: the mean, or a draw."""
        return self._quantiles(frame, known, None if self.draw_seed is not None else EVENLY)

    def settle(self, sheet: Sheet) -> None:
        """Fill the censored cells that were asked for."""
        for index, (cells, values) in self.stand_ins(sheet.frame, sheet.known).items():
            assert self.encoding
            asked, name = sheet.open[index][cells.rows], self.encoding.numbers[index].name
            sheet.settle(index, cells.rows[asked], values[asked])
            sheet.causes[index][cells.rows[asked]] = [
                f"{name} is {'below' if side > 0 else 'above'} {limit:.10g}"
                for side, limit in zip(cells.sides[asked], cells.limits[asked], strict=True)
            ]

    def interval(self, sheet: Sheet, index: int, level: float) -> Floats:
        """The lower and the upper end for each row; NaN where the cell is not censored."""
        ends = np.full((2, len(sheet.frame)), np.nan)
        for end, share in zip(ends, [(1 - level) / 2, (1 + level) / 2], strict=True):
            cells, end[cells.rows] = self._quantiles(sheet.frame, sheet.known, share)[index]
        return np.sort(ends, axis=0)

    def _quantiles(
        self, frame: pd.DataFrame, known: Mask, share: Floats | float | None
    ) -> dict[int, tuple[CensoredCells, Floats]]:
        if not (self.fits and self.encoding):
            return {}
        numbers, limits = _with_limits(frame, known, self.encoding, list(self.fits))
        found = {}
        for index, cells in limits.items():
            shares = self._chances(numbers[cells.rows], index) if share is None else share
            values = np.atleast_2d(self.fits[index].quantiles(numbers, cells, shares)).mean(axis=0)
            found[index] = cells, _inside(self.encoding.numbers[index], values, cells)
        return found

    def _chances(self, numbers: Floats, index: int) -> Floats:
        """Uniform draws that depend on each row's content alone."""
        none = np.empty((len(numbers), 0), dtype=np.int32)
        seeds = row_seeds(Encoded(numbers, none, none.ravel()), (self.draw_seed or 0) + index)
        return ((seeds >> np.uint64(12)) + 0.5) / 2.0**52


def _with_limits(
    frame: pd.DataFrame, known: Mask, encoding: Encoding, indices: list[int]
) -> tuple[Floats, dict[int, CensoredCells]]:
    """The table's numbers, with each limit in the place of its cell."""
    numbers = np.column_stack([values_of(column, frame, known) for column in encoding.numbers])
    limits = {i: CensoredCells.of(frame, encoding.schema, encoding.numbers[i]) for i in indices}
    for index, cells in limits.items():
        numbers[cells.rows, index] = cells.limits
    return numbers, limits


def _inside(column: NumberColumn, values: Floats, cells: CensoredCells) -> Floats:
    """The values rounded, but never onto their limit, nor onto 0 if there is room above it."""
    step = 0.0 if column.decimals is None else 10.0**-column.decimals
    rounded = np.where(values > 0, np.maximum(column.rounded(values), step), column.rounded(values))
    below = np.minimum(rounded, column.at_most(cells.limits - step / 2))
    above = np.maximum(rounded, column.at_least(cells.limits + step / 2))
    return np.where(cells.sides > 0, below, above)


def _logs(numbers: Floats, logged: NDArray[np.bool_]) -> Floats:
    return np.where(logged, np.log(np.where(numbers > 0, numbers, np.nan)), numbers)


def _most_likely(design: Floats, target: Floats, sides: Floats) -> tuple[Floats, float]:
    """Coefficients and deviation. Divided by the deviation, the likelihood has one peak (Olsen)."""
    censored, terms = sides != 0, np.column_stack([-design, target])
    exact, beyond = terms[~censored], terms[censored] * sides[censored, None]
    penalty = np.r_[0.0, np.full(design.shape[1], 0.1)]  # for when few values are exact

    def loss(point: Floats) -> tuple[float, Floats]:
        errors, room = exact @ point, beyond @ point
        hazard = np.exp(-(room**2) / 2 - log_ndtr(room)) / np.sqrt(2 * np.pi)
        value = (errors @ errors + penalty @ point**2) / 2 - log_ndtr(room).sum()
        slope = errors @ exact + penalty * point - hazard @ beyond
        slope[-1] -= len(exact) / point[-1]
        return (value - len(exact) * np.log(point[-1])) / len(terms), slope / len(terms)

    free: list[tuple[float | None, float | None]] = [(None, None)] * design.shape[1]
    start = np.append(np.zeros(design.shape[1]), 1.0)
    point = minimize(loss, start, jac=True, bounds=[*free, (1e-3, 1e3)]).x
    return point[:-1] / point[-1], float(1 / point[-1])
