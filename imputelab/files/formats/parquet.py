"""Parquet into a grid, and fills back into its typed columns."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from imputelab.files.fills import Fills
from imputelab.files.formats.base import Contents, Format
from imputelab.files.formats.export import arrow_of, parquet_bytes
from imputelab.files.formats.grid import TEXT, Grid, Kind, trimmed
from imputelab.files.limits import LIMITS
from imputelab.files.settings import ReadSettings
from imputelab.files.table import TableFile
from imputelab.files.values.spelling import Spelling
from imputers import progress
from imputers.errors import InputError
from imputers.table.schema import ColumnSchema


def read_parquet(data: bytes, settings: ReadSettings) -> Contents:
    with _refusing_damage():
        table = _load(data)
        if not table.num_rows or not table.num_columns:
            raise InputError("The table has no rows; choose a file that holds records.")
        columns = [_texts(column) for column in progress.each(table.columns)]
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    kinds, declared = {}, {}
    for place, field in enumerate(table.schema):
        kind = _kind(field.type)
        kinds[place] = np.broadcast_to(np.int8(kind or Kind.TEXT), len(table))
        if field.name in index:
            declared[place] = ColumnSchema(field.name, "identifier", reason="the index")
        elif kind is None:
            declared[place] = ColumnSchema(field.name, "text", reason="neither numbers nor labels")
        elif kind is Kind.TIME:
            declared[place] = ColumnSchema(field.name, "time", reason="dates or times")
        elif pa.types.is_dictionary(field.type):
            declared[place] = ColumnSchema(field.name, "category")
    grid = Grid(columns, np.arange(1, len(table) + 1), kinds=kinds)
    return Contents(grid, names=tuple(table.column_names), declared=declared)


def filled_parquet(table: TableFile, fills: Fills) -> bytes:
    stored = _load(table.origin.data)
    for index in np.flatnonzero(fills.where.any(axis=0)).tolist():
        column = stored.column(index)
        new = _stored(fills.column(index), column.type, table.origin.forms[index].spelling)
        whole = column.cast(new.type, safe=False).combine_chunks()
        merged = pc.replace_with_mask(whole, pa.array(fills.where[:, index]), new)
        if pa.types.is_dictionary(column.type):
            merged = _encoded_like(merged, column.combine_chunks())
        stored = stored.set_column(index, stored.field(index).with_type(merged.type), merged)
    for name, added in fills.added.items():
        stored = stored.append_column(name, arrow_of(added))
    return parquet_bytes(stored)


def parquet_columns(table: TableFile) -> dict[int, pd.Series]:
    """The passed-through numbers, dates and times with their types, which the frame lacks."""
    stored = _load(table.origin.data)
    return {
        index: stored.column(index).to_pandas(integer_object_nulls=True)
        for index, column in enumerate(table.columns)
        if column.role == "passed" and _kind(stored.field(index).type)
    }


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError):
        raise InputError("The Parquet file is damaged or cut short; export it again.") from None


def _load(data: bytes) -> pa.Table:
    file = pq.ParquetFile(io.BytesIO(data))
    about, schema = file.metadata, file.schema_arrow
    LIMITS.check_shape(about.num_rows, about.num_columns)
    LIMITS.check_unpacked(
        sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    )
    # A text that is stored once may be repeated in every row, so the size is watched as it grows.
    batches, size = [], 0
    for batch in file.iter_batches(batch_size=max(50_000 // max(len(schema), 1), 500)):
        LIMITS.check_unpacked(size := size + batch.nbytes)
        batch.validate(full=True)
        batches.append(batch)
    return pa.Table.from_batches(batches, schema)


def _kind(stored: pa.DataType) -> Kind | None:
    types = pa.types
    if types.is_dictionary(stored):
        return _kind(stored.value_type)
    if types.is_integer(stored) or types.is_floating(stored) or types.is_decimal(stored):
        return Kind.NUMBER
    if types.is_temporal(stored):
        return Kind.TIME
    if types.is_boolean(stored):
        return Kind.TRUTH
    is_text = (
        types.is_string(stored) or types.is_large_string(stored) or types.is_string_view(stored)
    )
    return Kind.TEXT if is_text or types.is_null(stored) else None


def _texts(column: pa.ChunkedArray) -> pa.Array:
    if _kind(column.type) is None:
        return pa.array(["" if v is None else str(v) for v in column.to_pylist()], TEXT)
    texts = column.cast(TEXT).combine_chunks().fill_null("")
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.equal(texts, "nan"), pa.scalar("", TEXT), texts)
    return trimmed(texts)


def _stored(values: pd.Series, stored: pa.DataType, spelling: Spelling) -> pa.Array:
    """The fills in the column's type, or as floats where that cannot hold them."""
    stored = stored.value_type if pa.types.is_dictionary(stored) else stored
    if not pd.api.types.is_numeric_dtype(values):
        return pa.array(values.astype("str"), TEXT).cast(stored)
    if _kind(stored) is Kind.TEXT:
        return pa.array([spelling.spell(value) for value in values], stored)
    numbers = pa.array(values.to_numpy(dtype=np.float64))
    if pa.types.is_integer(stored) and (values % 1 != 0).any():
        return numbers
    return numbers.cast(stored, safe=False)


def _encoded_like(values: pa.Array, model: pa.DictionaryArray) -> pa.DictionaryArray:
    """Categories keep their order, and the unused ones stay."""
    labels = pa.concat_arrays([model.dictionary.cast(values.type), values.drop_null()]).unique()
    codes = pc.index_in(values, labels).cast(model.type.index_type)
    return pa.DictionaryArray.from_arrays(codes, labels, ordered=model.type.ordered)


PARQUET = Format(
    name="parquet",
    suffixes=(".parquet",),
    detect=lambda data: data.startswith(b"PAR1"),
    read=read_parquet,
    write_back=filled_parquet,
)
