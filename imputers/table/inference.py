"""From a table to its schema."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from imputers.errors import InputError
from imputers.table.cells import MarkedCells
from imputers.table.frames import as_frame
from imputers.table.kinds import kind_by_dtype
from imputers.table.schema import ColumnSchema, Schema


def infer_schema(
    table: Any,
    *,
    declared: Collection[ColumnSchema] = (),
    marks: Collection[MarkedCells] = (),
) -> Schema:
    """Find out what a table's columns are, and which of its cells should be filled.

    Parameters
    ----------
    table : DataFrame or 2-D array
    declared : collection of ColumnSchema
        Columns whose kind is already known, from the user or from a file's types.
    marks : collection of MarkedCells
        Cells that are blank in `table`, but were not in its file.

    Examples
    --------
    >>> frame = pd.DataFrame({"day": pd.date_range("2024", periods=3), "rain": [0.4, None, 2.0]})
    >>> [(column.kind, column.filled) for column in infer_schema(frame).columns]
    [('time', False), ('number', True)]
    """
    frame, given = as_frame(table), {column.name: column for column in declared}
    columns = (given.get(name) or kind_by_dtype(column) for name, column in frame.items())
    return Schema(tuple(columns), marks=tuple(marks))


def plain_schema(frame: pd.DataFrame) -> Schema:
    """Kinds by dtype and no findings: every gap is filled, each row on its own."""
    return Schema(tuple(kind_by_dtype(column) for _, column in frame.items()))


def schema_for(frame: pd.DataFrame, schema: Schema | None = None, **shorthands: Any) -> Schema:
    """A caller's schema, or else the plain one, with `Schema.overruled`'s shorthands applied."""
    if not isinstance(schema, Schema | None):
        raise InputError(f"A schema comes from infer_schema; this is a {type(schema).__name__}.")
    given = plain_schema(frame) if schema is None else schema.matched_to(frame)
    return given.overruled(**shorthands)
