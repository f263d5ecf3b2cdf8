"""A file's header and records, with their fills, made ready for another format."""

import numpy as np
import pandas as pd

from imputelab.files.formats.base import Format
from imputelab.files.formats.export import Export
from imputelab.files.formats.grid import CellType, typed_value
from imputelab.files.output.fills import Fills
from imputelab.files.table import Form, TableFile


def converted(table: TableFile, fills: Fills, source: Format, target: Format) -> Export:
    stored = source.typed_columns(table)
    columns = [
        stored[index]
        if index in stored and index not in fills.columns
        else _column(table, fills, index, typed=target.name != "text")
        for index in range(table.frame.shape[1])
    ]
    frame = pd.concat([*columns, fills.added], axis="columns")
    # Only text and sheets allow names that are blank or repeated.
    as_they_were = table.origin.header is not None and target.name in ("text", "xlsx")
    frame.columns = [*(table.origin.headings if as_they_were else table.frame), *fills.added]
    return Export(
        frame,
        highlight=np.pad(fills.where, ((0, 0), (0, fills.added.shape[1]))),
        about=dict(enumerate(table.schema.columns)),
        codes=source.codes(table) if target.name in ("spss", "stata") else {},
    )


def _column(table: TableFile, fills: Fills, index: int, *, typed: bool) -> pd.Series:
    column, form = table.frame.iloc[:, index], table.origin.forms[index]
    is_numeric = column.dtype.kind == "f"
    column = column.copy() if is_numeric else column.astype("str")
    new = fills.column(index)
    column.iloc[new.index] = new.astype(column.dtype).to_numpy()
    if is_numeric:
        known = column.dropna()
        if not form.spelling.decimals and ((known % 1 == 0) & (known.abs() < 2**53)).all():
            column = column.astype("Int64")
    elif typed:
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
        values[text] = typed_value(text.translate(swap), form.kind or CellType.NUMBER)
        if form.kind is CellType.TEXT and isinstance(values[text], str):
            return column
    return pd.Series([values.get(text) for text in column], dtype=object)
