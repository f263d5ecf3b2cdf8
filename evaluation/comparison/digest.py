"""A fingerprint of a table's whole content."""

import hashlib

import numpy as np
import pandas as pd
from pandas.api import types

from imputers.table.frames import as_floats
from imputers.table.kinds import kind_by_dtype
from imputers.table.schema import Schema


def table_digest(frame: pd.DataFrame, schema: Schema | None = None) -> str:
    """SHA-256 of every name, role and cell, in order. The index and the storage don't count.

    Parameters
    ----------
    frame : DataFrame
    schema : Schema, optional
        The columns' roles, in the frame's order. By default they go by the dtypes.

    Examples
    --------
    >>> whole = pd.DataFrame({"a": [1, 2]})
    >>> table_digest(whole) == table_digest(whole.astype(float)) != table_digest(whole + 1)
    True
    """
    digest = hashlib.sha256(repr(frame.shape).encode())
    for position, (name, column) in enumerate(frame.items()):
        kind = (kind_by_dtype(column) if schema is None else schema.columns[position]).role
        digest.update(ascii((str(name), kind)).encode())
        if kind == "numerical" and not _too_long_for_floats(column):
            values = as_floats(column)
            digest.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").tobytes())
        else:
            codes, labels = pd.factorize(column.astype(str) if kind == "passed" else column)
            digest.update(codes.astype("<i8").tobytes())
            digest.update(ascii([_spelled(label) for label in labels.tolist()]).encode())
    return digest.hexdigest()


def _too_long_for_floats(column: pd.Series) -> bool:
    return types.is_integer_dtype(column) and np.nanmax(np.abs(as_floats(column))) >= 2**53


def _spelled(label: object) -> object:
    label = label.item() if isinstance(label, np.generic) else label
    return int(label) if isinstance(label, float) and label.is_integer() else label
