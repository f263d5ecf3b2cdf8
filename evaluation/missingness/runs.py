"""Gaps that follow one another within a group, in the order of time."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from imputers.table.cells import Cells, Mask
from imputers.table.codecs import Floats
from imputers.table.ordering import Ordering

Places = NDArray[np.intp]

# Gaps count as coming in runs only where chance is well ruled out.
RUNS_LEVEL = 0.001
LEAST_INFLATION = 1.3


class Reach(IntEnum):
    """Which ends of its group's series a run touches."""

    INSIDE = 0
    START = 1
    END = 2
    WHOLE = 3


@dataclass(frozen=True)
class GapRuns:
    """One column's runs of gaps.

    >>> runs = GapRuns.of(np.array([0, 1, 1, 1, 1, 0], dtype=bool), starts=np.array([0, 3, 6]))
    >>> runs.lengths.tolist(), [Reach(reach).name for reach in runs.reaches]
    ([2, 2], ['END', 'START'])
    """

    firsts: Places
    lengths: Places
    reaches: Places
    n_rows: int
    n_neighbours: int  # pairs of rows that follow one another in a group

    @classmethod
    def of(cls, gaps: Mask, starts: Places) -> Self:
        """`gaps` is in the rows' order; group `g` begins at `starts[g]`."""
        border = np.zeros(len(gaps) + 1, dtype=bool)
        border[starts] = True
        before, after = np.append(False, gaps), np.append(gaps, False)
        firsts = np.flatnonzero(after & (border | ~before))
        stops = np.flatnonzero(before & (border | ~after))
        reaches = Reach.START * border[firsts] + Reach.END * border[stops]
        return cls(firsts, stops - firsts, reaches, len(gaps), int(np.count_nonzero(~border)))

    @property
    def typical_length(self) -> float:
        """The length of the run that a gap lies in, on average."""
        return float((self.lengths**2).sum() / max(self.lengths.sum(), 1))

    def inflation(self, rate: float) -> float:
        """How many gaps tell as much as one would, if they were scattered at this `rate`."""
        gaps, pairs = int(self.lengths.sum()), self.n_neighbours
        inflation = self.typical_length * (1 - rate) / (1 + rate)
        if inflation < LEAST_INFLATION:
            return 1.0
        followed = gaps - np.count_nonzero(self.reaches & Reach.END)
        following = gaps - np.count_nonzero(self.reaches & Reach.START)
        # Rows in which the column doesn't apply are no chance of a gap.
        pairs = int(np.max([round(pairs * gaps / (rate * self.n_rows)), followed, following]))
        chance = hypergeom.sf(gaps - len(self.lengths) - 1, pairs, followed, following)
        if followed == following == pairs or chance >= RUNS_LEVEL:
            return 1.0
        return inflation


def run_inflation(cells: Cells, ordering: Ordering) -> Floats:
    """By column, how many gaps count as one: above 1 where they cluster in time or in groups."""
    inflation, order = np.ones(len(cells.names)), ordering.order
    if ordering.timed or ordering.grouped:
        gaps, known = cells.gaps[order], cells.known[order].sum(axis=0)
        for position in np.flatnonzero(gaps.any(axis=0)):
            absent = gaps[:, position]
            rate = absent.sum() / (absent.sum() + known[position])
            inflation[position] = GapRuns.of(absent, ordering.starts).inflation(rate)
    return inflation
