"""Whether columns are more closely related inside a tree's leaves than in the whole table."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from imputers.explaining.tree_view import TreeView

MOST_ROWS = 20_000


def large_nodes(tree: TreeView, fewest: int) -> list[int]:
    """The segments of a tree, largest first: each leaf, or its nearest large enough ancestor."""
    found = set()
    for node in tree.leaves:
        while tree.nodes[node].rows < fewest and (parent := tree.nodes[node].parent) is not None:
            node = parent
        found.add(node)
    return sorted(found, key=lambda node: (bool(tree.nodes[node].children), -tree.nodes[node].rows))


def correlations(
    frame: pd.DataFrame, columns: Sequence[Hashable], rows: Any = None
) -> pd.DataFrame:
    """Between numerical columns, over the rows that have both. Long tables are thinned."""
    part = frame[list(columns)] if rows is None else frame[list(columns)].iloc[rows]
    part = part.iloc[:: len(part) // MOST_ROWS + 1].astype(float)
    return part.where(np.isfinite(part)).corr(min_periods=3)


def strength(matrix: pd.DataFrame) -> float:
    """The average size of the correlations between different columns.

    >>> strength(pd.DataFrame([[1, -0.5], [-0.5, 1]]))
    0.5
    """
    pairs = matrix.abs().to_numpy()[np.triu_indices(len(matrix), 1)]
    return float(pd.Series(pairs, dtype=float).mean())


def comparison(inside: pd.DataFrame, whole: pd.DataFrame) -> str:
    there, overall = strength(inside), strength(whole.where(inside.notna()))
    if np.isnan(there):
        return "The columns don't vary enough in this segment to be correlated."
    sizes = f"Correlations average {there:.2f} in size here, and {overall:.2f} in the whole table"
    if there > overall:
        return f"{sizes}: stronger inside, as the paper argues."
    return f"{sizes}: no stronger inside, although the paper argues that they generally are."
