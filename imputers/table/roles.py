"""What a column is to an imputer: numbers, categories, or something to pass through."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from imputers.errors import InputError

Kind = Literal["numerical", "categorical", "passed"]

IGNORED = "ignored"
MAX_CATEGORIES = 300
# Fewer distinct labels than this say nothing about whether a column identifies its rows.
FEWEST_IDENTIFIERS = 10

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_TIMES = {"date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period"}
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))([ T]\d.*)?")


@dataclass(frozen=True)
class Role:
    kind: Kind
    reason: str = ""  # why a column is passed through


def role_of(column: pd.Series) -> Role:
    """The dtype decides, except that dates, identifiers and free text are not categories.

    >>> role_of(pd.Series(["red", None, "red"])).kind
    'categorical'
    >>> role_of(pd.Series([f"P{n}" for n in range(50)])).reason
    'identifiers or free text'
    """
    observed = column.dropna()
    if observed.empty:
        return Role("passed", "no observed value")
    content = types.infer_dtype(observed)
    if content in _TIMES:
        return Role("passed", "dates or times")
    if content in _NUMBERS:
        usable = np.isfinite(as_floats(observed)).any()
        return Role("numerical") if usable else Role("passed", "no finite value")
    if content == "complex" or not types.is_hashable(observed.iloc[0]):
        return Role("passed", "neither numbers nor labels")
    return _role_of_labels(observed)


def _role_of_labels(observed: pd.Series) -> Role:
    labels = observed.unique()
    declared = isinstance(observed.dtype, pd.CategoricalDtype)
    mostly_distinct = len(labels) == len(observed) if declared else 2 * len(labels) > len(observed)
    if not declared and all(isinstance(text, str) and _DATE.fullmatch(text) for text in labels):
        return Role("passed", "dates or times")
    if mostly_distinct and len(labels) >= FEWEST_IDENTIFIERS:
        return Role("passed", "identifiers or free text")
    if len(labels) > MAX_CATEGORIES:
        return Role("passed", f"more than {MAX_CATEGORIES} different labels")
    return Role("categorical")


def roles_of(frame: pd.DataFrame, ignore: Collection[Hashable] | None = None) -> list[Role]:
    """Each column's role, by position."""
    ignored = [ignore] if isinstance(ignore, str) else [] if ignore is None else list(ignore)
    if unknown := [name for name in ignored if name not in frame.columns]:
        raise InputError(f"Cannot ignore {unknown}: the table has no such column.")
    return [
        Role("passed", IGNORED) if name in ignored else role_of(column)
        for name, column in frame.items()
    ]


def as_floats(column: pd.Series) -> NDArray[np.float64]:
    """A numerical column of any dtype as floats, with NaN in its gaps."""
    return column.to_numpy(dtype=np.float64, na_value=np.nan)
