"""A tree drawn and listed, DMI's beside EDI's, and the correlations inside a leaf."""

import pandas as pd
import streamlit as st

from evaluation.scoring import segments
from imputelab.charts import fills, trees
from imputelab.dashboard.state.filling import method_named, trial_of
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, say
from imputers import TreeImputer, TreeView
from imputers.explaining.wording import count, shorten

MOST_CORRELATED = 8
MOST_SEGMENTS = 200


def drawing(space: Workspace, tree: TreeView) -> None:
    ordered = tree.column in space.table.named("numerical")
    # A node's number means something in one tree only.
    root_key = f"root.{tree.column}.{len(tree.nodes)}"
    root = space.choice(root_key, 0, range(len(tree.nodes)))
    node = tree.nodes[root]

    def open_branch(clicked: int) -> None:
        if tree.nodes[clicked].children:
            space.choices[root_key] = clicked

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        with st.container(gap="xxsmall"):
            leaves = count(len(trees.leaves_below(tree, root)), "leaf", "leaves")
            whole = f"The tree for {tree.column}" if root == 0 else f"The branch {tree.rule(root)}"
            finding(f"{whole} divides {count(node.rows, 'row')} into {leaves}.")
            note("Hover over a node for its rule and classes. Click a circle to open its branch.")
        levels = range(1, trees.MOST_DEPTH + 1)
        depth = controls.slide(
            space, "depth", "Levels shown", levels, trees.comfortable_depth(tree, root), width=170
        )
        for label, goal in (("Up", node.parent), ("To the root", 0)):
            go = controls.setter(space, **{root_key: goal})
            st.button(label, on_click=go, disabled=root == 0)
    figure = trees.branching_tree(tree, root, depth, ordered)
    display.clickable_chart(figure, f"tree_{root}", open_branch)
    if ordered:
        note(f"To grow this tree, {tree.column} was cut into {count(len(tree.classes), 'range')}.")


def rules(tree: TreeView) -> None:
    leaves = [(leaf, tree.nodes[leaf]) for leaf in tree.leaves]
    finding(f"Each of the {count(len(leaves), 'leaf', 'leaves')} is a rule.")
    listing = pd.DataFrame(
        [(n.label, n.rows, max(n.counts, default=0), tree.rule(leaf)) for leaf, n in leaves],
        columns=["Commonest class", "Rows", "In that class", "Rule"],
    )
    display.table(listing, "rules", height=380)


def one_layer_or_two(space: Workspace, column: str) -> None:
    trials = [trial_of(space, method_named(space, name), f"tree_{name}") for name in ("dmi", "edi")]
    if not all(trials):
        return
    imputers = [t.imputer for t in trials if t and isinstance(t.imputer, TreeImputer)]
    views = [i.tree(column) if column in i.tree_columns() else None for i in imputers]
    gappy = space.gaps.table[space.table.usable].isna().any(axis=1)
    usable = len(gappy) - int(gappy.sum()), len(gappy)
    errors = [t.scores["skill"] for t in trials if t and t.scores]
    finding(
        f"DMI can use only the {count(usable[0], 'complete row')}. EDI fills the gaps roughly "
        f"first, and can use all {usable[1]:,}."
    )
    if errors:
        say(
            f"On these gaps DMI removes {errors[0]:.0%} of the mean's squared error, and EDI "
            f"{errors[1]:.0%}. The Compare page tells whether such a difference is real."
        )
    ordered = column in space.table.named("numerical")
    for side, imputer, tree in zip(st.columns(2, border=True), imputers, views, strict=True):
        with side.container(gap="xxsmall"):
            card = imputer.card
            note(card.title)
            if tree is None:
                finding(f"{card.label} has too few rows to grow a tree.")
                continue
            leaves = count(len(tree.leaves), "leaf", "leaves")
            finding(f"{card.label}: {leaves}, from {count(tree.nodes[0].rows, 'row')}")
            depth = 3 if trees.comfortable_depth(tree) >= 3 else 2
            display.chart(trees.outline_tree(tree, depth, ordered), f"outline_{card.label}")


def inside_a_leaf(space: Workspace, imputer: TreeImputer, tree: TreeView) -> None:
    numbers = space.table.named("numerical")
    if len(numbers) < 2:
        say("Correlations need two numerical columns.")
        return
    nodes = segments.large_nodes(tree, imputer.min_segment)[:MOST_SEGMENTS]

    def name(node: int) -> str:
        kind = "Branch" if tree.nodes[node].children else "Leaf"
        return f"{kind} of {count(tree.nodes[node].rows, 'row')}: {shorten(tree.rule(node), 110)}"

    node = controls.select(space, "segment", "Segment", nodes, name=name)
    shown = numbers[:MOST_CORRELATED]
    if len(numbers) > MOST_CORRELATED:
        chosen = controls.several(space, "correlated", "Up to eight columns", numbers, shown)
        shown = chosen[:MOST_CORRELATED] or shown
    table = space.gaps.table
    whole = segments.correlations(table, shown)
    inside = segments.correlations(table, shown, tree.rows_in(node))
    finding(segments.comparison(inside, whole))
    maps = {"The whole table": whole, "Inside the segment": inside}
    display.chart(fills.correlation_maps(maps), "correlations")
    note("A segment is a leaf or, where that is too small to regress on, the branch above it.")
