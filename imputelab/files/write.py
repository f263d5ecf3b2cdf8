"""The filled file: in the form it came in, or converted."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from imputelab.files.fills import Fills
from imputelab.files.formats.export import dotted, frame_bytes
from imputelab.files.formats.grid import Kind, typed_value
from imputelab.files.formats.parquet import parquet_columns
from imputelab.files.formats.registry import FORMATS
from imputelab.files.formats.text.format import TEXT
from imputelab.files.saving import Outputs, check_place
from imputelab.files.table import Form, TableFile
from imputers import progress
from imputers.errors import InputError


def filled_bytes(
    table: TableFile,
    filled: pd.DataFrame,
    *,
    suffix: str | None = None,
    mark: bool = False,
    extra: pd.DataFrame | None = None,
    cells: pd.DataFrame | None = None,
) -> bytes:
    """The file with its gaps, and any observed `cells`, taken from `filled`.

    `mark` adds a column of marks for each column that has fills; `extra` adds further ones.
    """
    fills = Fills.of(table, filled, cells, mark, extra)
    suffix = dotted(suffix or table.suffix)
    with progress.span(0.0, 1.0, "Writing"):
        write_back = FORMATS[table.format].write_back
        if write_back and (suffix == table.suffix or _stays_text(table, suffix)):
            return write_back(table, fills)
        return _converted(table, fills, ".csv" if suffix in (".txt", ".data", ".dat") else suffix)


def write_filled(
    table: TableFile,
    filled: pd.DataFrame,
    path: Path | str,
    *,
    mark: bool = False,
    extra: pd.DataFrame | None = None,
    cells: pd.DataFrame | None = None,
    outputs: Outputs | None = None,
) -> None:
    """Save `filled_bytes` in the format that the path's suffix names."""
    path = Path(path)
    check_place(path, table.path)
    if not path.suffix:
        raise InputError(f"Cannot write {path.name!r}; end its name in .csv, .xlsx or .parquet.")
    content = partial(
        filled_bytes, table, filled, suffix=path.suffix, mark=mark, extra=extra, cells=cells
    )
    with nullcontext(outputs) if outputs else Outputs() as saving:
        saving.write(path, content)


def check_destination(path: Path | str, source: Path | str | None = None) -> None:
    """Refuse, before any long work, a place where the filled table could not be written."""
    path = Path(path)
    check_place(path, source)
    known = {*TEXT.suffixes, ".xlsx", ".parquet"}
    if source is not None:
        known |= {Path(source).suffix.lower()} - {".xls", ".ods", ""}
    if path.suffix.lower() not in known:
        raise InputError(f"Cannot write {path.name!r}; end its name in .csv, .xlsx or .parquet.")


def _stays_text(table: TableFile, suffix: str) -> bool:
    """Text keeps its form under any name for text, unless tabs are asked for or given up."""
    tabs = table.guesses.separator == "\t"
    swapped = (suffix == ".tsv" and not tabs) or (suffix, table.suffix, tabs) == (
        ".csv",
        ".tsv",
        True,
    )
    return table.format == TEXT.name and suffix in TEXT.suffixes and not swapped


def _converted(table: TableFile, fills: Fills, suffix: str) -> bytes:
    """The header and the records alone, in another format."""
    stored = parquet_columns(table) if table.format == "parquet" else {}
    columns = [
        stored[index] if index in stored else _converted_column(table, fills, index, suffix)
        for index in range(table.frame.shape[1])
    ]
    frame = pd.concat([*columns, fills.added], axis="columns")
    as_they_were = table.origin.header is not None and suffix != ".parquet"
    frame.columns = [*(table.origin.headings if as_they_were else table.frame), *fills.added]
    highlight = np.pad(fills.where, ((0, 0), (0, fills.added.shape[1])))
    return frame_bytes(frame, ".tsv" if suffix == ".tab" else suffix, highlight=highlight)


def _converted_column(table: TableFile, fills: Fills, index: int, suffix: str) -> pd.Series:
    column, form = table.frame.iloc[:, index], table.origin.forms[index]
    role = table.columns[index].role
    column = column.copy() if role == "numerical" else column.astype("str")
    new = fills.column(index)
    column.iloc[new.index] = new.astype(column.dtype).to_numpy()
    if role == "numerical":
        known = column.dropna()
        if not form.spelling.decimals and ((known % 1 == 0) & (known.abs() < 2**53)).all():
            column = column.astype("Int64")
    elif suffix in (".xlsx", ".parquet"):
        column = _typed(column, form)
    written = form.as_written[~fills.where[form.as_written.index, index]]
    if len(written):
        column = column.astype(object)
        column.iloc[written.index] = written.to_numpy()
    return column


def _typed(column: pd.Series, form: Form) -> pd.Series:
    """Text as the dates, truths or numbers that a workbook held, or as numbers if all of it is."""
    swap = str.maketrans(",.", ".,") if form.spelling.decimal == "," and not form.kind else {}
    values = {}
    for text in column.dropna().unique():
        values[text] = typed_value(text.translate(swap), form.kind or Kind.NUMBER)
        if form.kind is Kind.TEXT and isinstance(values[text], str):
            return column
    return pd.Series([values.get(text) for text in column], dtype=object)
