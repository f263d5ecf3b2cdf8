"""From a file of any supported format to a table."""

import hashlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from imputelab.files.formats.archives import unpacked
from imputelab.files.formats.base import Contents
from imputelab.files.formats.grid import Grid, Kind
from imputelab.files.formats.registry import filled_suffix, format_of
from imputelab.files.formats.text.dialect import SPACES
from imputelab.files.layout.finding import Layout, find_layout
from imputelab.files.limits import LIMITS
from imputelab.files.settings import ReadSettings
from imputelab.files.table import Origin, TableFile
from imputelab.files.values.column_reader import ColumnReader, Reading
from imputelab.files.values.numbers import decimal_shown
from imputers import progress
from imputers.errors import InputError
from imputers.table.cells import CellState, MarkedCells
from imputers.table.inference import infer_schema
from imputers.table.kinds import kind_by_dtype
from imputers.table.roles import Role
from imputers.table.schema import ColumnSchema, Schema

_DECIMAL_SAMPLE = 200
_GUESS_ALL = ReadSettings()


def read_table(
    source: Path | str | bytes, settings: ReadSettings = _GUESS_ALL, *, name: str | None = None
) -> TableFile:
    """Read a table from a file, in whichever format its content turns out to be.

    >>> table = read_table(b"town;height\\nBonn;1,80\\nGent;n/a\\nBonn;1,65\\n")
    >>> table.frame["height"].tolist(), table.guesses.decimal
    ([1.8, nan, 1.65], ',')
    """
    path = None if isinstance(source, bytes) else Path(source)
    name = name or (path.name if path else "table")
    whole = source if isinstance(source, bytes) else _load(Path(source))
    LIMITS.check_bytes(len(whole))
    data, own_name = unpacked(whole, name)
    if not data:
        raise InputError("The file is empty; choose one that holds a table.")
    form = format_of(data)
    with progress.span(0.0, 0.55, "Reading"):
        contents = form.read(data, settings)
    if settings.sheet and not contents.sheets:
        raise InputError(f"The file is no workbook, so it has no sheet {settings.sheet!r}.")
    grid, guesses, notes = contents.grid, contents.guesses, list(contents.notes)
    if contents.names is None:
        with progress.span(0.55, 0.6, "Reading"):
            layout = find_layout(grid, settings.header_row, aligned=guesses.separator != SPACES)
        header_row = 0 if layout.header is None else int(grid.lines[layout.header])
        guesses = replace(guesses, header_row=header_row)
    else:
        places = tuple(range(len(contents.names)))
        layout = Layout(None, np.arange(len(grid)), places, contents.names)
    settings.check_columns(layout.names)
    shown = settings.decimal or _decimal_shown(grid, layout)
    decimal = shown or ("," if guesses.separator == ";" and _has_commas(grid, layout) else ".")
    with progress.span(0.6, 1.0, "Reading"):
        readings = _read_columns(contents, layout, decimal, settings)
    notes += [*layout.notes, *(note for reading in readings for note in reading.notes)]
    if not shown:
        notes += _doubts(readings, decimal)
    frame = pd.DataFrame({r.column.name: r.values for r in readings}, copy=False)
    return TableFile(
        name=name,
        format=form.name,
        suffix=filled_suffix(form, own_name),
        digest=hashlib.sha256(whole).hexdigest(),
        settings=settings,
        guesses=replace(guesses, decimal=decimal if guesses.separator else shown),
        sheets=contents.sheets,
        columns=tuple(reading.column for reading in readings),
        notes=tuple(notes),
        schema=_schema(frame, readings, contents, layout),
        frame=frame,
        kept=pd.DataFrame({r.column.name: r.kept for r in readings}, copy=False),
        origin=_origin(data, grid, layout, readings),
        path=str(path.absolute()) if path else None,
    )


def _schema(
    frame: pd.DataFrame, readings: list[Reading], contents: Contents, layout: Layout
) -> Schema:
    declared: list[ColumnSchema] = [
        replace(kind_by_dtype(frame[r.column.name]), used=False, reason=r.column.reason)
        for r in readings
        if r.column.role == "passed"
    ]
    for reading, place in zip(readings, layout.places, strict=True):
        stated = contents.declared.get(place)
        if stated and stated.order and reading.column.role == "categorical":
            labels = set(reading.values.cat.categories)
            order = tuple(label for label in stated.order if label in labels)
            declared.append(replace(stated, name=reading.column.name, order=order))
    marks = [
        MarkedCells.of(frame, r.column.name, r.kept * np.int8(CellState.REMARK))
        for r in readings
        if r.kept.any()
    ]
    schema = infer_schema(frame, declared=declared, marks=marks)
    described = (
        replace(column, description=contents.descriptions.get(place, column.description))
        for column, place in zip(schema.columns, layout.places, strict=True)
    )
    return replace(schema, columns=tuple(described))


def _load(path: Path) -> bytes:
    try:
        LIMITS.check_bytes(path.stat().st_size)
        with path.open("rb") as file:
            return file.read() if path.is_file() else file.read(LIMITS.bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from None


def _read_columns(
    contents: Contents, layout: Layout, decimal: str, settings: ReadSettings
) -> list[Reading]:
    grid = contents.grid
    readings: list[Reading] = []
    columns = list(zip(layout.names, layout.headings, layout.places, strict=True))
    for name, heading, place in progress.each(columns):
        cells = grid.columns[place].take(layout.records)
        grid.columns[place] = None  # a large table is not held twice
        kinds = grid.kinds[place][layout.records] if place in grid.kinds else None
        # A blank name hints at an index only at the start of a header.
        heading = heading or (name if readings or layout.header is None else "")
        # What the file declares missing is so, unless the user keeps it.
        codes = [(name, text) for text in contents.missing.get(place, ())]
        codes = [code for code in codes if code not in settings.keep]
        own = replace(settings, column_missing=(*settings.column_missing, *codes))
        reader = ColumnReader(name, heading, cells, kinds, decimal, own)
        stated = contents.declared.get(place)
        readings.append(reader.read(Role(stated.role, stated.reason) if stated else None))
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
