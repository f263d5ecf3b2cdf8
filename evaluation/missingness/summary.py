"""Where the gaps are, in exact counts whose size doesn't grow with the number of rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imputers import progress
from imputers.explaining.wording import count, listed, percent, quoted

Counts = NDArray[np.int64]

MAP_CELLS = 20_000
FEWEST_BANDS, MOST_BANDS = 40, 200
MOST_COMBINATIONS = 8
MOST_ROW_BINS = 20
WORDS_AT_ONCE = 512  # few enough for the processor's cache, and for 16-bit counts


@dataclass(frozen=True)
class Missingness:
    """A gap is any empty cell: the table's own, or one that was hidden on purpose."""

    names: tuple[str, ...]
    band_edges: Counts  # band b holds the rows from edge b up to edge b + 1
    own: Counts  # columns × bands: the table's own gaps
    hidden: Counts  # columns × bands: cells hidden on purpose
    row_edges: Counts  # bin b holds the rows with from edge b up to edge b + 1 gaps
    rows_by_gaps: Counts  # rows in each bin
    rows_by_column: Counts  # columns × bins: the same, among the rows that lack the column
    combinations: NDArray[np.bool_]  # the commonest sets of missing columns, one a row
    combination_rows: Counts
    n_combinations: int
    together: Counts  # columns × columns: rows that lack both

    @property
    def n_rows(self) -> int:
        return int(self.band_edges[-1])

    @property
    def gaps(self) -> Counts:
        return self.together.diagonal()

    @property
    def complete_rows(self) -> int:
        return int(self.rows_by_gaps[0])

    @property
    def columns(self) -> pd.DataFrame:
        """Each column's gaps, how many of them were hidden on purpose, and their share."""
        counts = {"gaps": self.gaps, "hidden": self.hidden.sum(axis=1)}
        table = pd.DataFrame(counts, index=pd.Index(self.names, name="column"))
        return table.assign(share=self.gaps / max(self.n_rows, 1))

    @property
    def sentence(self) -> str:
        total, hidden = int(self.gaps.sum()), int(self.hidden.sum())
        if not total:
            return "No cell is missing."
        cells, most = self.n_rows * len(self.names), self.gaps.max()
        emptiest = [quoted(self.names[index]) for index in np.flatnonzero(self.gaps == most)]
        return (
            f"{total:,} of {cells:,} cells {'is' if total == 1 else 'are'} missing "
            f"({percent(total / cells)}{f'; {hidden:,} hidden on purpose' if hidden else ''}), "
            f"in {count(int((self.gaps > 0).sum()), 'column')} and "
            f"{percent(1 - self.complete_rows / self.n_rows)} of the rows. "
            f"Emptiest: {listed(emptiest, most=2)} ({percent(most / self.n_rows)})."
        )


def summarise(frame: pd.DataFrame, hidden: pd.DataFrame | None = None) -> Missingness:
    """Count the gaps of `frame`. `hidden` is True at the cells that were hidden on purpose.

    >>> summarise(pd.DataFrame({"a": [1, None, None, 4], "b": [1, 2, None, 4]})).sentence
    '3 of 8 cells are missing (38%), in 2 columns and 50% of the rows. Emptiest: “a” (50%).'
    """
    n_rows, n_columns = frame.shape
    n_bands = min(n_rows, np.clip(MAP_CELLS // max(n_columns, 1), FEWEST_BANDS, MOST_BANDS))
    edges = np.arange(n_bands + 1) * n_rows // max(n_bands, 1)
    # One bit a cell, padded to whole words: 60 MB for 500 columns of a million rows.
    bits = np.zeros((n_columns, -(-n_rows // 64) * 8), dtype=np.uint8)
    in_bands = np.zeros((2, n_columns, n_bands), dtype=np.int64)
    per_row, pattern = np.zeros(n_rows, dtype=np.int64), np.zeros(n_rows, dtype=np.uint64)
    # The sum of its missing columns' random keys names a row's pattern.
    keys = np.random.default_rng(0).integers(2**64, size=n_columns, dtype=np.uint64)
    for index in progress.each(range(n_columns), "Counting gaps"):
        missing = frame.iloc[:, index].isna().to_numpy()
        if hidden is not None:
            on_purpose = hidden.iloc[:, index].to_numpy(dtype=bool)
            in_bands[1, index] = np.diff(np.searchsorted(np.flatnonzero(on_purpose), edges))
            missing = missing | on_purpose
        rows = np.flatnonzero(missing)
        in_bands[0, index] = np.diff(np.searchsorted(rows, edges))
        per_row[rows] += 1
        pattern[rows] += keys[index]
        bits[index, : -(-n_rows // 8)] = np.packbits(missing)

    row_edges = _row_edges(int(per_row.max(initial=0)))
    row_bin, n_bins = np.searchsorted(row_edges, per_row, side="right") - 1, len(row_edges) - 1
    by_column = [
        np.bincount(row_bin[np.unpackbits(column, count=n_rows).view(bool)], minlength=n_bins)
        for column in bits
    ]
    incomplete = np.flatnonzero(per_row)
    _, first, sizes = np.unique(pattern[incomplete], return_index=True, return_counts=True)
    commonest = np.lexsort((first, -sizes))[:MOST_COMBINATIONS]
    examples = incomplete[first[commonest]]
    return Missingness(
        names=tuple(map(str, frame.columns)),
        band_edges=edges,
        own=in_bands[0] - in_bands[1],
        hidden=in_bands[1],
        row_edges=row_edges,
        rows_by_gaps=np.bincount(row_bin, minlength=n_bins),
        rows_by_column=np.array(by_column, dtype=np.int64).reshape(n_columns, n_bins),
        combinations=(bits[:, examples // 8] >> (7 - examples % 8) & 1).T.astype(bool),
        combination_rows=sizes[commonest],
        n_combinations=len(sizes),
        together=_together(bits.view(np.uint64)),
    )


def _row_edges(most_gaps: int) -> Counts:
    """Complete rows keep a bin to themselves."""
    step = max(1, -(-most_gaps // MOST_ROW_BINS))
    return np.array([0, *range(1, most_gaps + step + 1, step)])


def _together(words: NDArray[np.uint64]) -> Counts:
    counts = np.zeros((len(words), len(words)), dtype=np.int64)
    gappy = np.flatnonzero(words.any(axis=1))
    among = np.zeros((len(gappy), len(gappy)), dtype=np.int64)
    for start in progress.each(range(0, words.shape[1], WORDS_AT_ONCE)):
        block = words[gappy, start : start + WORDS_AT_ONCE]
        for place, column in enumerate(block):
            among[place, place:] += np.bitwise_count(column & block[place:]).sum(1, dtype=np.uint16)
    counts[np.ix_(gappy, gappy)] = np.maximum(among, among.T)
    return counts
