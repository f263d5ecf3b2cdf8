"""A table as the numbers that Mosaic's models work on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imputers.numerics.quantising import on_grid
from imputers.table.codecs import Codes, Floats
from imputers.table.encoding import Encoded

MOST_TRAITS = 16
MOST_DEVIATIONS = 1e3
SHIFTS = (0.05, 0.15, 0.4, 1.0, 2.5)  # as shares of a typical value's height above the lowest


def clipped_to_grid(table: Encoded) -> Encoded:
    """The table within what single precision can hold, and the same in any units."""
    table = on_grid(table, 2.0**22)
    table.numbers[:] = table.numbers.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS) + 0.0
    return table


def starts(sizes: ArrayLike) -> Codes:
    """Where each of several runs begins when they are laid end to end, and where the last ends.

    >>> starts([2, 3]).tolist()
    [0, 2, 5]
    """
    return np.append(0, np.cumsum(sizes)).astype(np.int32)


def columns_of(table: Encoded, columns: NDArray[np.intp]) -> Encoded:
    """The table with only these columns, given in rising order."""
    labels = columns[columns >= table.n_numbers] - table.n_numbers
    numbers = table.numbers.take(columns[columns < table.n_numbers], axis=1)
    return Encoded(numbers, table.codes.take(labels, axis=1), table.n_levels[labels])


def traits_of(n_levels: int) -> Floats:
    """A row for each category: its indicator, or a fixed random code if they are many."""
    if n_levels <= 2:
        return 1.5 * np.arange(n_levels, dtype=np.float64)[:, None]
    if n_levels <= MOST_TRAITS:
        return np.eye(n_levels)
    return np.random.default_rng(0).integers(0, 2, (n_levels, MOST_TRAITS)) / 2.0


def features_of(table: Encoded) -> Floats:
    """The numbers, then each category's traits. An unknown cell is NaN throughout."""
    traits = [
        np.where(codes[:, None] < 0, np.nan, traits_of(n_levels)[codes])
        for codes, n_levels in zip(table.codes.T, table.n_levels, strict=True)
    ]
    return np.hstack([table.numbers, *traits])


def owners_of(table: Encoded) -> NDArray[np.intp]:
    """For each feature, the column that it stands for."""
    widths = [1] * table.n_numbers + [traits_of(n).shape[1] for n in table.n_levels]
    return np.repeat(np.arange(table.n_columns), widths)


@dataclass(frozen=True)
class Warp:
    """A shifted logarithm for each skewed column, on which products become sums."""

    skewed: NDArray[np.intp]
    low: Floats
    high: Floats
    shift: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def learn(cls, numbers: Floats) -> Self:
        """Choose each shift by Box and Cox's likelihood."""
        found = []
        for index, column in enumerate(numbers.T):
            values = column[~np.isnan(column)]
            if len(np.unique(values)) < 5:
                continue
            above = values - values.min()
            shifts = np.median(above[above > 0]) * np.array(SHIFTS)
            logs = np.log(above + shifts[:, None])
            costs = np.log(logs.std(axis=1)) + logs.mean(axis=1)
            best = costs.argmin()
            if costs[best] < np.log(values.std()) - 0.01:
                ends = values.min(), values.max()
                found.append((index, *ends, shifts[best], logs[best].mean(), logs[best].std()))
        skewed, *rest = np.reshape(found, (-1, 6)).T
        return cls(skewed.astype(np.intp), *rest)

    def apply(self, numbers: Floats) -> Floats:
        result, above = numbers.copy(), np.maximum(numbers[:, self.skewed] - self.low, 0)
        result[:, self.skewed] = (np.log(above + self.shift) - self.centre) / self.scale
        return result

    def view(self, table: Encoded) -> Encoded:
        return Encoded(self.apply(table.numbers), table.codes, table.n_levels)

    def undo(self, values: NDArray[np.float32], place: NDArray[np.intp] | slice) -> Floats:
        """Warped values back on the table's scale; `place` says whose, as places in `skewed`."""
        logs = values * self.scale[place] + self.centre[place]
        ceiling = np.log(self.high - self.low + self.shift)[place]
        return np.exp(np.minimum(logs, ceiling)) + (self.low - self.shift)[place]
