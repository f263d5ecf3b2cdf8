"""Where each row stands: its time as a number, its group as a code, and their order."""

import calendar
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from imputers.errors import InputError
from imputers.table.frames import as_floats
from imputers.table.kinds import parse_times
from imputers.table.schema import Schema

Rows = NDArray[np.intp]
Times = NDArray[np.float64]

_MONTHS = {name.lower(): month for month, name in enumerate(calendar.month_abbr) if name}
_CLOCK = r"\s*(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))?\s*([ap]m)?\s*"
# The most that each of month, day, hour, minute and second can be.
_CALENDAR_PARTS = {"month": 12, "day": 31, "hour": 24, "minute": 59, "second": 60}


@dataclass(frozen=True, eq=False)
class Ordering:
    """Each row's time and group. Rows are counted by position.

    Parameters
    ----------
    times : ndarray of float
        NaN where blank. Dates are seconds since 1970. All 0 if the table has no time.
    groups : ndarray of int
        A place in `labels`, or -1 where blank. All 0 if the table has no groups.
    labels : Index
        The groups' labels, in the order of their first rows.
    timed, grouped : bool
        Whether the schema names a time (or the row order), and a group.
    dated : bool
        Whether the times are dates.

    Examples
    --------
    >>> from imputers import infer_schema
    >>> frame = pd.DataFrame({"site": ["a", "b", "a", "b"], "year": [2002, 2001, 2001, None]})
    >>> ordering = Ordering.of(frame, infer_schema(frame).overruled(time="year", group="site"))
    >>> ordering.order.tolist(), ordering.starts.tolist()
    ([2, 0, 1], [0, 2, 3])
    """

    times: Times
    groups: Rows
    labels: pd.Index
    timed: bool
    grouped: bool
    dated: bool = False

    @classmethod
    def of(cls, frame: pd.DataFrame, schema: Schema) -> Self:
        """The ordering that `schema` gives the rows of `frame`."""
        times, dated = np.zeros(len(frame)), False
        if schema.time:
            times, dated = times_of(frame, schema, schema.time)
        elif schema.row_order:
            times = np.arange(len(frame), dtype=np.float64)
        groups, labels = np.zeros(len(frame), np.intp), pd.Index([None])
        if schema.grouped:
            groups, labels = pd.factorize(_column(frame, schema.group))
        return cls(times, groups, pd.Index(labels), schema.timed, schema.grouped, dated)

    @cached_property
    def order(self) -> Rows:
        """The rows by group, then time, then position. Those that lack either are left out."""
        rows = np.flatnonzero((self.groups >= 0) & ~np.isnan(self.times))
        return rows[np.lexsort((self.times[rows], self.groups[rows]))]

    @cached_property
    def starts(self) -> Rows:
        """Group `g` has the rows `order[starts[g]:starts[g + 1]]`."""
        return np.searchsorted(self.groups[self.order], np.arange(len(self.labels) + 1))

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """The ordering of these rows. The groups keep their codes."""
        return replace(self, times=self.times[rows], groups=self.groups[rows])

    def moments(self, rows: NDArray[Any] | slice = slice(None)) -> pd.Index:
        """The rows' times as a reader knows them: dates, or else numbers."""
        times = self.times[rows]
        return pd.to_datetime(np.round(times * 1e3), unit="ms") if self.dated else pd.Index(times)

    def nearest_known(self, known: NDArray[np.bool_]) -> tuple[Rows, Rows]:
        """For each row, the last `known` row of its group up to it, and the first from it on.

        A known row is its own; -1 stands for none.
        """
        order, places = self.order, np.arange(len(self.order))
        groups, seen = self.groups[order], known[order]
        last = np.maximum.accumulate(np.where(seen, places, -1))
        first = np.minimum.accumulate(np.where(seen, places, len(order))[::-1])[::-1]
        before, after = np.full((2, len(known)), -1, np.intp)
        before[order] = np.where(last >= self.starts[groups], order[last], -1)
        after[order] = np.where(first < self.starts[groups + 1], order.take(first, mode="clip"), -1)
        return before, after


def times_of(
    frame: pd.DataFrame, schema: Schema, names: tuple[Hashable, ...]
) -> tuple[Times, bool]:
    """The named columns, the coarsest first, as one number for each row; and whether it is a date.

    >>> from imputers import infer_schema
    >>> frame = pd.DataFrame({"year": [1970, 1970], "month": ["Jan", "February"]})
    >>> times_of(frame, infer_schema(frame), ("year", "month"))[0] / 86_400
    array([ 0., 31.])
    """
    (times, dated), *finer = (_as_numbers(_column(frame, n), schema[n].order) for n in names)
    parts = [part for part, _ in finer]
    if not parts or np.isnan(times + sum(parts)).all():
        return times + sum(parts), dated
    if dated:  # and a time of day, as hours or as a clock shows it
        return times + sum(p * (3600 if np.nanmax(p) <= 24 else 1) for p in parts), True
    if _is_calendar(times, parts, str(names[1])):
        fields = {"year": times, "day": 1} | dict(zip(_CALENDAR_PARTS, parts, strict=False))
        known, seconds = ~np.isnan(times + sum(parts)), np.full(len(times), np.nan)
        seconds[known] = _seconds(pd.to_datetime(pd.DataFrame(fields)[known], errors="coerce"))
        return seconds, True
    unit = 1.0
    for part in parts:  # such as quarters or weeks, which share out one step of the part before
        unit /= np.nanmax(part) - np.nanmin(part) + 1
        times = times + unit * (part - np.nanmin(part))
    return times, False


def _is_calendar(years: Times, parts: list[Times], second_name: str) -> bool:
    """Whether these are years and months, and perhaps days and so on. Quarters end at 4."""
    limits = zip(parts, _CALENDAR_PARTS.values(), strict=False)
    return bool(
        1000 <= np.nanmin(years) <= np.nanmax(years) <= 9999
        and len(parts) <= len(_CALENDAR_PARTS)
        and all(np.nanmax(part) <= most for part, most in limits)
        and np.nanmin(parts[0]) >= 1
        and (len(parts) > 1 or np.nanmax(parts[0]) > 4 or second_name.lower().startswith("m"))
    )


def _column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    column = frame[name]
    if isinstance(column, pd.DataFrame):
        raise InputError(f"Several columns are called {name!r}; rename all but the one meant.")
    return column


def _as_numbers(column: pd.Series, order: tuple[Any, ...]) -> tuple[Times, bool]:
    if types.is_numeric_dtype(column):
        values = as_floats(column)
        return np.where(np.isfinite(values), values, np.nan), False
    if types.is_datetime64_any_dtype(column):
        return _seconds(column), True
    codes, labels = pd.factorize(column)
    values, dated = _read_labels(pd.Series(list(labels), name=column.name), order)
    return np.append(values, np.nan)[codes], dated


def _read_labels(labels: pd.Series, order: tuple[Any, ...]) -> tuple[Times, bool]:
    if types.is_numeric_dtype(labels) or labels.empty:
        return as_floats(labels), False
    if types.is_timedelta64_dtype(labels):
        return as_floats(labels.dt.total_seconds()), False
    if isinstance(labels.dtype, pd.PeriodDtype):
        return _seconds(labels.dt.to_timestamp()), True
    text = labels.astype(str).str.lower()
    clock = text.str.extract(f"^{_CLOCK}$")
    if clock[0].notna().all() and text.str.contains(":").any():
        hours, minutes, seconds = clock[[0, 1, 2]].astype(float).fillna(0).to_numpy().T
        hours = np.where(clock[3].isna(), hours, hours % 12 + 12 * (clock[3] == "pm"))
        return 3600 * hours + 60 * minutes + seconds, False
    readings = (
        text.str.extract(r"^([a-z]{3})[a-z]*\.?$")[0].map(_MONTHS),
        pd.to_numeric(text, errors="coerce"),
    )
    for values in readings:
        if values.notna().all():
            return as_floats(values), False
    dates = parse_times(labels)
    if dates.notna().mean() > 0.9:
        return _seconds(dates), True
    if order:
        return as_floats(labels.map({label: place for place, label in enumerate(order)})), False
    counted = text.str.extract(r"^(\D*?)\s*(\d+)\D*$")  # "visit 2", "Q3"
    if counted[1].notna().all() and counted[0].nunique() == 1:
        return as_floats(counted[1].astype(float)), False
    raise InputError(
        f"Column {labels.name!r} cannot order the rows: it holds neither dates nor numbers, "
        "and its labels have no stated order."
    )


def _seconds(dates: pd.Series) -> Times:
    instants = pd.to_datetime(dates, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return (instants - np.datetime64(0, "s")) / np.timedelta64(1, "s")
