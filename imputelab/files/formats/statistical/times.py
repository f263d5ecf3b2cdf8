"""Dates and times, which these programs store as numbers that only a display format explains."""

import re

import numpy as np
import pyarrow as pa

from imputelab.files.formats.grid import TEXT, Floats

_DAY = 86_400_000  # milliseconds
_SPSS, _SIXTIES = np.datetime64("1582-10-14", "ms"), np.datetime64("1960-01-01", "ms")

# By program: the formats, the origin (None for a duration), milliseconds in a unit, what is shown.
_CLOCKS = {
    "SPSS": (
        (r"(DATETIME|YMDHMS)[\d.]*", _SPSS, 1000, "ms"),
        (r"([AEJS]?DATE|QYR|MOYR|WKYR)\d*", _SPSS, 1000, "D"),
        (r"[DM]?TIME[\d.]*", None, 1000, "ms"),
    ),
    "Stata": ((r"%-?tc.*", _SIXTIES, 1, "ms"), (r"%-?t?d.*", _SIXTIES, _DAY, "D")),
    "SAS": (
        (
            r"(DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|(IS|[BE])8601D[NTXZ])[\d.]*",
            _SIXTIES,
            1000,
            "ms",
        ),
        (r"(TIME|TIMEAMPM|HHMM|MMSS|TOD|(IS|[BE])8601T[MXZ])[\d.]*", None, 1000, "ms"),
        (
            r"((WEEK|WORD|NL)?DAT[EX]|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQ)[BCDNPS]?|MONYY|YYMON"
            r"|JULIAN|(IS|[BE])8601DA)[\d.]*",
            _SIXTIES,
            _DAY,
            "D",
        ),
    ),
}
_PERIODS_IN_A_YEAR = {"h": 2, "q": 4, "m": 12, "w": 52}
_FURTHEST = 2.6e14  # milliseconds, past the year 9999 from either origin


def time_texts(numbers: Floats, program: str, display: str) -> pa.Array | None:
    """The numbers as ISO dates or times, if that is what their format makes them.

    >>> time_texts(np.array([21915.0, np.nan]), "Stata", "%td").to_pylist()
    ['2020-01-01', '']
    >>> time_texts(np.array([241.0]), "Stata", "%tq").to_pylist()
    ['2020-04-01']
    """
    if period := program == "Stata" and re.match(r"%-?t([hqmw])", display):
        whole = np.nan_to_num(numbers).clip(-1e5, 1e6).astype(np.int64)
        years, steps = np.divmod(whole, count := _PERIODS_IN_A_YEAR[period[1]])
        start = np.datetime64("1960-01") + 12 * years + (0 if count == 52 else steps * 12 // count)
        days = start.astype("datetime64[D]") + (7 * steps if count == 52 else 0)
        return _texts(days.astype(str), numbers)
    for pattern, origin, unit, shown in _CLOCKS[program]:
        if re.fullmatch(pattern, display, re.IGNORECASE):
            passed = np.nan_to_num(numbers * unit).clip(-_FURTHEST, 2 * _FURTHEST).round()
            if origin is None:
                return _texts(np.array([_duration(ms) for ms in passed.tolist()]), numbers)
            texts = np.datetime_as_string(origin + passed.astype("timedelta64[ms]"), shown)  # type: ignore[call-overload]
            return _texts(
                np.strings.replace(np.strings.replace(texts, ".000", ""), "T", " "), numbers
            )
    return None


def _duration(milliseconds: float) -> str:
    minutes, seconds = divmod(abs(milliseconds) / 1000, 60)
    clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return "-" * (milliseconds < 0) + clock


def _texts(texts: np.ndarray, numbers: Floats) -> pa.Array:
    return pa.array(np.where(np.isnan(numbers), "", texts), TEXT)
