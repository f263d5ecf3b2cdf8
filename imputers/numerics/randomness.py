"""Seeded choices that methods share."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imputers.table.encoding import Encoded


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
    """The positions of about `most` rows to learn from, with every column observed in some."""
    if len(table) <= most:
        return np.arange(len(table))
    order = np.random.default_rng(seed).permutation(len(table))
    known = ~table.unknown()[order]
    # A nearly empty column would otherwise come out empty.
    witnesses = [order[np.flatnonzero(column)[: most // 50 + 1]] for column in known.T]
    return np.unique(np.concatenate([order[:most], *witnesses]))
