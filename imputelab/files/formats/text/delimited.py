"""Delimited text into a grid."""

import codecs
import csv
import io
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from imputelab.files.formats.grid import BLOCK_ROWS, Grid, columns_of
from imputelab.files.formats.text import dialect
from imputelab.files.limits import LIMITS, MB
from imputelab.files.settings import ReadSettings
from imputers import progress
from imputers.errors import InputError

BOM = "\ufeff"
_SAMPLE_LINES = 300
_MOST_CHECKED = 20_000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_NOT_TEXT = (
    "The file is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook or Parquet; "
    "name its encoding, or save it as CSV."
)


@dataclass(frozen=True)
class Delimited:
    grid: Grid
    encoding: str
    separator: str


def read_delimited(data: bytes, settings: ReadSettings) -> Delimited:
    n_rows = _count_rows(data)
    LIMITS.check_shape(n_rows - 1, 1)
    encoding = settings.encoding or _encoding_of(data)
    try:
        sample = list(islice(lines_of(data, encoding), _SAMPLE_LINES))
        _check_is_text("".join(sample)[:100_000])
        separator = settings.separator or dialect.guess_separator([s[:50_000] for s in sample])
        if separator != dialect.SPACES:
            marks = ("".join(line.split('"')[::2]).count(separator) for line in sample)
            LIMITS.check_shape(n_rows - 1, median_high(marks) + 1)
        starts, widths = array("q"), array("q")
        columns = columns_of(_blocks(data, encoding, separator, starts, widths))
    except LookupError:
        raise InputError(
            f"There is no encoding {encoding!r}; try utf-8, cp1252, cp1251 or shift_jis."
        ) from None
    except UnicodeError:
        raise InputError(f"The file is not in the encoding {encoding!r}; name another.") from None
    grid = Grid(columns, np.array(starts, dtype=np.intp), np.array(widths, dtype=np.intp))
    if not settings.records:
        _check_no_swallowed_records(grid, separator)
    return Delimited(grid, encoding, separator)


def exact_codec(data: bytes, encoding: str) -> str:
    """The codec that takes a byte-order mark for a character, and so writes it back as it was."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return name + ("-be" if data.startswith(BOM.encode(f"{name}-be")) else "-le")
    return name


def lines_of(data: bytes, encoding: str) -> Iterator[str]:
    """The lines with their ends, without a byte-order mark."""
    text = io.TextIOWrapper(io.BytesIO(data), exact_codec(data, encoding), newline="")
    yield text.readline().removeprefix(BOM)
    yield from text


def _count_rows(data: bytes) -> int:
    """The line feeds outside quotes, so that too long a table is refused before it is read."""
    count = quotes = 0
    for start in range(0, len(data), 10 * MB):
        piece = np.frombuffer(data, np.uint8)[start : start + 10 * MB]
        marks = np.flatnonzero(piece == ord('"'))
        before = quotes + np.searchsorted(marks, np.flatnonzero(piece == ord("\n")))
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


def _check_no_swallowed_records(grid: Grid, separator: str) -> None:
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


def _blocks(
    data: bytes, encoding: str, separator: str, starts: "array[int]", widths: "array[int]"
) -> Iterator[list[list[str]]]:
    """Yield the rows in blocks, noting the line on which each starts and its number of fields."""
    n_lines = max(data.count(b"\n"), data.count(b"\r")) + 1
    rows = _rows(lines_of(data, encoding), separator, starts)
    while block := list(islice(rows, BLOCK_ROWS)):
        progress.report(min(starts[-1] / n_lines, 1.0))
        widths.extend(map(len, block))
        yield block


def _rows(lines: Iterator[str], separator: str, starts: "array[int]") -> Iterator[list[str]]:
    last = ""
    rows = dialect.reader(((last := line) for line in lines), separator)
    while True:
        start = rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            if "expected after" not in str(error) or rows.line_num != start or last.count('"') % 2:
                raise InputError(_refusal(str(error), start, rows.line_num)) from None
            # The quotes pair up, and something follows one, as in "Big" Joe.
            row = next(dialect.reader([last], separator, strict=False))
        starts.append(start)
        yield row


def _refusal(cause: str, start: int, end: int) -> str:
    if "field larger" in cause and start == end:
        return f"Line {start:,} has a cell of over {csv.field_size_limit():,} characters; cut it."
    return f"A quote that opens in the row on line {start:,} never closes; close or remove it."
