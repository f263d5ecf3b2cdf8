"""Dates and times in the spellings that people use."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api import types

from imputers.table.frames import as_floats

_MONTH_NAMES = (
    "january januar janvier janv enero gennaio janeiro januari jan ene gen",
    "february februar février févr febrero febbraio fevereiro februari feb fév fev",
    "march märz mars marzo março maart mar mär mrz mrt",
    "april avril abril aprile apr avr abr",
    "may mai mayo maggio maio mei mag",
    "june juni juin junio giugno junho jun giu",
    "july juli juillet juil julio luglio julho jul lug",
    "august août agosto augustus aug ago",
    "september septembre septiembre settembre setembro sept sep set",
    "october oktober octobre octubre ottobre outubro oct okt ott out",
    "november novembre noviembre novembro nov",
    "december dezember décembre diciembre dicembre dezembro dec dez déc dic",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

# These patterns serve both Python's engine and Arrow's.
_MONTH = rf"(?i:{'|'.join(_MONTHS)})\.?"
_NTH = r"\d\d?(?i:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_WEEKDAY = r"(?:[A-Za-zÀ-ÿ-]{2,13}\.?,? )?"
_CLOCK = (
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?i:[ap]\.?m\.?)? ?(?:[A-Z]{1,4})?(?:[-+]\d\d:?(?:\d\d)?)?"
)
_DAY = (
    rf"{_WEEKDAY}(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{{4}}|\d\d)"
    rf"|{_NTH}(?: of | de |[- /])?{_MONTH}(?: de |, |[- /])?\d{{2,4}}"
    rf"|{_MONTH}[- ]{_NTH},?[- ]\d{{4}})"
    rf"|{_NTH}(?: of |[- /])?{_MONTH}|{_MONTH}[- ](?:{_NTH}|\d{{4}})"
    rf"|{_YEAR}[- ]{_MONTH}(?:[- ]\d\d?)?"
    rf"|\d{{4}}年\d\d?月(?:\d\d?日)?|{_YEAR}[-/]\d\d|\d\d?/{_YEAR}"
    rf"|{_YEAR}[- ]?(?:[Qq][1-4]|[MmW]\d\d?)|Q[1-4][- /]{_YEAR}"
)
DATE = rf"(?:{_DAY})(?:(?:,? |T|,? at ){_CLOCK})?|{_CLOCK}"

_DAY_AND_CLOCK = (
    r"^(?P<day>.*?)(?:(?:^|,? |T|,? at )(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>(?i:[ap]\.?m\.?))? ?[A-Z]{0,4}"
    r"(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_SPREADSHEET_DAYS, _UNIX_SECONDS = (20_000, 60_000), (3e8, 4e9)
_COUNTED = ((1, _SPREADSHEET_DAYS), (1, _UNIX_SECONDS), (1000, _UNIX_SECONDS))
_UNIT = "datetime64[us]"


def parse_times(column: pd.Series) -> pd.Series:
    """The column as datetimes without a zone, and NaT where a cell is no date or time.

    Whether 03/04/2024 is in March or April is settled by the column's other dates; failing that,
    by which reading spaces them more evenly. Whole numbers are years, dates such as 20240131, a
    spreadsheet's days, or Unix time. A time of day or a duration counts from 1 January 1970.

    >>> parse_times(pd.Series(["Monday, 15 January 2024", "Jan 2nd, 2024 3:30 pm", "?"])).tolist()
    [Timestamp('2024-01-15 00:00:00'), Timestamp('2024-01-02 15:30:00'), NaT]
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "m":
        column = pd.Timestamp(0) + column
    if column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None).astype(_UNIT)
    if isinstance(column.dtype, pd.StringDtype) and (iso := _from_iso(column)) is not None:
        return pd.Series(iso, column.index, name=column.name)
    codes, distinct = pd.factorize(column)
    if types.is_numeric_dtype(column):
        times = _from_numbers(as_floats(pd.Series(distinct)))
    else:
        times = _from_texts(pd.Series(distinct).astype("str").str.strip())
    return pd.Series(np.append(times, np.datetime64("NaT"))[codes], column.index, name=column.name)


def share_of_dates(counts: pd.Series) -> float:
    """The share of a column's rows that are spelled as dates, from the rows for each label."""
    sample = counts.iloc[:: len(counts) // 500 + 1]
    dated = [len(text) < 80 and bool(re.fullmatch(DATE, text)) for text in map(str, sample.index)]
    return float(np.average(dated, weights=sample))


def counts_time(values: NDArray[np.float64]) -> bool:
    """Whether the numbers lie where a spreadsheet's days, or Unix seconds or milliseconds, do."""
    return any(_within(values / scale, span) for scale, span in _COUNTED)


def are_packed_dates(values: NDArray[np.float64]) -> bool:
    """
    >>> are_packed_dates(np.array([20240131.0])), are_packed_dates(np.array([20240132.0]))
    (True, False)
    """
    return _within(values, (19000100, 21000000)) and not np.isnat(_from_numbers(values)).any()


def _within(values: NDArray[np.float64], span: tuple[float, float]) -> bool:
    return bool(len(values) and span[0] < values.min() <= values.max() < span[1])


def _from_numbers(values: NDArray[np.float64]) -> NDArray[np.datetime64]:
    whole = not (values % 1).any()
    if whole and _within(values, (1599, 2200)):
        return _dates(values, 1, 1)
    if whole and _within(values, (190000, 210000)):
        return _dates(values // 100, values % 100, 1)
    if whole and _within(values, (19000100, 21000000)):
        return _dates(values // 10000, values // 100 % 100, values % 100)
    if _within(values, _SPREADSHEET_DAYS):
        return np.datetime64("1899-12-30") + _seconds(np.round(values * 86400))
    scale = 1000 if _within(values / 1000, _UNIX_SECONDS) else 1
    known = _within(values / scale, _UNIX_SECONDS)
    return np.datetime64("1970-01-01") + _seconds(values / scale * (1 if known else np.nan))


def _from_iso(texts: pd.Series) -> NDArray[np.datetime64] | None:
    """The usual case is one cast. Arrow is slow to fail on a long column, so it gets a taste."""
    cells = pa.array(texts)
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.timestamp("us", zone))
            return np.asarray(cells.cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False))
    return None


def _from_texts(texts: pd.Series) -> NDArray[np.datetime64]:
    if texts.str.fullmatch(r"\d+(\.\d+)?").all():
        return _from_numbers(as_floats(texts))
    cells = pa.array(texts.where(texts.str.fullmatch(DATE), "?"), pa.string())
    parts = pc.extract_regex(cells, _DAY_AND_CLOCK)

    def part(name: str) -> NDArray[np.float64]:
        digits = pc.replace_substring(pc.utf8_lpad(parts.field(name), 1, "0"), ",", ".")
        return np.asarray(digits.cast(pa.float64()))

    def says(name: str, start: str) -> NDArray[np.bool_]:
        return np.asarray(pc.starts_with(parts.field(name), start, ignore_case=True))

    morning, afternoon = says("half", "a"), says("half", "p")
    hours = np.where(morning | afternoon, part("hour") % 12 + 12 * afternoon, part("hour"))
    zone = (60 * part("zone_hour") + part("zone_minute")) * np.where(says("sign", "-"), -1, 1)
    clock = _seconds(3600 * hours + 60 * (part("minute") - zone) + part("second"))
    days = parts.field("day").dictionary_encode()
    return _days(days.dictionary.to_pylist())[np.asarray(days.indices)] + clock


def _days(texts: list[str]) -> NDArray[np.datetime64]:
    day_first, month_first = (
        _dates(*np.array([_year_month_day(text, first) for text in texts], float).reshape(-1, 3).T)
        for first in (True, False)
    )
    # On a tie, dots and dashes go with the day first, and slashes with the month.
    slashes = any("/" in text for text in texts[:20])
    return min([month_first, day_first] if slashes else [day_first, month_first], key=_strangeness)


def _strangeness(days: NDArray[np.datetime64]) -> tuple[int, float]:
    steps = np.diff(np.unique(days[~np.isnat(days)])).astype(float)
    uneven = steps.max() / np.median(steps) if len(steps) else 1
    return int(np.isnat(days).sum()), round(uneven)


def _year_month_day(text: str, day_first: bool) -> tuple[float, float, float]:
    digits = re.findall(r"\d+", text)
    numbers = [int(part) for part in digits]
    if not digits:
        return (np.nan if text else 1970), 1, 1
    if len(digits[0]) < 4 and len(digits) == 3:
        day, month, year = numbers if day_first else (numbers[1], numbers[0], numbers[2])
        return _full_year(year), month, day
    if len(digits) == 3:
        return numbers[0], numbers[1], numbers[2]
    if months := [_MONTHS[w] for w in re.findall(r"[^\W\d]+", text.lower()) if w in _MONTHS]:
        if len(digits) == 2:
            day, year = sorted(numbers) if len(digits[0]) == 4 else numbers
            return _full_year(year), months[-1], day
        is_year = len(digits[0]) == 4 or re.fullmatch(r"\D+-\d\d", text)
        return (
            (_full_year(numbers[0]), months[-1], 1) if is_year else (2000, months[-1], numbers[0])
        )
    part, year = min(numbers), max(numbers)
    if "W" in text:
        monday = pd.Timestamp.fromisocalendar(year, 1, 1) + pd.Timedelta(weeks=part - 1)
        return monday.year, monday.month, monday.day
    return year, 3 * part - 2 if "q" in text.lower() else part, 1


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < 69 else 1900)


def _dates(year: NDArray[np.float64], month: object, day: object) -> NDArray[np.datetime64]:
    parts = pd.DataFrame({"year": year, "month": month, "day": day})
    return np.asarray(pd.to_datetime(parts, errors="coerce").astype(_UNIT))


def _seconds(amounts: NDArray[np.float64]) -> NDArray[np.timedelta64]:
    return np.round(amounts * 1e6).astype("timedelta64[us]")
