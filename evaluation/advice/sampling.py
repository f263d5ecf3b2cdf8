"""The rows on which methods are tried: random ones, or else whole groups and stretches."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from imputers.table.ordering import Ordering, Rows

FEWEST_ROWS, MOST_ROWS = 600, 10_000
ROWS_OF_GROUP, ROWS_OF_SERIES = 60, 300  # below these, a group is never cut
ROWS_PER_RUN = 8  # a stretch is this many times as long as the runs that are tested in it
MOST_STRETCHES = 4
ENOUGH_GROUPS = 20  # for groups to be the units of a test
SHORTEST_BLOCK = 8


def rows_for(n_columns: int, cells: int) -> int:
    return int(np.clip(cells // max(n_columns, 1), FEWEST_ROWS, MOST_ROWS))


@dataclass(frozen=True)
class RowSample:
    """Positions in the table. Any number of them, taken from the first, is a fair sample too."""

    rows: Rows  # by group, in a random order of groups, then by time; last, those with neither
    groups: Rows  # where each group begins among `rows`, and the last ends
    series: Rows  # the same for the unbroken stretches
    units: Rows  # rows with one number here are not independent of each other

    @classmethod
    def of(
        cls, ordering: Ordering, most: int, rng: np.random.Generator, run_length: float = 1
    ) -> Self:
        """At most about `most` rows, in stretches that can hold gaps of `run_length`."""
        n_rows = len(ordering.times)
        placed = ordering.order if ordering.timed or ordering.grouped else np.empty(0, np.intp)
        loose = rng.permutation(np.delete(np.arange(n_rows), placed))
        loose = loose[: most * len(loose) // n_rows]
        if not len(placed):
            nothing = np.zeros(1, np.intp)
            return cls(loose, nothing, nothing, np.arange(len(loose)))
        stretch = max(ROWS_OF_SERIES, int(ROWS_PER_RUN * run_length))
        most = max(most - len(loose), 1)
        rows = _whole_groups(ordering, most, stretch if ordering.timed else ROWS_OF_GROUP, rng)
        parts = np.zeros(len(rows), np.intp)
        if len(rows) > most:
            n_groups = len(np.unique(ordering.groups[rows]))
            times = ordering.times[rows] if ordering.timed else rng.random(len(rows))
            n_parts = int(np.clip(most // (n_groups * stretch), 1, MOST_STRETCHES))
            parts = _windows(times, most, n_parts if ordering.timed else 1, rng)
            rows, parts = rows[parts >= 0], parts[parts >= 0]
        new_group = np.diff(ordering.groups[rows], prepend=-1, append=-1) != 0
        groups = np.flatnonzero(new_group)
        series = np.flatnonzero(new_group | (np.diff(parts, prepend=-1, append=-1) != 0))
        units = np.arange(len(rows) + len(loose))
        if len(groups) > ENOUGH_GROUPS:
            units[: len(rows)] = np.repeat(groups[:-1], np.diff(groups))
        elif ordering.timed:
            longest = max(len(rows) // ENOUGH_GROUPS, 1)
            block = min(max(int(2 * run_length), SHORTEST_BLOCK), longest)
            units[: len(rows)] -= units[: len(rows)] % block
        return cls(np.append(rows, loose), groups, series, units)


def _whole_groups(ordering: Ordering, most: int, longest: int, rng: np.random.Generator) -> Rows:
    """The rows of as many random groups as fit, if those above `longest` are cut down later."""
    shuffled = rng.permutation(len(ordering.labels))
    sizes = np.diff(ordering.starts)[shuffled]
    shuffled, sizes = shuffled[sizes > 0], sizes[sizes > 0]
    chosen = shuffled[: max(np.count_nonzero(np.minimum(sizes, longest).cumsum() <= most), 1)]
    return np.concatenate([ordering.order[slice(*ordering.starts[g : g + 2])] for g in chosen])


def _windows(times: np.ndarray, most: int, n_windows: int, rng: np.random.Generator) -> Rows:
    """Each row's window of time, or -1. All groups share the windows, which are spread out."""
    rank = np.argsort(np.argsort(times, kind="stable"))
    span, width = len(times) // n_windows, most // n_windows
    window = np.minimum(rank // span, n_windows - 1)
    offset = rank - window * span - rng.integers(span - width + 1, size=n_windows)[window]
    return np.where((offset >= 0) & (offset < width), window, -1)
