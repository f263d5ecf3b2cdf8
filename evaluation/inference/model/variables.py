"""A table's column as an array of floats, with what may be drawn for its gaps."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imputers.table.cells import Mask
from imputers.table.codecs import CategoryColumn, Floats, observed_decimals
from imputers.table.frames import as_floats

FEWEST_GROUPS = 5  # with several known rows, to tell that a column never varies within one


@dataclass(frozen=True, eq=False)
class Variable:
    """One column. A category's value is its label if all labels are numbers, or else its place."""

    name: Hashable
    values: Floats  # NaN in every cell that is not known
    gaps: Mask  # the cells to draw; other unknown cells are left
    labels: tuple[Any, ...] = ()  # of a column of categories, the first being the reference
    ordered: bool = False
    low: float = -np.inf  # stated bounds
    high: float = np.inf
    limits: Floats | None = None  # for gaps such as `<0.5`: each row's lowest and highest value

    @classmethod
    def of_labels(
        cls, column: pd.Series, known: Mask, gaps: Mask, order: tuple[Any, ...] = ()
    ) -> Self:
        ordered = bool(order)
        if not ordered and isinstance(column.dtype, pd.CategoricalDtype):
            order = tuple(column.dtype.categories)
        codec = CategoryColumn.learn(column[known], 0, order)
        values = np.append(_levels(codec.labels), np.nan)[np.where(known, codec.encode(column), -1)]
        return cls(column.name, values, gaps, codec.labels, ordered)

    @cached_property
    def known(self) -> Mask:
        return ~np.isnan(self.values)

    @cached_property
    def distinct(self) -> Floats:
        """The known values, from the lowest."""
        return np.unique(self.values[self.known])

    @cached_property
    def levels(self) -> Floats:
        """The values that a category, or a number with only two, can take. Else it is empty."""
        if self.labels:
            return _levels(self.labels)
        return self.distinct if len(self.distinct) <= 2 and self.limits is None else np.empty(0)

    @property
    def texts(self) -> list[str]:
        """The `levels` as a user reads them."""
        return [label_text(label) for label in self.labels or self.levels.tolist()]

    @property
    def holds_numbers(self) -> bool:
        return _are_numbers(self.labels)

    @cached_property
    def decimals(self) -> int | None:
        return observed_decimals(self.distinct, tolerance=2e-7 if _single(self.distinct) else 1e-15)

    def completed(self, drawn: Floats | None) -> Floats:
        """The values, with these in the gaps."""
        values = self.values.copy()
        if drawn is not None:
            values[self.gaps] = drawn
        return values

    def places(self, values: Floats) -> NDArray[np.intp]:
        """Where among `levels` these values stand."""
        order = np.argsort(self.levels)
        return order[np.searchsorted(self.levels[order], values).clip(max=len(order) - 1)]

    def decode(self, values: Floats) -> NDArray[Any]:
        """Known or drawn values as the table spells them."""
        return np.fromiter(self.labels, object)[self.places(values)] if self.labels else values

    def encode(self, cells: pd.Series) -> Floats:
        """The reverse of `decode`, with NaN for a blank."""
        if not self.labels:
            return as_floats(cells)
        codes = CategoryColumn(self.name, 0, self.labels, cells.dtype).encode(cells)
        return np.append(self.levels, np.nan)[codes]


def group_values(variable: Variable, groups: NDArray[np.intp]) -> Floats | None:
    """Each group's value, if the variable has but one in each, as a school has one size."""
    codes, values = groups[variable.known], variable.values[variable.known]
    found = np.full(groups.max() + 1, np.nan)
    found[codes] = values
    return (
        found
        if np.sum(np.bincount(codes) > 1) >= FEWEST_GROUPS and np.all(found[codes] == values)
        else None
    )


def with_group_values(variable: Variable, groups: NDArray[np.intp]) -> Variable:
    """A copy without the gaps whose value another row of their group gives."""
    if (
        not variable.gaps.any()
        or variable.limits is not None
        or (found := group_values(variable, groups)) is None
    ):
        return variable
    values = np.where(variable.gaps, found[groups], variable.values)
    return replace(variable, values=values, gaps=variable.gaps & np.isnan(values))


def label_text(label: Any) -> str:
    """
    >>> label_text(2.0), label_text("north"), label_text(True)
    ('2', 'north', 'True')
    """
    return f"{label:.12g}" if isinstance(label, float) else str(label)


def _are_numbers(labels: tuple[Any, ...]) -> bool:
    return all(isinstance(label, Real) for label in labels)


def _levels(labels: tuple[Any, ...]) -> Floats:
    return np.array(labels if _are_numbers(labels) else range(len(labels)), dtype=np.float64)


@np.errstate(over="ignore")
def _single(values: Floats) -> bool:
    """Whether the values came in single precision, which spells 0.1 a little differently."""
    return bool(np.all(values.astype(np.float32) == values) and np.any(values % 1))
