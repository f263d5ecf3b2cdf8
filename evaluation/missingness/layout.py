"""How the gaps lie in time and in groups, in counts whose size doesn't grow with the rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evaluation.missingness.runs import GapRuns, Reach
from imputers.explaining.wording import count, percent
from imputers.table.cells import Cells
from imputers.table.ordering import Ordering

MOST_BANDS, MOST_GROUPS, MOST_COLUMNS = 100, 30, 30


@dataclass(frozen=True)
class GapLayout:
    """The gaps of the emptiest columns by group and band of time, and all columns' runs."""

    columns: tuple[str, ...]
    groups: tuple[str, ...]  # the emptiest, first; none if the table has no groups
    n_groups: int
    times: pd.Index | None  # at which each band begins
    gaps: NDArray[np.int64]  # columns × groups × bands
    cells: NDArray[np.int64]  # the same for the cells that are known or gaps
    runs: pd.DataFrame  # column, reach, length, and the number of such runs

    @classmethod
    def of(cls, cells: Cells, ordering: Ordering) -> Self | None:
        """None if no gap has a place in time or in a group."""
        order, all_gaps = ordering.order, cells.gaps
        if not (ordering.timed or ordering.grouped) or not all_gaps[order].any():
            return None
        by_column, groups = all_gaps.sum(axis=0), ordering.groups[order]
        gappy = np.flatnonzero(by_column)
        shown = np.sort(gappy[np.argsort(-by_column[gappy], kind="stable")[:MOST_COLUMNS]])
        sizes = np.diff(ordering.starts)
        emptiness = np.bincount(groups, all_gaps.sum(axis=1)[order], len(sizes)) / sizes.clip(1)
        emptiest = np.argsort(-emptiness, kind="stable")[:MOST_GROUPS]
        lines = np.full(len(sizes), len(emptiest))  # the other groups share a line that is cut off
        lines[emptiest] = np.arange(len(emptiest))
        edges = _band_edges(ordering.times[order])
        bands = np.searchsorted(edges, ordering.times[order], side="right") - 1
        squares, shape = lines[groups] * len(edges) + bands, (len(emptiest) + 1, len(edges))

        def counted(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
            sums = [np.bincount(squares[flags[order, at]], None, np.prod(shape)) for at in shown]
            return np.reshape(sums, (len(shown), *shape))[:, :-1]

        runs = {at: GapRuns.of(all_gaps[order, at], ordering.starts) for at in gappy}
        listed = pd.concat(
            pd.DataFrame({"column": str(cells.names[at]), "reach": r.reaches, "length": r.lengths})
            for at, r in runs.items()
        )
        times = pd.to_datetime(edges.round(), unit="s") if ordering.dated else pd.Index(edges)
        return cls(
            columns=tuple(str(cells.names[at]) for at in shown),
            groups=tuple(map(str, ordering.labels[emptiest])) if ordering.grouped else (),
            n_groups=len(sizes),
            times=times if ordering.timed else None,
            gaps=counted(all_gaps),
            cells=counted(~cells.left),
            runs=listed.value_counts(sort=False).rename("runs").reset_index(),
        )

    @property
    def sentence(self) -> str:
        runs = self.runs.assign(gaps=self.runs["length"] * self.runs["runs"]).sort_values("length")
        total, longest = runs["gaps"].sum(), int(runs["length"].max())
        whole = runs["gaps"][runs["reach"] == Reach.WHOLE].sum() / total
        lacking = f"{percent(whole)} of the gaps lie in groups that lack a column altogether."
        if self.times is None:
            return lacking if whole else "No group lacks a column altogether."
        if longest == 1 and not whole:
            return "No two gaps of a column follow one another in time."
        middle = int(
            runs["length"].iloc[np.searchsorted(runs["gaps"].cumsum(), total / 2, "right")]
        )
        ends = runs["gaps"][runs["reach"].isin([Reach.START, Reach.END])].sum() / total
        sentences = [
            f"The longest run of gaps is {count(longest, 'row')} long.",
            f"At least half of the gaps lie in runs of {middle:,} or more."
            * (1 < middle < longest),
            f"{percent(ends)} of the gaps lie at an end of their series." * bool(ends >= 0.01),
            lacking * bool(whole >= 0.01),
        ]
        return " ".join(filter(None, sentences))


def _band_edges(times: NDArray[np.float64]) -> NDArray[np.float64]:
    distinct = np.unique(times)
    if len(distinct) <= MOST_BANDS:
        return distinct
    return np.linspace(distinct[0], distinct[-1], MOST_BANDS, endpoint=False)
