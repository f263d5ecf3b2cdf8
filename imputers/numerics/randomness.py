"""Seeded choices that methods share."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imputers.table.encoding import Encoded

RARE = 30  # rows of one label that a sample keeps, if the table has them


def row_seeds(table: Encoded, seed: int) -> NDArray[np.uint64]:
    """A seed for each row's draws, from its content, so that other rows don't change them.

    Identical rows are told apart by their order: they must not all draw the same values.
    """
    content = _content(table)
    copy = content.groupby(content).cumcount() + table.twins_before
    parts = pd.DataFrame({"content": content, "copy": copy, "seed": seed})
    return pd.util.hash_pandas_object(parts, index=False).to_numpy(np.uint64, True)


def twins_of_last(table: Encoded) -> int:
    """How many other rows are identical to the last."""
    content = _content(table)
    return int((content == content.iloc[-1]).sum()) - 1


def _content(table: Encoded) -> pd.Series:
    # Single precision drops the last bits, in which a change of units would show.
    cells = np.hstack([np.round(table.numbers, 4) + 0.0, table.codes], dtype=np.float32)
    return pd.util.hash_pandas_object(pd.DataFrame(cells).fillna(np.inf), index=False)


def sample_rows(table: Encoded, most: int, seed: int) -> NDArray[np.intp]:
    """The positions of `most` rows to learn from, and of more that hold what those would miss.

    That is the values of a nearly empty column, rare labels, and the few odd values of a nearly
    constant column. The last two add at most half as many rows again.
    """
    if len(table) <= most:
        return np.arange(len(table))
    order = np.random.default_rng(seed).permutation(len(table))
    kept, kinds = [order[:most]], []
    for index in range(table.n_columns):
        values, known = table.column(index), table.known(index)
        if np.count_nonzero(known[order[:most]]) <= most // 50:
            kept.append(order[known[order]][: most // 50 + 1])
        sampled = values[order[:most]][known[order[:most]]]
        if index >= table.n_numbers:
            seen = np.bincount(sampled, minlength=table.n_levels[index - table.n_numbers])
            kinds.append(_first_of_each(order, np.where(known & (seen < RARE)[values], values, -1)))
        elif len(sampled) and np.count_nonzero(sampled != (usual := np.median(sampled))) < RARE:
            kinds.append(_first_of_each(order, np.where(known & (values != usual), 0, -1)))
    if kinds:
        rows, turns = np.concatenate(kinds, axis=1)
        new = ~np.isin(rows, order[:most])
        # Every kind gets its first row before any gets its second.
        kept.append(rows[new][np.argsort(turns[new], kind="stable")][: most // 2])
    return np.unique(np.concatenate(kept))


def _first_of_each(order: NDArray[np.intp], kinds: NDArray[np.integer]) -> NDArray[np.intp]:
    """The first rows of each kind but -1, in this order, above their turns within their kind."""
    rows = order[kinds[order] >= 0]
    turns = pd.Series(rows).groupby(kinds[rows]).cumcount().to_numpy()
    return np.array([rows, turns])[:, turns < RARE]
