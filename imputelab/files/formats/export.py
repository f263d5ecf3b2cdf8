"""Any table as a new CSV, workbook or Parquet file, in which text stays text."""

import datetime as dt
import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from pandas.api import types
from xlsxwriter.exceptions import FileCreateError

from imputelab.files.formats.grid import Flags
from imputers import progress
from imputers.errors import InputError

HIGHLIGHT = "FFE699"
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767

_SIGNED_NUMBER = re.compile(r"[-+][\d.,]+([eE][-+]?\d+)?%?")
_TIME_FORMATS = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


def frame_bytes(frame: pd.DataFrame, suffix: str, *, highlight: Flags | None = None) -> bytes:
    """The frame's columns, and its index if that has a name, as .csv, .tsv, .xlsx or .parquet.

    >>> frame_bytes(pd.DataFrame({"=a": ["@b"], "n": [-1]}), ".csv")
    b"'=a,n\\r\\n'@b,-1\\r\\n"
    """
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.set_axis([_flat(name) for name in frame.columns], axis="columns")
    suffix = dotted(suffix)
    if suffix in (".csv", ".tsv"):
        return _delimited(frame, "," if suffix == ".csv" else "\t")
    if suffix == ".xlsx":
        return _workbook(frame, highlight)
    if suffix == ".parquet":
        columns = [arrow_of(column) for _, column in frame.items()]
        return parquet_bytes(pa.table(columns, names=list(frame.columns)))
    raise InputError(f"Cannot write a {suffix!r} file; use .csv, .xlsx or .parquet.")


def dotted(suffix: str) -> str:
    return "." + suffix.lower().removeprefix(".")


def neutralised(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run the text as a formula."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return "'" + text if risky and not _SIGNED_NUMBER.fullmatch(text) else text


def arrow_of(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        return pa.array(column.astype("str"), from_pandas=True)  # a Parquet column has one type


def parquet_bytes(table: pa.Table) -> bytes:
    output = io.BytesIO()
    with pq.ParquetWriter(output, table.schema) as writer:
        for rows in progress.blocks(len(table), 200_000):
            writer.write_table(table[rows])
    return output.getvalue()


class Book:
    """A new workbook, written row by row."""

    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self.book = book
        self.marked = book.add_format({"bg_color": f"#{HIGHLIGHT}"})
        self.bold = book.add_format({"bold": True})
        self.times = {kind: book.add_format({"num_format": f}) for kind, f in _TIME_FORMATS.items()}

    def write(self, sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value, style)
        elif isinstance(value, int | float | Decimal) and _fits_a_cell(value):
            sheet.write_number(row, column, value, style)
        elif kind := next((kind for kind in self.times if isinstance(value, kind)), None):
            if getattr(value, "year", 1900) < 1900:
                sheet.write_string(row, column, str(value), style)
            else:
                sheet.write_datetime(row, column, value, self.times[kind])
        elif len(text := str(value)) > CELL_CHARACTERS:
            raise InputError(
                f"Row {row + 1:,} has more text in a cell than a workbook can hold; write CSV."
            )
        elif text.startswith("<r>"):
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])  # or it is markup
        elif text:
            sheet.write_string(row, column, text, style)


@contextmanager
def new_book(output: io.BytesIO) -> Iterator[Book]:
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    # Its rows wait in temporary files, which it leaves behind after an error.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(output, options | {"tmpdir": folder})
        book.set_properties({"created": dt.datetime(2000, 1, 1)})  # one table, one file
        yield Book(book)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError


def _fits_a_cell(number: float | Decimal) -> bool:
    return abs(number) < 10**15 if isinstance(number, int) else math.isfinite(number)


def _workbook(frame: pd.DataFrame, highlight: Flags | None) -> bytes:
    if len(frame) >= SHEET_ROWS or frame.shape[1] > SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {SHEET_ROWS - 1:,} records and {SHEET_COLUMNS:,} columns at most; "
            "write .csv or .parquet."
        )
    output = io.BytesIO()
    with new_book(output) as book:
        sheet = book.book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(frame.columns):
            sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
            book.write(sheet, 0, column, name, book.bold)
        for rows in progress.blocks(len(frame), 50_000 // max(frame.shape[1], 1) + 1):
            block = frame.iloc[rows].astype(object)
            for row, values in enumerate(block.where(block.notna(), "").to_numpy(), rows.start):
                for column, value in enumerate(values):
                    marked = highlight is not None and highlight[row, column]
                    book.write(sheet, row + 1, column, value, book.marked if marked else None)
    return output.getvalue()


def _delimited(frame: pd.DataFrame, separator: str) -> bytes:
    frame = frame.set_axis([neutralised(name) for name in frame.columns], axis="columns")
    for place, (_, column) in enumerate(frame.items()):
        if not (types.is_numeric_dtype(column) or types.is_datetime64_any_dtype(column)):
            cells = [neutralised(cell) if isinstance(cell, str) else cell for cell in column]
            frame.isetitem(place, pd.Series(cells, frame.index, dtype=object))
    options = {"index": False, "sep": separator, "lineterminator": "\r\n"}
    parts = [frame.iloc[:0].to_csv(**options).encode()]
    for rows in progress.blocks(len(frame), 400_000 // max(frame.shape[1], 1) + 1):
        parts.append(frame.iloc[rows].to_csv(header=False, **options).encode())
    # Without the mark, Excel takes the text for Windows-1252.
    return b"".join(parts if all(map(bytes.isascii, parts)) else [b"\xef\xbb\xbf", *parts])


def _flat(name: Any) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
