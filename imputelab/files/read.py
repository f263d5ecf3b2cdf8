"""From a file of any supported format to a table."""

import hashlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from imputelab.files.formats.grid import Grid, Kind
from imputelab.files.formats.parquet import read_parquet
from imputelab.files.formats.text.delimited import read_delimited
from imputelab.files.formats.text.dialect import SPACES
from imputelab.files.formats.workbook.sheets import read_workbook, workbook_format
from imputelab.files.layout.finding import Layout, find_layout
from imputelab.files.limits import LIMITS
from imputelab.files.settings import Guesses, ReadSettings
from imputelab.files.table import Format, Origin, TableFile
from imputelab.files.values.column_reader import ColumnReader, Reading
from imputelab.files.values.numbers import decimal_shown
from imputers import progress
from imputers.errors import InputError
from imputers.table.cells import CellState, MarkedCells
from imputers.table.inference import infer_schema
from imputers.table.kinds import kind_by_dtype
from imputers.table.roles import Role
from imputers.table.schema import Schema

_DECIMAL_SAMPLE = 200
_NOT_TEXT_SUFFIXES = ("", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_GUESS_ALL = ReadSettings()


def read_table(
    source: Path | str | bytes, settings: ReadSettings = _GUESS_ALL, *, name: str | None = None
) -> TableFile:
    """Read delimited text, a workbook or Parquet, whichever the content turns out to be.

    >>> table = read_table(b"town;height\\nBonn;1,80\\nGent;n/a\\nBonn;1,65\\n")
    >>> table.frame["height"].tolist(), table.guesses.decimal
    ([1.8, nan, 1.65], ',')
    """
    path = None if isinstance(source, bytes) else Path(source)
    data = source if isinstance(source, bytes) else _load(Path(source))
    LIMITS.check_bytes(len(data))
    if not data:
        raise InputError("The file is empty; choose one that holds a table.")
    form: Format = "parquet" if data[:4] == b"PAR1" else workbook_format(data) or "text"
    if settings.sheet and form in ("text", "parquet"):
        raise InputError(f"The file is no workbook, so it has no sheet {settings.sheet!r}.")
    declared: dict[int, Role] = {}
    sheets: tuple[str, ...] = ()
    notes: list[str] = []
    with progress.span(0.0, 0.55, "Reading"):
        if form == "parquet":
            grid, layout, declared = read_parquet(data)
            guesses = Guesses()
        elif form == "text":
            text = read_delimited(data, settings)
            grid, guesses = text.grid, Guesses(text.encoding, text.separator)
            if text.encoding == "cp1252" and not settings.encoding:
                notes.append("Read as Windows-1252; if letters look wrong, name the encoding.")
        else:
            book = read_workbook(data, form, settings.sheet)
            grid, guesses, sheets, notes = (
                book.grid,
                Guesses(sheet=book.sheet),
                book.sheets,
                book.notes,
            )
    if form != "parquet":
        with progress.span(0.55, 0.6, "Reading"):
            layout = find_layout(grid, settings.header_row, aligned=guesses.separator != SPACES)
        header_row = 0 if layout.header is None else int(grid.lines[layout.header])
        guesses = replace(guesses, header_row=header_row)
    settings.check_columns(layout.names)
    shown = settings.decimal or _decimal_shown(grid, layout)
    decimal = shown or ("," if guesses.separator == ";" and _has_commas(grid, layout) else ".")
    with progress.span(0.6, 1.0, "Reading"):
        readings = _read_columns(grid, layout, decimal, settings, declared)
    notes += [*layout.notes, *(note for reading in readings for note in reading.notes)]
    if not shown:
        notes += _doubts(readings, decimal)
    name = name or (path.name if path else "table")
    frame = pd.DataFrame({r.column.name: r.values for r in readings}, copy=False)
    return TableFile(
        name=name,
        format=form,
        suffix=_suffix(form, name),
        digest=hashlib.sha256(data).hexdigest(),
        settings=settings,
        guesses=replace(guesses, decimal=decimal if form == "text" else shown),
        sheets=sheets,
        columns=tuple(reading.column for reading in readings),
        notes=tuple(notes),
        schema=_schema(frame, readings),
        frame=frame,
        kept=pd.DataFrame({r.column.name: r.kept for r in readings}, copy=False),
        origin=_origin(data, grid, layout, readings),
        path=str(path.absolute()) if path else None,
    )


def _schema(frame: pd.DataFrame, readings: list[Reading]) -> Schema:
    passed = [
        replace(kind_by_dtype(frame[r.column.name]), used=False, reason=r.column.reason)
        for r in readings
        if r.column.role == "passed"
    ]
    marks = [
        MarkedCells.of(frame, r.column.name, r.kept * np.int8(CellState.REMARK))
        for r in readings
        if r.kept.any()
    ]
    return infer_schema(frame, declared=passed, marks=marks)


def _load(path: Path) -> bytes:
    try:
        LIMITS.check_bytes(path.stat().st_size)
        with path.open("rb") as file:
            return file.read() if path.is_file() else file.read(LIMITS.bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from None


def _read_columns(
    grid: Grid, layout: Layout, decimal: str, settings: ReadSettings, declared: dict[int, Role]
) -> list[Reading]:
    readings: list[Reading] = []
    columns = list(zip(layout.names, layout.headings, layout.places, strict=True))
    for name, heading, place in progress.each(columns):
        cells = grid.columns[place].take(layout.records)
        grid.columns[place] = None  # a large table is not held twice
        kinds = grid.kinds[place][layout.records] if place in grid.kinds else None
        # A blank name hints at an index only at the start of a header.
        heading = heading or (name if readings or layout.header is None else "")
        reader = ColumnReader(name, heading, cells, kinds, decimal, settings)
        readings.append(reader.read(declared.get(place)))
    pa.default_memory_pool().release_unused()
    return readings


def _text_samples(grid: Grid, layout: Layout) -> list[list[str]]:
    rows = layout.records[:: len(layout.records) // _DECIMAL_SAMPLE + 1]
    return [
        grid.columns[at]
        .take(rows[grid.kinds[at][rows] == Kind.TEXT] if at in grid.kinds else rows)
        .to_pylist()
        for at in layout.places
    ]


def _decimal_shown(grid: Grid, layout: Layout) -> str | None:
    votes = Counter(filter(None, map(decimal_shown, _text_samples(grid, layout))))
    return max(".,", key=lambda mark: votes[mark]) if votes else None


def _has_commas(grid: Grid, layout: Layout) -> bool:
    return any(
        "," in text and text[0].isdigit() for texts in _text_samples(grid, layout) for text in texts
    )


def _doubts(readings: list[Reading], decimal: str) -> list[str]:
    return [
        f"Column {reading.column.name!r}: {reading.doubtful!r} is read with {decimal!r} as the "
        "decimal mark, which nothing in the file confirms; set the mark if that is wrong."
        for reading in readings
        if reading.doubtful
    ]


def _origin(data: bytes, grid: Grid, layout: Layout, readings: list[Reading]) -> Origin:
    ends = np.append(grid.lines[1:] - 1, np.iinfo(np.int32).max)
    header = layout.header
    rows = layout.records if header is None else np.append(layout.records, header)
    width = len(grid.columns) if grid.widths is None else int(grid.widths[rows].max())
    return Origin(
        data=data,
        lines=grid.lines[layout.records],
        ends=ends[layout.records],
        header=None if header is None else (int(grid.lines[header]), int(ends[header])),
        places=layout.places,
        headings=layout.headings,
        width=max(width, layout.places[-1] + 1),
        forms=tuple(reading.form for reading in readings),
    )


def _suffix(form: Format, name: str) -> str:
    if form == "text":
        suffix = Path(name).suffix.lower()
        return ".csv" if suffix in _NOT_TEXT_SUFFIXES else suffix
    return ".xlsx" if form in ("xls", "ods") else f".{form}"
