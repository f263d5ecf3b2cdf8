"""A tree drawn and listed, DMI's beside EDI's, and the correlations inside a leaf."""

from math import isnan

import pandas as pd
import streamlit as st

from evaluation.scoring import segments
from imputelab.charts import fills, trees
from imputelab.dashboard.state.filling import method_named, trial_of
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.views.trees.rows import GrownOn, list_rows, offer_table
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, say
from imputelab.files import frame_bytes
from imputers import TreeImputer, TreeView
from imputers.explaining.wording import count

MOST_CORRELATED = 8
MOST_SEGMENTS = 200
MOST_RULES_SHOWN = 50


def drawing(space: Workspace, grown: GrownOn, tree: TreeView) -> None:
    ordered = tree.column in space.table.named("numerical")
    # A node's number means something in one tree only.
    root_key = f"root.{tree.column}.{len(tree.nodes)}"
    root = space.choice(root_key, 0, range(len(tree.nodes)))
    node = tree.nodes[root]

    def choose(clicked: int) -> None:
        space.choices[root_key] = clicked

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        with st.container(gap="xxsmall"):
            finding(node_sentence(tree, root))
            note("Click a node to open it and list its rows. Hover over it for its classes.")
        if node.children:
            levels, first = range(1, trees.MOST_DEPTH + 1), trees.comfortable_depth(tree, root)
            depth = controls.slide(space, "depth", "Levels shown", levels, first, width=170)
        for label, goal in (("Up", node.parent), ("To the root", 0)):
            go = controls.setter(space, **{root_key: goal})
            st.button(label, on_click=go, disabled=root == 0)
    if node.children:
        figure = trees.branching_tree(tree, root, depth, ordered)
        display.clickable_chart(figure, f"tree_{root}", choose)
    list_rows(space, grown, tree, root)
    if not node.children:
        display.clickable_chart(trees.way_to(tree, root, ordered), f"tree_{root}", choose)
    if ordered:
        note(f"To grow this tree, {tree.column} was cut into {count(len(tree.classes), 'range')}.")


def node_sentence(tree: TreeView, index: int) -> str:
    node, rule = tree.nodes[index], tree.rule(index)
    rows = count(node.rows, "row")
    if node.children:
        whole = f"The branch {rule}" if index else f"The tree for {tree.column}"
        return f"{whole} divides {rows} into {len(trees.leaves_below(tree, index)):,} leaves."
    if not index:
        return f"No split helps to predict {tree.column}, so its tree is one leaf of {rows}."
    if not node.rows:
        return f"The leaf {rule} has no rows. A row that reaches it uses the branch above."
    return f"The leaf {rule} has {rows}; in {max(node.counts):,}, {tree.column} is {node.label}."


def rules(space: Workspace, grown: GrownOn, tree: TreeView) -> None:
    leaves = sorted(tree.leaves, key=lambda leaf: -tree.nodes[leaf].rows)
    listing = pd.DataFrame(
        [(tree.rule(n), (at := tree.nodes[n]).rows, at.label, max(at.counts)) for n in leaves],
        columns=["Rule", "Rows", "Commonest class", "In that class"],
    )
    empty = int((listing["Rows"] == 0).sum())
    with st.container(horizontal=True, vertical_alignment="center"):
        finding(
            f"{count(len(leaves), 'rule')}, one for each leaf, the largest first."
            + f" {empty:,} {'has' if empty == 1 else 'have'} no rows." * bool(empty)
        )
        display.download("rules.csv", lambda: frame_bytes(listing, ".csv"), "rules.csv")
        offer_table(grown)
    rows = display.page_of(space, "rule_row", len(listing), 1, most=MOST_RULES_SHOWN)
    display.wrapped_table(listing.iloc[rows])


def one_layer_or_two(space: Workspace, column: str) -> None:
    trials = [trial_of(space, method_named(space, name), f"tree_{name}") for name in ("dmi", "edi")]
    if not all(trials):
        return
    imputers = [t.imputer for t in trials if t and isinstance(t.imputer, TreeImputer)]
    views = [i.tree(column) if column in i.tree_columns() else None for i in imputers]
    encoding = imputers[0].encoding_
    known = encoding.cells(space.gaps.table).known[:, [c.position for c in encoding.columns]]
    finding(usable_rows_sentence(int(known.all(axis=1).sum()), len(known)))
    if skills := [t.scores["skill"] for t in trials if t and t.scores]:
        say(skills_sentence(*skills))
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


def usable_rows_sentence(complete: int, rows: int) -> str:
    if complete == rows:
        return "Every row is complete, so both can use them all. Hide cells to see them differ."
    some = f"only the {complete:,} complete rows" if complete > 1 else "only one complete row"
    dmi = f"DMI can use {some}" if complete else "No row is complete, so DMI can use none"
    return f"{dmi}. EDI fills the gaps roughly first, and can use all {rows:,}."


def skills_sentence(dmi: float, edi: float) -> str:
    if isnan(dmi) or isnan(edi):
        return "The hidden cells don't vary, so neither method can be told from the plain mean."
    dmi_has, edi_has = (
        f"{abs(skill):.0%} {'less' if skill > 0 else 'more'}" if round(skill, 2) else "no less"
        for skill in (dmi, edi)
    )
    return (
        f"On these gaps DMI has {dmi_has} squared error than the plain mean, and EDI {edi_has}. "
        "The Compare page tells whether such a difference is real."
    )


def inside_a_leaf(space: Workspace, imputer: TreeImputer, tree: TreeView) -> None:
    numbers = space.table.named("numerical")
    if len(numbers) < 2:
        say("Correlations need two numerical columns.")
        return
    nodes = segments.large_nodes(tree, imputer.min_segment)[:MOST_SEGMENTS]

    def name(node: int) -> str:
        kind = "Branch" if tree.nodes[node].children else "Leaf"
        return f"{kind} of {count(tree.nodes[node].rows, 'row')}: {tree.rule(node)}"

    node = controls.select(space, "segment", "Segment", nodes, name=name)
    if len(name(node)) > 120:  # more than the box shows
        note(tree.rule(node))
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
