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
    parent: int | None
    children: tuple[int, ...]
    depth: int
    condition: str  # the edge from the parent, "weight ≤ 2930"; empty at the root
    rows: int
    counts: tuple[int, ...]  # rows in each class
    label: str  # the commonest class; an empty leaf has its parent's
    branch: Branch | None = field(default=None, repr=False)  # the condition, in parts
    start: int = field(default=0, repr=False)  # where its rows begin in the view's `positions`


@dataclass(frozen=True)
class TreeView:
    column: Hashable
    classes: tuple[str, ...]  # ranges, for a numerical column
    nodes: tuple[TreeNode, ...]  # the root first, numbered as in an explanation's path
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
        branches, at = [], self.nodes[node]
        while at.parent is not None and at.branch is not None:
            branches.append(at.branch)
            at = self.nodes[at.parent]
        return merged_rule(branches[::-1])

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
