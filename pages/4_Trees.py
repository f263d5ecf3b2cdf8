"""Trees: the very trees that a method used, and what the early layer changes about them."""

from functools import partial

import streamlit as st

from imputelab.charts.style import method_label
from imputelab.dashboard.frame import page
from imputelab.dashboard.state import filling
from imputelab.dashboard.views.trees import drawing
from imputelab.dashboard.views.trees.rows import GrownOn
from imputelab.dashboard.widgets import controls
from imputelab.dashboard.widgets.text import note, say
from imputers import METHODS, TreeImputer

with page("Trees") as space:
    names = [name for name, method in METHODS.items() if method.card.family == "trees"]
    chosen = filling.chosen_name(space)
    top = st.container(horizontal=True, vertical_alignment="bottom")
    with top:
        # A tree method chosen on the Impute page is the same choice here.
        key = "method" if chosen in names else "tree_method"
        method = filling.choose_method(space, key, names, filling.FIRST_METHOD)
    if chosen not in names:
        note(f"{method_label(chosen)}, chosen on the Impute page, has no single trees to show.")
    trial = filling.trial_of(space, method, "fill" if chosen in names else "tree")
    if trial and isinstance(imputer := trial.imputer, TreeImputer):
        filling.show_fallbacks(trial)
        if columns := [str(name) for name in imputer.tree_columns()]:
            with top:
                column = controls.select(
                    space,
                    "tree",
                    "Tree for",
                    columns,
                    str(space.table.schema.class_column),
                    width=230,
                )
            tree, grown = imputer.tree(column), GrownOn(*imputer.grown_on(trial.gaps.table))
            views = {
                "Tree": partial(drawing.drawing, space, grown, tree),
                "Rules": partial(drawing.rules, space, grown, tree),
                "Why two layers?": partial(drawing.one_layer_or_two, space, column),
                "Inside a leaf": partial(drawing.inside_a_leaf, space, imputer, tree),
            }
            controls.tabs(space, "trees_tab", views)
        else:
            say(f"{method.label} grew no tree: it has too few rows or columns that it can use.")
