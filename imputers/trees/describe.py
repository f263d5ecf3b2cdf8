"""Put a tree of scaled numbers and codes into the table's own units and labels."""

from math import ceil

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imputers.c45.grow import APART, PARENT, START, TEST
from imputers.c45.tree import Tree
from imputers.explaining.phrases import spell, useful_decimals
from imputers.explaining.tree_view import Branch, TreeNode, TreeView
from imputers.table.codecs import CategoryColumn, Floats, NumberColumn
from imputers.table.encoding import Encoding
from imputers.trees.segmenter import Segmenter

NOISE = 1e-8  # more than the grid moves a scaled number


def view_of(
    segmenter: Segmenter, index: int, encoding: Encoding, positions: NDArray[np.intp]
) -> TreeView:
    tree, column = segmenter.trees[index], encoding.columns[index]
    labels, n_classes = segmenter.classes(index)
    if isinstance(column, CategoryColumn):
        classes = tuple(map(str, column.labels))
    else:
        # A first guess may lie between two ranges of known values, and then widens one.
        values = pd.Series(column.to_units(segmenter.rows.numbers[:, index]))
        ends = values.groupby(labels).agg(["min", "max"]).to_numpy()
        classes = tuple(_range(column, low, high) for low, high in ends)
    nodes: list[TreeNode] = []
    branches: list[Branch | None] = [None]
    for node in range(len(tree)):
        parent, branch = int(tree.nodes[node, PARENT]), branches[node]
        counts = np.bincount(labels[tree.rows(node)], minlength=n_classes)
        branches += branches_of(tree, node, encoding, segmenter.rows.numbers)
        nodes.append(
            TreeNode(
                parent=parent if node else None,
                children=tuple(tree.children(node)),
                depth=nodes[parent].depth + 1 if node else 0,
                condition=str(branch or ""),
                rows=len(tree.rows(node)),
                counts=tuple(counts.tolist()),
                label=classes[counts.argmax()] if counts.any() else nodes[parent].label,
                branch=branch,
                start=int(tree.nodes[node, START]),
            )
        )
    return TreeView(column.name, classes, tuple(nodes), positions[tree.order])


def branches_of(tree: Tree, node: int, encoding: Encoding, numbers: Floats) -> list[Branch]:
    """The tests that lead to a node's children. `numbers` are the training rows'."""
    if not tree.children(node):
        return []
    index = tree.nodes[node, TEST]
    column = encoding.columns[index]
    if isinstance(column, CategoryColumn):
        return [Branch(column.name, "=", str(label)) for label in column.labels]
    limit = _threshold(column, tree.thresholds[node], numbers[:, index])
    return [Branch(column.name, "≤", limit), Branch(column.name, ">", limit)]


def as_tested(column: NumberColumn, own: pd.Series, scaled: Floats) -> pd.Series:
    """A column as its thresholds speak of it: with first guesses, and angles on one line."""
    given, tested = column.read(own), column.to_units(scaled)
    tested = tested.round(max(useful_decimals(column) + 5, column.decimals or 0))
    same = np.abs(given - tested) <= APART * column.unit_at(tested)
    return pd.Series(np.where(same, given, tested + 0.0), own.index)


def _threshold(column: NumberColumn, threshold: float, training: Floats) -> str:
    """In the column's decimals or, if it has no end of them, in as few as move no training row."""
    low, above = column.to_units([threshold - NOISE, training[training > threshold].min() - NOISE])
    fewest = useful_decimals(column) if column.decimals is None else column.decimals
    for decimals in range(fewest, fewest + 10):
        limit = ceil(low * 10**decimals) / 10**decimals
        if limit < above:
            break
    return np.format_float_positional(limit + 0.0, trim="-")


def _range(column: NumberColumn, low: float, high: float) -> str:
    ends = [spell(column, low, exact=True), spell(column, high, exact=True)]
    return " to ".join(dict.fromkeys(ends))
