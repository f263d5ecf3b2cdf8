"""Grow a full tree by gain ratio. Columns are sorted once, and stay sorted within every node."""

import numpy as np
from numpy.typing import NDArray

from imputers.numerics.kernels import kernel
from imputers.table.codecs import Floats

Ints = NDArray[np.intp]
Rows = NDArray[np.uint32]  # unsigned, so that indexing needs no check for negative positions

# The columns of the table of nodes. A node's rows are a range; its children are consecutive.
TEST, FIRST_CHILD, N_CHILDREN, START, END, ERRORS, PARENT = range(7)
N_FIELDS = 7
LEAF = -1

SAME = 1e-6  # gains closer than this are equal
APART = 1e-5  # a cut needs values further apart than this
WORK_PER_CALL = 50_000_000  # cells visited before control returns, for progress and cancelling


@kernel
def grow(
    values: Floats,
    n_levels: Ints,
    ranked: Rows,
    tests: Ints,
    lists: Rows,
    labels: Rows,
    n_classes: int,
    min_leaf: int,
    xlogx: Floats,
    nodes: Ints,
    thresholds: Floats,
    node: int,
    n_nodes: int,
) -> tuple[int, int]:
    """Split nodes from `node` on, until none, no room or no time is left. Return both counters.

    `values` has a line for each column, and `ranked` that column's rows in order. `tests` are
    the columns to try. `lists` holds all rows, then a copy of `ranked` for each numerical test.
    """
    n_rows, widest, all_wide = len(labels), 2, True
    for column in tests:
        widest = max(widest, n_levels[column])
        all_wide = all_wide and n_levels[column] >= 0.3 * n_rows - SAME
    totals, left = np.empty(n_classes, np.intp), np.empty(n_classes, np.intp)
    table, sizes = np.empty(widest * n_classes, np.intp), np.empty(widest, np.intp)
    branches, spare = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32)
    gains, ratios, cuts = np.empty(len(tests)), np.empty(len(tests)), np.empty(len(tests))
    for cell in range(len(table)):
        table[cell] = 0
    work = 0
    while node < n_nodes and n_nodes + widest <= len(nodes) and work < WORK_PER_CALL:
        start, end = nodes[node, START], nodes[node, END]
        size, largest, spread = end - start, 0, 0.0
        work += size * len(tests)
        for label in range(n_classes):
            totals[label] = 0
        for place in range(start, end):
            totals[labels[lists[0, place]]] += 1
        for label in range(n_classes):
            largest = max(largest, totals[label])
            spread += xlogx[totals[label]]
        nodes[node, TEST], nodes[node, N_CHILDREN], nodes[node, ERRORS] = LEAF, 0, size - largest
        node += 1
        if size < 2 * min_leaf or largest == size:
            continue

        fewest = min_leaf if 0.1 * size / n_classes <= min_leaf else min(0.1 * size / n_classes, 25)
        line, counted, gain_sum = 0, 0, 0.0
        for test in range(len(tests)):
            column = tests[test]
            if n_levels[column] == 0:
                line += 1
                gain, split, cuts[test] = _best_cut(
                    values[column], lists[line, start:end], labels, totals, left, xlogx, fewest
                )
            else:
                rows, branch_sizes = lists[0, start:end], sizes[: n_levels[column]]
                gain, split = _by_category(
                    values[column], rows, labels, table, branch_sizes, xlogx, min_leaf
                )
                gain += (xlogx[size] - spread) / size
            gains[test], ratios[test] = gain, gain / split if split > 0 else 0.0
            if split > 0 and (all_wide or n_levels[column] < 0.3 * n_rows - SAME):
                counted += 1
                gain_sum += gain
        best, best_ratio = -1, 0.0
        for test in range(len(tests) if counted else 0):
            if gains[test] >= gain_sum / counted - 1e-3 and ratios[test] > best_ratio + SAME:
                best, best_ratio = test, ratios[test]
        if best < 0:
            continue

        parent, column = node - 1, tests[best]
        n_children = n_levels[column] if n_levels[column] else 2
        nodes[parent, TEST], nodes[parent, FIRST_CHILD] = column, n_nodes
        nodes[parent, N_CHILDREN] = n_children
        if n_levels[column] == 0:
            low, high = 0, n_rows  # the threshold is the largest value up to the cut
            while high - low > 1:
                middle = (low + high) // 2
                if values[column, ranked[column, middle]] <= cuts[best]:
                    low = middle
                else:
                    high = middle
            thresholds[parent] = values[column, ranked[column, low]]
        n_nodes += n_children
        send_down(values, n_levels, nodes, thresholds, parent, lists, branches, spare, sizes)
    return node, n_nodes


@kernel
def _best_cut(
    values: Floats, rows: Rows, labels: Rows, totals: Ints, left: Ints, xlogx: Floats, fewest: float
) -> tuple[float, float, float]:
    """The gain, split information and midpoint of a number's best cut; zeros if there is none."""
    size = len(rows)
    if values[rows[0]] + APART >= values[rows[size - 1]]:
        return 0.0, 0.0, 0.0
    for label in range(len(left)):
        left[label] = 0
    margin = int(np.ceil(fewest - SAME))
    moved, best, best_size, n_cuts = 0.0, 0.0, 0, 0
    following = values[rows[0]]
    for n_left in range(1, size - margin + 1):
        label = labels[rows[np.uintp(n_left - 1)]]
        here, there = np.uintp(left[label]), np.uintp(totals[label] - left[label] - 1)
        left[label] += 1
        one = np.uintp(1)
        moved += (xlogx[here + one] - xlogx[here]) - (xlogx[there + one] - xlogx[there])
        value, following = following, values[rows[np.uintp(n_left)]]
        valid = (value + APART < following) & (n_left >= margin)
        n_cuts += valid
        gain = moved + xlogx[size] - xlogx[np.uintp(n_left)] - xlogx[np.uintp(size - n_left)]
        if gain * valid > best + SAME * size:
            best, best_size = gain, n_left
    gain = (best - np.log2(float(max(n_cuts, 1)))) / size
    if gain <= SAME:
        return 0.0, 0.0, 0.0
    split = (xlogx[size] - xlogx[best_size] - xlogx[size - best_size]) / size
    return gain, split, (values[rows[best_size - 1]] + values[rows[best_size]]) / 2


@kernel
def _by_category(
    values: Floats, rows: Rows, labels: Rows, table: Ints, sizes: Ints, xlogx: Floats, min_leaf: int
) -> tuple[float, float]:
    """Minus the entropy left by a branch for each category, and the split information.

    The latter is zero if the test is not valid. `table` is all zeros, and is left so.
    """
    size, n_levels = len(rows), len(sizes)
    for level in range(n_levels):
        sizes[level] = 0
    for place in range(size):
        level = int(values[rows[place]])
        sizes[level] += 1
        table[labels[rows[place]] * n_levels + level] += 1
    within, between, large = 0.0, 0.0, 0
    for place in range(size):
        cell = labels[rows[place]] * n_levels + int(values[rows[place]])
        within += xlogx[table[cell]]
        table[cell] = 0
    for level in range(n_levels):
        between += xlogx[sizes[level]]
        large += sizes[level] >= min_leaf
    return (within - between) / size, (xlogx[size] - between) / size if large >= 2 else 0.0


@kernel
def send_down(
    values: Floats,
    n_levels: Ints,
    nodes: Ints,
    thresholds: Floats,
    node: int,
    lists: Rows,
    branches: Rows,
    spare: Rows,
    places: Ints,
) -> None:
    """Share a node's rows among its children, keeping each list's order."""
    column, first, n_children = nodes[node, TEST], nodes[node, FIRST_CHILD], nodes[node, N_CHILDREN]
    start, end = np.uintp(nodes[node, START]), np.uintp(nodes[node, END])
    categorical, limit = n_levels[column] > 0, thresholds[node]
    for child in range(n_children):
        places[child] = 0
    for place in range(start, end):
        value = values[column, lists[0, place]]
        branch = int(value) if categorical else int(value > limit)
        branches[lists[0, place]] = branch
        places[branch] += 1
    edge = nodes[node, START]
    for child in range(n_children):
        nodes[first + child, START] = edge
        edge += places[child]
        nodes[first + child, END] = edge
    for line in range(len(lists)):
        if n_children == 2:
            # Both cursors stay in registers, which makes the common case several times faster.
            low, high = start, np.uintp(nodes[first, END])
            for place in range(start, end):
                row = lists[line, place]
                right = np.uintp(branches[row])
                spare[high if right else low] = row
                high += right
                low += np.uintp(1) - right
        else:
            for child in range(n_children):
                places[child] = nodes[first + child, START]
            for place in range(start, end):
                row = lists[line, place]
                spare[places[branches[row]]] = row
                places[branches[row]] += 1
        for place in range(start, end):
            lists[line, place] = spare[place]
