"""Columns that name things, told by their name and form. A fill there would invent a thing."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imputers.explaining.wording import quoted
from imputers.table.kinds import names
from imputers.table.kinds.dtypes import FEWEST_IDENTIFIERS
from imputers.table.kinds.names import is_named
from imputers.table.schema import ColumnSchema

IDENTIFIERS = "identifiers"

# So few things, with so many rows each, that methods can learn from them as from labels.
_MOST_LEARNT, _FEWEST_ROWS_EACH = 50, 10
_BY_NAME, _BY_FORM = "is named like an identifier", "holds codes of one form"
_UNIQUE_BY_FORM = re.compile(r"(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})")
_CODE = re.compile(r"[A-Za-z#]{0,8}[-_/ ]?\d[-\d/]{3,}[A-Z]?")
_SAMPLE = 200


def identifier_among_numbers(
    name: Hashable, values: NDArray[np.float64], n_rows: int
) -> ColumnSchema | None:
    """`values` are a column's known ones, in order, and all whole."""
    if is_named(name, names.IDENTIFIER):
        return _identifier(name, _BY_NAME, len(pd.unique(values)), len(values))
    signs = (names.NUMBERED, names.NUMBERED_ENTITY, names.ENTITY, names.PHONE, names.ROW_NUMBER)
    if values.min() < 0 or not any(is_named(name, sign) for sign in (*signs, names.UNNAMED)):
        return None
    distinct = len(pd.unique(values))
    if distinct == n_rows > 2 and _numbers_rows(name, values):
        evidence = f"{quoted(name)} numbers the rows."
        return ColumnSchema(name, "identifier", reason="row numbers", evidence=evidence)
    if distinct >= FEWEST_IDENTIFIERS and _numbers_things(name, values, distinct):
        return _identifier(name, "is named and numbered like an identifier", distinct, len(values))
    return None


def identifier_among_labels(name: Hashable, counts: pd.Series) -> ColumnSchema | None:
    """`counts` has the number of rows for each label."""
    distinct, known = len(counts), int(counts.sum())
    labels = [str(label) for label in counts.index[:_SAMPLE]]
    has_digits = any(char.isdigit() for label in labels for char in label)
    # "Has ID" is answered with yes or no.
    if is_named(name, names.IDENTIFIER) and (distinct > 2 or has_digits):
        return _identifier(name, _BY_NAME, distinct, known)
    if all(map(_UNIQUE_BY_FORM.fullmatch, labels)):
        return _identifier(name, _BY_FORM, distinct, known)
    if distinct < FEWEST_IDENTIFIERS:
        return None
    if is_named(name, names.NUMBERED_ENTITY) or is_named(name, names.PERSON):
        return _identifier(name, _BY_NAME, distinct, known)
    named = is_named(name, names.ENTITY) or is_named(name, names.NUMBERED)
    one_form = all(map(_CODE.fullmatch, labels)) and len({text[:1] for text in labels}) == 1
    if one_form and (named or known <= 5 * distinct) and not is_named(name, names.POSTCODE):
        return _identifier(name, _BY_FORM, distinct, known)
    return None


def _numbers_rows(name: Hashable, values: NDArray[np.float64]) -> bool:
    unnamed, span = is_named(name, names.UNNAMED), np.ptp(values)
    counts_up = (np.diff(values) > 0).all() and span < 2 * len(values)
    shuffled = len(values) >= FEWEST_IDENTIFIERS and (unnamed or span == len(values) - 1)
    return bool((counts_up or shuffled) and (unnamed or is_named(name, names.ROW_NUMBER)))


def _numbers_things(name: Hashable, values: NDArray[np.float64], distinct: int) -> bool:
    """The weaker the name, the more the form must show: "school" may be years of schooling."""
    low, high = int(values.min()), int(values.max())
    one_width = low >= 100 and len(str(low)) == len(str(high))
    each_once = distinct > 0.9 * len(values)
    dense = high - low < 2 * distinct
    in_blocks = np.count_nonzero(np.diff(values)) < distinct
    if is_named(name, names.PHONE):
        return low >= 100_000
    if is_named(name, names.PERSON):
        return True
    if is_named(name, names.NUMBERED_ENTITY):
        return bool(one_width or each_once or in_blocks or (dense and distinct > 30))
    if is_named(name, names.ENTITY):
        return bool((in_blocks and dense) or (one_width and each_once and low >= 10_000))
    return one_width and each_once and low >= 10_000 and (high < 2 * low or low >= 10**7)


def _identifier(name: Hashable, sign: str, distinct: int, known: int) -> ColumnSchema:
    evidence = f"{quoted(name)} {sign}, with {distinct:,} different values in {known:,} rows."
    learnt = distinct <= _MOST_LEARNT and known >= _FEWEST_ROWS_EACH * distinct
    kind = "category" if learnt else "identifier"
    return ColumnSchema(name, kind, filled=False, reason=IDENTIFIERS, evidence=evidence)  # type: ignore[arg-type]
