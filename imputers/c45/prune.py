"""Cut a grown tree back by its pessimistic error, with subtree raising."""

import numpy as np

from imputers.c45.grow import (
    END,
    ERRORS,
    FIRST_CHILD,
    LEAF,
    N_CHILDREN,
    N_FIELDS,
    PARENT,
    SAME,
    START,
    TEST,
    Ints,
    Rows,
    send_down,
)
from imputers.numerics.kernels import kernel
from imputers.table.codecs import Floats

SLACK = 0.1 + SAME  # a simpler tree wins even with this many more estimated errors


@kernel
def prune(
    values: Floats,
    n_levels: Ints,
    lists: Rows,
    labels: Rows,
    n_classes: int,
    confidence: float,
    z: float,
    nodes: Ints,
    thresholds: Floats,
) -> None:
    """Collapse and prune in place. `lists` has one line, of all rows, which ends in tree order."""
    n_rows, n_nodes, widest = len(labels), len(nodes), 2
    # Rows sent down a sibling's branch are chained from the leaf at which they arrive.
    guests, next_guest = np.empty(n_nodes, np.intp), np.empty(n_rows, np.intp)
    for node in range(n_nodes - 1, -1, -1):
        guests[node], below = -1, 0
        widest = max(widest, nodes[node, N_CHILDREN])
        for child in range(nodes[node, N_CHILDREN]):
            below += nodes[nodes[node, FIRST_CHILD] + child, ERRORS]
        if below >= nodes[node, ERRORS]:
            nodes[node, TEST], nodes[node, N_CHILDREN] = LEAF, 0
        elif nodes[node, TEST] != LEAF:
            nodes[node, ERRORS] = below

    branches, spare = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32)
    counts, places = np.empty(n_classes, np.intp), np.empty(widest, np.intp)
    hosts, estimates = np.empty(n_rows, np.intp), np.empty(n_nodes)
    stack, height = np.empty(2 * n_nodes, np.intp), 1  # ~node: its children are done
    stack[0] = 0
    while height:
        height -= 1
        entering = stack[height] >= 0
        node = stack[height] if entering else ~stack[height]
        first, n_children = nodes[node, FIRST_CHILD], nodes[node, N_CHILDREN]
        if entering and n_children:
            send_down(values, n_levels, nodes, thresholds, node, lists, branches, spare, places)
            stack[height] = ~node
            for child in range(n_children):
                stack[height + 1 + child] = first + child
            height += 1 + n_children
            continue
        start, end = nodes[node, START], nodes[node, END]
        as_leaf = _estimate(
            lists[0, start:end], guests[node], next_guest, labels, counts, confidence, z
        )
        estimates[node] = as_leaf
        if n_children == 0:
            continue

        as_tree, largest = 0.0, first
        for child in range(first, first + n_children):
            as_tree += estimates[child]
            if (
                nodes[child, END] - nodes[child, START]
                >= nodes[largest, END] - nodes[largest, START]
            ):
                largest = child
        n_hosts = 0
        for place in range(start, end):
            if nodes[largest, START] <= place < nodes[largest, END]:
                continue
            row, host = lists[0, place], largest
            while nodes[host, TEST] != LEAF:
                column = nodes[host, TEST]
                value = values[column, row]
                branch = int(value) if n_levels[column] else int(value > thresholds[host])
                host = nodes[host, FIRST_CHILD] + branch
            if guests[host] < 0:
                hosts[n_hosts] = host
                n_hosts += 1
            next_guest[row], guests[host] = guests[host], row
        as_branch = estimates[largest]
        for place in range(n_hosts):
            host = hosts[place]
            rows = lists[0, nodes[host, START] : nodes[host, END]]
            as_branch += _estimate(rows, guests[host], next_guest, labels, counts, confidence, z)
            as_branch -= estimates[host]
            guests[host] = -1

        if as_leaf <= min(as_tree, as_branch) + SLACK:
            nodes[node, TEST], nodes[node, N_CHILDREN] = LEAF, 0
        elif as_branch <= as_tree + SLACK:
            for field in (TEST, FIRST_CHILD, N_CHILDREN):
                nodes[node, field] = nodes[largest, field]
            thresholds[node] = thresholds[largest]
            stack[height] = node
            height += 1
        else:
            estimates[node] = as_tree


@kernel
def _estimate(
    rows: Rows,
    guest: int,
    next_guest: Ints,
    labels: Rows,
    counts: Ints,
    confidence: float,
    z: float,
) -> float:
    """The pessimistic errors of one leaf with these rows and a chain of guests."""
    size, largest = len(rows), 0
    if size == 0 and guest < 0:
        return 0.0
    for label in range(len(counts)):
        counts[label] = 0
    for place in range(size):
        counts[labels[rows[place]]] += 1
    while guest >= 0:
        counts[labels[guest]] += 1
        size, guest = size + 1, next_guest[guest]
    for label in range(len(counts)):
        largest = max(largest, counts[label])
    if largest == size:
        return size * (1 - confidence ** (1 / size))
    # The largest class has a row, so the rate stays below one.
    rate, z2 = (size - largest + 0.5) / size, z * z / size
    return size * (rate + z2 / 2 + np.sqrt(z2 * (rate - rate * rate + z2 / 4))) / (1 + z2)


@kernel
def renumber(nodes: Ints, kept: Ints, origins: Ints) -> int:
    """Copy the nodes that are left into `kept`, level by level, and count them."""
    origins[0], kept[0, PARENT] = 0, -1
    node, n_kept = 0, 1
    while node < n_kept:
        origin = origins[node]
        for field in range(N_FIELDS):
            if field != PARENT:
                kept[node, field] = nodes[origin, field]
        kept[node, FIRST_CHILD] = n_kept
        for child in range(nodes[origin, N_CHILDREN]):
            origins[n_kept], kept[n_kept, PARENT] = nodes[origin, FIRST_CHILD] + child, node
            n_kept += 1
        node += 1
    return n_kept
