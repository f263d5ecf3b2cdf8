"""A tree as people read it: in the table's own names, units and labels."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Branch:
    """The test that leads from a parent to one child."""

    column: Hashable
    relation: Literal["≤", ">", "="]
    value: str

    def __str__(self) -> str:
        return f"{self.column} {self.relation} {self.value}"


@dataclass(frozen=True)
class TreeNode:
    """One node of a `TreeView`. Nodes refer to each other by their places in its `nodes`.

    Parameters
    ----------
    parent : int or None
    children : tuple of int
    depth : int
    condition : str
        The test on the way from the parent, such as "weight ≤ 2930"; empty at the root.
    rows : int
    counts : tuple of int
        The rows in each class.
    label : str
        The commonest class. An empty leaf has its parent's.

    Examples
    --------
    >>> TreeNode(0, (), 1, "sky = rain", rows=2, counts=(2, 0), label="in").condition
    'sky = rain'
    """

    parent: int | None
    children: tuple[int, ...]
    depth: int
    condition: str
    rows: int
    counts: tuple[int, ...]
    label: str
    branch: Branch | None = field(default=None, repr=False)  # the condition, in parts
    start: int = field(default=0, repr=False)  # where its rows begin in the view's `positions`


@dataclass(frozen=True)
class TreeView:
    """A tree in the table's own names, units and labels, from `TreeImputer.tree`.

    Parameters
    ----------
    column : hashable
        The column that the tree predicts.
    classes : tuple of str
        Its labels or, for a numerical column, ranges.
    nodes : tuple of TreeNode
        The root first, numbered as in an explanation's path.

    Examples
    --------
    >>> import pandas as pd
    >>> from imputers import ESI
    >>> frame = pd.DataFrame({"age": [4, 6, 8, 40, 50, 60], "kind": [*"cccaaa"]})
    >>> tree = ESI().fit(frame).tree("kind")
    >>> tree.rule(tree.leaves[0]), tree.rows_in(tree.leaves[0]).tolist()
    ('age ≤ 8', [0, 1, 2])
    """

    column: Hashable
    classes: tuple[str, ...]
    nodes: tuple[TreeNode, ...]
    positions: NDArray[np.intp] = field(repr=False, compare=False)

    @property
    def leaves(self) -> tuple[int, ...]:
        """The nodes without children, from left to right."""
        leaves, waiting = [], [0]
        while waiting:
            node = waiting.pop()
            waiting += reversed(self.nodes[node].children)
            if not self.nodes[node].children:
                leaves.append(node)
        return tuple(leaves)

    def rule(self, node: int) -> str:
        """The conditions from the root down to a node, with one range for each column."""
        return merged_rule(self._branches(node))

    def tested(self, node: int) -> tuple[Hashable, ...]:
        """The columns in a node's rule."""
        return tuple(dict.fromkeys(branch.column for branch in self._branches(node)))

    def _branches(self, node: int) -> list[Branch]:
        branches, at = [], self.nodes[node]
        while at.parent is not None and at.branch is not None:
            branches.append(at.branch)
            at = self.nodes[at.parent]
        return branches[::-1]

    def rows_in(self, node: int) -> NDArray[np.intp]:
        """A node's rows, as positions in the table given to `fit`."""
        at = self.nodes[node]
        return np.sort(self.positions[at.start : at.start + at.rows])


def merged_rule(branches: list[Branch]) -> str:
    """The branches of a path as one rule. A later test of a column is the tighter one.

    >>> merged_rule([Branch("x", "≤", "9"), Branch("c", "=", "red"), Branch("x", ">", "2")])
    '2 < x ≤ 9 and c = red'
    """
    tests: dict[Hashable, dict[str, Branch]] = {}
    for branch in branches:
        tests.setdefault(branch.column, {})[branch.relation] = branch
    parts = [
        f"{found['>'].value} < {found['≤']}"
        if found.keys() == {">", "≤"}
        else " and ".join(map(str, found.values()))
        for found in tests.values()
    ]
    return " and ".join(parts) or "all rows"
