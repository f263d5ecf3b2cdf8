"""A column's kind by its name and its values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from imputers.explaining.wording import count, listed, number, quoted
from imputers.table.frames import as_floats, holds_text, says_not_applicable
from imputers.table.kinds import names, times
from imputers.table.kinds.dtypes import DATES, kind_of_labels, kind_unless_labels
from imputers.table.kinds.identifiers import identifier_among_labels, identifier_among_numbers
from imputers.table.kinds.names import is_named
from imputers.table.kinds.remarks import remarks
from imputers.table.kinds.scales import scale_order
from imputers.table.schema import ColumnSchema

UNTICKED = "unticked boxes"

_FEWEST_BOXES = 10  # in fewer rows, one value may well be chance
_DATED_SHARE = 0.8
_FIRST_ROWS = 50


def infer_kind(column: pd.Series) -> ColumnSchema:
    """What a column holds, and whether it should be used and filled.

    >>> infer_kind(pd.Series([7, 9, None, 12], name="customerid")).kind
    'identifier'
    >>> infer_kind(pd.Series(["High", "Low", None, "Medium"])).order
    ('Low', 'Medium', 'High')
    """
    observed = column.dropna()
    plain = kind_unless_labels(observed)
    if plain is None:
        return _numbers_that_may_not_apply(observed) or _kind_of_labels(observed, len(column))
    if plain.role == "numerical":
        return _kind_of_numbers(observed, len(column)) or plain
    return plain


def on_its_scale(about: ColumnSchema, labels: pd.Index) -> ColumnSchema:
    """A category as an ordered one, if its labels are those of a familiar scale."""
    if about.kind != "category" or not (order := scale_order(labels)):
        return about
    steps = listed([quoted(label) for label in order], most=7)
    evidence = f"The labels of {quoted(about.name)} form a scale: {steps}."
    return replace(about, kind="ordered", order=order, evidence=evidence)


def _kind_of_numbers(observed: pd.Series, n_rows: int) -> ColumnSchema | None:
    name, values = observed.name, as_floats(observed)
    if is_named(name, names.DATE) and times.counts_time(values):
        return ColumnSchema(name, "time", reason=DATES)
    if not (np.isfinite(values).all() and (values == np.floor(values)).all()):
        return None
    if identifier := identifier_among_numbers(name, values, n_rows):
        return identifier
    if is_named(name, names.POSTCODE):
        found = kind_of_labels(observed)
        return replace(found, reason=found.reason or "named like a code")
    if times.are_packed_dates(values):
        return ColumnSchema(name, "time", reason=DATES)
    # A box exports as 1 or as its place among the options; a constant 2020 is no tick.
    if values.min() == values.max() and (0 < values[0] < 100 or 2 * len(values) < n_rows):
        return _unticked(ColumnSchema(name, "number"), values[0], len(values), n_rows)
    return None


def _numbers_that_may_not_apply(observed: pd.Series) -> ColumnSchema | None:
    """Numbers that came as text only because some cells say "not applicable"."""
    if not holds_text(observed):
        return None
    for part in (observed.iloc[:_FIRST_ROWS], observed):  # the first rows rule out most columns
        said = says_not_applicable(part)
        if pd.to_numeric(part[~said], errors="coerce").isna().any():
            return None
    if said.all() or not said.any():
        return None
    evidence = (
        f"{quoted(observed.name)} holds numbers, and {quoted(observed[said].iloc[0])} in "
        f"{count(int(said.sum()), 'row')}, which stays as it is."
    )
    return ColumnSchema(observed.name, "number", evidence=evidence)


def _kind_of_labels(observed: pd.Series, n_rows: int) -> ColumnSchema:
    name, counts = observed.name, observed.value_counts(sort=False)
    counts = counts[counts > 0]
    if isinstance(observed.dtype, pd.CategoricalDtype) and observed.dtype.ordered:
        return kind_of_labels(observed)
    if times.share_of_dates(counts) >= _DATED_SHARE:
        return ColumnSchema(name, "time", reason=DATES)
    category = ColumnSchema(name, "category")
    if (ordered := on_its_scale(category, counts.index)).order:
        return ordered
    if found := identifier_among_labels(name, counts) or remarks(name, counts, n_rows):
        return found
    if len(counts) == 1:
        return _unticked(category, counts.index[0], len(observed), n_rows) or category
    return kind_of_labels(observed)


def _unticked(about: ColumnSchema, value: object, known: int, n_rows: int) -> ColumnSchema | None:
    if known == n_rows or n_rows < _FEWEST_BOXES:
        return None
    evidence = (
        f"{quoted(about.name)} is {quoted(number(value))} in {known:,} rows and blank in the other "
        f"{n_rows - known:,}, like a box that is ticked or not."
    )
    return replace(about, filled=False, reason=UNTICKED, evidence=evidence)
