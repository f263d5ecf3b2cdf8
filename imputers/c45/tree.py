"""A finished tree, how to get one, and where rows end up in it."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imputers import progress
from imputers.c45.grow import (
    END,
    FIRST_CHILD,
    LEAF,
    N_CHILDREN,
    N_FIELDS,
    PARENT,
    START,
    TEST,
    Ints,
    Rows,
    grow,
)
from imputers.c45.prune import prune, renumber
from imputers.numerics.kernels import kernel
from imputers.table.codecs import Floats


@dataclass(frozen=True)
class Segments:
    """For each of some rows, the nodes whose training rows stand for it."""

    offsets: Ints  # row i has nodes[offsets[i] : offsets[i + 1]]
    nodes: Ints

    def reached(self, n_nodes: int) -> NDArray[np.bool_]:
        return np.bincount(self.nodes, minlength=n_nodes) > 0


@dataclass(frozen=True)
class Tree:
    nodes: Ints  # a line for each node, level by level; `grow` names the fields
    thresholds: Floats
    n_levels: Ints  # each column's categories; 0 for a number
    order: Rows  # the training rows, each node's side by side

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def sizes(self) -> Ints:
        return self.nodes[:, END] - self.nodes[:, START]

    def rows(self, node: int) -> Rows:
        return self.order[self.nodes[node, START] : self.nodes[node, END]]

    def children(self, node: int) -> range:
        first = self.nodes[node, FIRST_CHILD]
        return range(first, first + self.nodes[node, N_CHILDREN])

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to this one."""
        path = [int(node)]
        while path[-1]:
            path.append(int(self.nodes[path[-1], PARENT]))
        return path[::-1]

    def segments(self, values: Floats, min_rows: int) -> Segments:
        """The leaves that each row can reach, where NaN takes every branch.

        If together they hold fewer than `min_rows` rows, their nearest ancestor that does.
        """
        offsets, room = np.zeros(len(values) + 1, np.intp), 64 * len(values)
        while True:
            found = np.empty(room + len(self), np.intp)
            _route(self.nodes, self.thresholds, self.n_levels, values, min_rows, offsets, found)
            if offsets[-1] <= room:
                return Segments(offsets, found[: offsets[-1]])
            room = offsets[-1]

    def votes(self, segments: Segments, labels: ArrayLike, n_classes: int) -> Floats:
        """For each row, the classes' shares among the training rows of its segments."""
        ordered = np.asarray(labels, np.intp)[self.order]
        counts = np.zeros((len(segments.offsets) - 1, n_classes))
        used = segments.reached(len(self))
        slots = (np.cumsum(used) - 1)[segments.nodes]
        _count(self.nodes[used], ordered, segments.offsets, slots, counts)
        return counts / counts.sum(axis=1, keepdims=True)


class Grower:
    """Complete rows, sorted once for any number of trees. Categories are given as codes."""

    def __init__(self, values: Floats, n_levels: ArrayLike) -> None:
        self.values = np.array(values.T, dtype=np.float64, order="C")
        self.n_levels = np.array(n_levels, dtype=np.intp)
        self.ranked = np.argsort(self.values, axis=1, kind="stable").astype(np.uint32)
        counts = np.arange(len(values) + 1.0)
        self.xlogx: Floats = counts * np.log2(np.maximum(counts, 1))

    def tree(
        self,
        tests: Ints,
        labels: ArrayLike,
        n_classes: int,
        min_leaf: int,
        confidence: float = 0.25,
    ) -> Tree:
        """The pruned tree for `labels` over the columns `tests`, of which the first wins a tie."""
        classes = np.array(labels, dtype=np.uint32)
        everyone = np.arange(len(classes), dtype=np.uint32)
        lists = np.vstack([everyone, self.ranked[tests[self.n_levels[tests] == 0]]])
        table = (self.values, self.n_levels, self.ranked, tests, lists, classes, n_classes)
        nodes, thresholds = np.zeros((1, N_FIELDS), np.intp), np.zeros(1)
        nodes[0, END] = len(classes)
        done, n_nodes = 0, 1
        while done < n_nodes:
            progress.report(0.0)
            room = n_nodes + len(classes) + self.n_levels.max(initial=2)
            nodes = np.vstack([nodes[:n_nodes], np.zeros((room, N_FIELDS), np.intp)])
            thresholds = np.append(thresholds[:n_nodes], np.zeros(room))
            done, n_nodes = grow(
                *table, int(min_leaf), self.xlogx, nodes, thresholds, done, n_nodes
            )
        nodes, order = nodes[:n_nodes], lists[:1].copy()
        z = NormalDist().inv_cdf(1 - confidence)
        prune(
            self.values, self.n_levels, order, classes, n_classes, confidence, z, nodes, thresholds
        )
        kept, origins = np.empty_like(nodes), np.empty(n_nodes, np.intp)
        n_kept = renumber(nodes, kept, origins)
        return Tree(kept[:n_kept].copy(), thresholds[origins[:n_kept]], self.n_levels, order[0])


@kernel
def _route(
    nodes: Ints,
    thresholds: Floats,
    n_levels: Ints,
    values: Floats,
    min_rows: int,
    offsets: Ints,
    found: Ints,
) -> None:
    """Write each row's segments to `found`. Once that is full, only count them in `offsets`."""
    stack = np.empty(len(nodes), np.intp)
    for row in range(len(values)):
        base = min(offsets[row], len(found) - len(nodes))
        stack[0], height, count, total, fork = 0, 1, 0, 0, -1
        while height:
            height -= 1
            node = stack[height]
            column = nodes[node, TEST]
            while column != LEAF and not np.isnan(values[row, column]):
                value = values[row, column]
                branch = int(value) if n_levels[column] else int(value > thresholds[node])
                node = nodes[node, FIRST_CHILD] + branch
                column = nodes[node, TEST]
            fork = node if fork < 0 else fork
            for child in range(nodes[node, N_CHILDREN] - 1, -1, -1):
                stack[height] = nodes[node, FIRST_CHILD] + child
                height += 1
            size = nodes[node, END] - nodes[node, START]
            if column == LEAF and (size > 0 or min_rows == 0):
                found[base + count] = node
                count, total = count + 1, total + size
        if total < min_rows:
            while fork > 0 and nodes[fork, END] - nodes[fork, START] < min_rows:
                fork = nodes[fork, PARENT]
            found[base], count = fork, 1
        offsets[row + 1] = offsets[row] + count


@kernel
def _count(nodes: Ints, labels: Ints, offsets: Ints, slots: Ints, counts: Floats) -> None:
    n_classes = counts.shape[1]
    in_node = np.empty((len(nodes), n_classes))
    for node in range(len(nodes)):
        for label in range(n_classes):
            in_node[node, label] = 0.0
        for place in range(nodes[node, START], nodes[node, END]):
            in_node[node, labels[place]] += 1.0
    for row in range(len(counts)):
        for place in range(offsets[row], offsets[row + 1]):
            for label in range(n_classes):
                counts[row, label] += in_node[slots[place], label]
