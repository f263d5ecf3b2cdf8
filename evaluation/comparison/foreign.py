"""Let any scikit-learn transformer fill a mixed table, on the same terms as our own methods."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from imputers.errors import InputError
from imputers.table.codecs import CategoryColumn, Codes, Floats, NumberColumn
from imputers.table.encoding import Encoding
from imputers.table.frames import as_floats

RETRY = "it failed on labels: a 0/1 column for each"


def fill_by_labels(transformer: Any, table: pd.DataFrame, encoding: Encoding) -> pd.DataFrame:
    """Hand over the usable columns with their names, units and labels."""
    columns = sorted(encoding.columns, key=lambda column: column.position)
    given = pd.concat([_plain(table, column) for column in columns], axis=1)
    result = _transformed(transformer, given)
    fills = {column.position: result.iloc[:, place] for place, column in enumerate(columns)}
    numbers = [_in_units(fills[c.position], _plain(table, c)) for c in encoding.numbers]
    codes = [column.encode(fills[column.position]) for column in encoding.categories]
    for column, found in zip(encoding.categories, codes, strict=True):
        own = column.encode(table.iloc[:, column.position])
        if (found < 0).any() or (found != own)[own >= 0].any():
            raise InputError(f"It did not return the categories of column {column.name!r}.")
    return _finished(table, encoding, numbers, codes)


def fill_by_dummies(transformer: Any, table: pd.DataFrame, encoding: Encoding) -> pd.DataFrame:
    """Hand over numbers only, with a 0/1 column for each category; the highest one wins."""
    parts = [_plain(table, column) for column in encoding.numbers]
    for column in encoding.categories:
        own = column.encode(table.iloc[:, column.position])
        parts += [
            pd.Series(np.where(own < 0, np.nan, own == code), name=f"{column.name}={label}")
            for code, label in enumerate(column.labels)
        ]
    given = pd.concat(parts, axis=1).rename(columns=str)
    result = _transformed(transformer, given)
    fills = [_in_units(result.iloc[:, place], part) for place, part in enumerate(parts)]
    starts = np.cumsum([len(encoding.numbers), *(len(c.labels) for c in encoding.categories)])
    codes = [np.argmax(fills[start:end], axis=0) for start, end in pairwise(starts)]
    return _finished(table, encoding, fills[: starts[0]], codes)


def _plain(table: pd.DataFrame, column: NumberColumn | CategoryColumn) -> pd.Series:
    """A column with NaN in its gaps, which is all that most transformers know."""
    cells = table.iloc[:, column.position].reset_index(drop=True)
    if isinstance(column, NumberColumn):
        values = as_floats(cells)
        return pd.Series(np.where(np.isfinite(values), values, np.nan), name=column.name)
    return cells.astype(object).where(cells.notna(), np.nan) if cells.dtype == "boolean" else cells


def _transformed(transformer: Any, given: pd.DataFrame) -> pd.DataFrame:
    """The transformer's output, in the order of its input. Added columns are dropped."""
    if not given.columns.is_unique:
        given = given.set_axis(range(given.shape[1]), axis=1)
    if hasattr(transformer, "fit_transform"):
        result = pd.DataFrame(transformer.fit_transform(given.copy()))
    else:
        result = pd.DataFrame(transformer.fit(given.copy()).transform(given.copy()))
    if len(result) != len(given) or result.shape[1] < given.shape[1]:
        raise InputError(f"It returned the shape {result.shape} for a table of {given.shape}.")
    try:
        names = pd.Index(transformer.get_feature_names_out())
    except (AttributeError, TypeError, ValueError):
        names = result.columns
    # A ColumnTransformer reorders the columns, and puts its step before each name.
    for found in (names, names.map(lambda name: str(name).split("__", 1)[-1])):
        if found.is_unique and given.columns.isin(found).all():
            return result.iloc[:, found.get_indexer(given.columns)]
    return result.iloc[:, : given.shape[1]]


def _in_units(output: pd.Series, given: pd.Series) -> Floats:
    """The output in the input's units, since a pipeline may have scaled it."""
    values, own = as_floats(output), as_floats(given)
    if not np.isfinite(values).all():
        raise InputError(f"It left gaps in column {given.name!r}.")
    before, after = own[~np.isnan(own)], values[~np.isnan(own)]
    if np.allclose(after, before, rtol=1e-6, atol=0):
        return values
    slope = before.std() / after.std() if np.ptp(after) else 1.0
    values = (values - after.mean()) * slope + before.mean()
    if np.nanmax(np.abs(values - own)) > 1e-5 * np.abs(before).max():
        raise InputError(f"It changed the observed values of column {given.name!r}.")
    return values


def _finished(
    table: pd.DataFrame, encoding: Encoding, numbers: list[Floats], codes: list[Codes]
) -> pd.DataFrame:
    """The fills in the table's gaps, bounded and rounded as every method's are."""
    filled = encoding.encode(table)
    for index, (column, values) in enumerate(zip(encoding.numbers, numbers, strict=True)):
        filled.numbers[:, index] = (values - column.centre) / column.scale
    for index, found in enumerate(codes):
        filled.codes[:, index] = found
    return encoding.decode(table, table.isna().to_numpy(), np.arange(len(table)), filled)
