"""Near copies of a row: repeated measurements, re-entered records, variants of one product.

Rows that agree exactly in more cells than chance explains are likely to agree in the gap too.
The evidence is weighed as in record linkage (Fellegi and Sunter, 1969).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imputers.mosaic.compiled import kernel
from imputers.mosaic.rows.features import starts
from imputers.table.codecs import Codes, Floats
from imputers.table.encoding import Encoded

AGREEMENT = 0.85  # the chance that a copy keeps a cell
# Copies are sought among the rows that share one of a row's rarest values.
RAREST, MOST_SHARING = 3, 64
HALFWAY_ODDS = (0.3, 3, 30, 300, 3e3, 3e5)
GAP, UNSEEN = -1, -2


@dataclass(frozen=True)
class Copies:
    """What the rows that may be copies say of some cells of one column."""

    odds: Floats  # for each cell, that any row is a copy
    mean: Floats  # cells by categories: what the copies hold


class CopyIndex:
    """The rows learnt from, indexed by each value that they hold."""

    def __init__(self, table: Encoded) -> None:
        self.values = [np.unique(cells[~np.isnan(cells)]) for cells in _cells(table).T]
        self.n_numbers, self.n_slots = table.n_numbers, [1] * table.n_numbers + [*table.n_levels]
        self.keys = self.keys_of(table)
        rows, columns = np.nonzero(self.keys >= 0)
        keys = self.keys[rows, columns]
        self.holders = rows[np.argsort(keys, kind="stable")].astype(np.int32)
        self.first = starts(np.bincount(keys))
        self.seen = (self.keys >= 0).sum(axis=0).astype(np.int32)

    def keys_of(self, table: Encoded) -> Codes:
        """Each cell as a number that stands for its column and its value."""
        keys, first = np.empty((len(table), table.n_columns), np.int32), 0
        for place, (values, cells) in enumerate(zip(self.values, _cells(table).T, strict=True)):
            found = np.searchsorted(values, cells).clip(0, len(values) - 1)
            unknown = np.where(np.isnan(cells), GAP, UNSEEN)
            keys[:, place] = np.where(values[found] == cells, first + found, unknown)
            first += len(values)
        return keys

    def copies(self, keys: Codes, place: int, own: NDArray[np.intp] | None) -> Copies:
        """What copies of these rows hold in a column. Rows learnt from give their `own` places."""
        rows = np.full(len(keys), -1) if own is None else own
        numerical, values = place < self.n_numbers, self.values[place]
        held = self.keys[:, place] - sum(map(len, self.values[:place]))
        value = values[held.clip(0)]
        slots, amounts = (0 * value, value) if numerical else (value, 0 * value + 1)
        totals, odds = np.zeros((len(keys), self.n_slots[place])), np.zeros(len(keys))
        _link(
            keys=keys,
            own=rows.astype(np.int32),
            place=place,
            known=self.keys,
            holders=self.holders,
            first=self.first,
            seen=self.seen,
            slots=slots.astype(np.int32),
            amounts=amounts,
            totals=totals,
            odds=odds,
        )
        return Copies(odds, totals / (odds[:, None] + 1e-300))


@dataclass(frozen=True)
class CopyWeight:
    """How far copies overrule the other layers in one column."""

    most: float
    halfway: float  # the odds at which they get half of that

    @classmethod
    def learn(cls, copies: Copies, blend: Floats, target: Floats) -> Self:
        misses, fits = target - blend, []
        caution = 3 * np.sum(misses**2) / len(misses) + 1e-12
        for halfway in HALFWAY_ODDS:
            moves = cls(1, halfway).weight(copies)[:, None] * (copies.mean - blend)
            most = float(np.clip(np.sum(moves * misses) / (np.sum(moves**2) + caution), 0, 1))
            fits.append((np.sum((misses - most * moves) ** 2), cls(most, halfway)))
        return min(fits, key=lambda fit: fit[0])[1]

    def weight(self, copies: Copies) -> Floats:
        # What would round to nothing is nothing, so that it need not be explained.
        return (self.most * copies.odds / (copies.odds + self.halfway) - 0.005).clip(0) / 0.995


def _cells(table: Encoded) -> Floats:
    return np.hstack([table.numbers, np.where(table.codes < 0, np.nan, table.codes)])


@kernel
def _link(
    keys: Codes,
    own: Codes,
    place: int,
    known: Codes,
    holders: Codes,
    first: Codes,
    seen: Codes,
    slots: Codes,
    amounts: Floats,
    totals: Floats,
    odds: Floats,
) -> None:
    width = keys.shape[1]
    sharing, surprise = np.empty(width, np.int32), np.empty(width)
    visitor = np.empty(len(known), np.int32)
    for other in range(len(known)):
        visitor[other] = -1
    for i in range(len(keys)):
        for j in range(width):
            key = keys[i, j]
            sharing[j] = (
                first[key + 1] - first[key] - (own[i] >= 0) if key >= 0 and j != place else 0
            )
            surprise[j] = 1 - AGREEMENT + AGREEMENT * seen[j] / (sharing[j] + 1)
        for _ in range(RAREST):
            rarest, fewest = -1, MOST_SHARING + 1
            for j in range(width):
                if 0 < sharing[j] < fewest:
                    rarest, fewest = j, sharing[j]
            if rarest < 0:
                break
            sharing[rarest], key = 0, keys[i, rarest]
            for holder in range(first[key], first[key + 1]):
                other = holders[holder]
                if other == own[i] or visitor[other] == i or known[other, place] == GAP:
                    continue
                visitor[other], ratio = i, 1.0 / seen[place]
                for j in range(width):
                    if j != place and keys[i, j] != GAP and known[other, j] != GAP:
                        ratio *= surprise[j] if keys[i, j] == known[other, j] else 1 - AGREEMENT
                odds[i] += ratio
                totals[i, slots[other]] += ratio * amounts[other]
