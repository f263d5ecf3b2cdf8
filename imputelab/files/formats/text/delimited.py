"""Delimited text into a grid."""

import codecs
import re
from dataclasses import dataclass
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from imputelab.files.formats.grid import CellGrid
from imputelab.files.formats.text import dialect
from imputelab.files.formats.text.lines import Lines
from imputelab.files.formats.text.parsing import grid_of
from imputelab.files.limits import LIMITS, MB
from imputelab.files.settings import ReadSettings
from imputers.errors import InputError

_SAMPLE_LINES = 300
_MOST_CHECKED = 20_000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_NOT_TEXT = (
    "The file is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook or Parquet; "
    "name its encoding, or save it as CSV."
)


@dataclass(frozen=True)
class Delimited:
    grid: CellGrid
    encoding: str
    separator: str


def read_delimited(data: bytes, settings: ReadSettings) -> Delimited:
    n_rows = _count_rows(data)
    LIMITS.check_shape(n_rows - 1, 1)
    encoding = settings.encoding or _encoding_of(data)
    try:
        lines = Lines(data, encoding)
    except LookupError:
        raise InputError(
            f"There is no encoding {encoding!r}; try utf-8, cp1252, cp1251 or shift_jis."
        ) from None
    except UnicodeError:
        raise InputError(f"The file is not in the encoding {encoding!r}; name another.") from None
    sample = list(islice(lines.texts(), _SAMPLE_LINES))
    _check_is_text("".join(sample)[:100_000])
    separator = settings.separator or dialect.guess_separator([s[:50_000] for s in sample])
    if separator != dialect.SPACES:
        marks = ("".join(line.split('"')[::2]).count(separator) for line in sample)
        LIMITS.check_shape(n_rows - 1, median_high(marks) + 1)
    grid = grid_of(lines, separator)
    if not settings.records:
        _check_no_swallowed_records(grid, separator)
    return Delimited(grid, encoding, separator)


def _count_rows(data: bytes) -> int:
    """The line ends outside quotes, so that too long a table is refused before it is read."""
    count = quotes = 0
    end = ord("\n" if b"\n" in data else "\r")
    for start in range(0, len(data), 10 * MB):
        piece = np.frombuffer(data, np.uint8)[start : start + 10 * MB]
        marks = np.flatnonzero(piece == ord('"'))
        before = quotes + np.searchsorted(marks, np.flatnonzero(piece == end))
        count, quotes = count + int((before % 2 == 0).sum()), quotes + len(marks)
    return count


def _encoding_of(data: bytes) -> str:
    # A table is no prose: judged as prose, its symbols get good UTF-8 taken for Windows-1252.
    no_judging: dict[str, Any] = {"steps": 1, "chunk_size": 1, "threshold": 10.0}
    best = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False, **no_judging
    ).best()
    if best is None:
        raise InputError(_NOT_TEXT)
    return codecs.lookup(best.encoding).name


def _check_is_text(sample: str) -> None:
    if not sample.strip():
        raise InputError("The file is empty; choose one that holds a table.")
    if len(_CONTROL.findall(sample)) > 1 + len(sample) / 20:
        raise InputError(_NOT_TEXT)
    if re.match(r'\s*(<[!?]|<(html|table)\b|%PDF|\{\s*"|\[\s*[\[{])', sample, re.IGNORECASE):
        raise InputError("The file is a web page, XML, PDF or JSON; save the table as CSV or xlsx.")


def _check_no_swallowed_records(grid: CellGrid, separator: str) -> None:
    """Two stray quotes make one valid cell of all the records between them."""
    long_rows = np.append(np.flatnonzero(np.diff(grid.lines) > 1)[:_MOST_CHECKED], len(grid) - 1)
    usual = grid.rows(np.arange(len(grid))[-20:][1:])
    columns = enumerate(zip(*usual, strict=True))
    numbers = [at for at, cells in columns if any(cells) and all(map(dialect.is_clean, cells))]
    for position, row in zip(long_rows, grid.rows(long_rows), strict=True):
        lines = [line.split(separator) for line in separator.join(row).splitlines()]
        if len(lines) < (2 if numbers else 3) or len(row) < 2:
            continue
        if all(
            len(fields) == len(row) and all(dialect.is_clean(fields[at].strip()) for at in numbers)
            for fields in lines
        ):
            first = grid.lines[position]
            raise InputError(
                f"A quote on line {first:,} makes one cell of the records down to line "
                f"{first + len(lines) - 1:,}; remove or double it. If that cell is meant, set the "
                "records' lines."
            )
