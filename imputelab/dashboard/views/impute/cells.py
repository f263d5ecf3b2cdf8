"""The filled cells, as points or in the table. Choosing one explains it."""

import numpy as np
import streamlit as st

from evaluation.scoring.trial import Trial
from imputelab.charts import fills
from imputelab.charts.style import method_colour
from imputelab.dashboard.state.filling import chosen_name
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.views.impute import explanation
from imputelab.dashboard.views.impute.shown_fill import ShownFill
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import note, say


def true_against_filled(space: Workspace, trial: Trial) -> None:
    names = list(trial.by_column.index[trial.by_column["kind"] == "numerical"])
    if not names:
        say("No number was hidden. The Categories tab has the hidden categories.")
        return
    left, right = st.columns([2, 3], gap="medium")
    with left.container(gap="xxsmall"):
        column = controls.select(space, "column", "Column", names, label_visibility="collapsed")
        cells = trial.hidden_cells(column)
        row = space.choice(
            "row", trial.clearest_row(trial.gaps.mask[column]), set(cells["row"].tolist())
        )
        figure = fills.true_against_filled(cells, column, method_colour(chosen_name(space)), row)
        display.clickable_chart(figure, "scatter", lambda row: space.choices.update(row=int(row)))
        sampled = (
            f" An even sample of the {len(cells):,} is drawn."
            if len(cells) > fills.MOST_POINTS
            else ""
        )
        note(f"Each point is a hidden cell. Click one to see why it got its value.{sampled}")
    _explain(space, trial, row, column, right)


def filled_table(space: Workspace, trial: Trial) -> None:
    marked = trial.imputation.filled
    left, right = st.columns([11, 9], gap="medium")
    with left.container(gap="xsmall"):
        only_filled = controls.toggle(space, "only_filled", "Only rows with filled cells", True)
        rows = np.flatnonzero(marked.any(axis=1) | (not only_filled))
        rows = rows[display.page_of(space, "filled_row", len(rows), marked.shape[1])]
        part = display.with_reasons(
            trial.imputation.table.iloc[rows], trial.imputation.cells.take(rows)
        )

        def choose() -> None:
            for place, name in st.session_state["filled_table"].selection.cells:
                space.choices.update(row=int(rows[place]), column=name)

        st.dataframe(
            display.records(part, marked.iloc[rows]),
            height=320,
            row_height=28,
            column_config=display.labelled(space.table.schema),
            key="filled_table",
            on_select=choose,
            selection_mode="single-cell",
            placeholder="",
        )
        note("Filled cells are marked. Click one to see why it got its value.")
    if not marked.any(axis=None):
        return
    column = space.choice("column", marked.any().idxmax(), list(marked))
    row = space.choice(
        "row", trial.clearest_row(marked[column]) if marked[column].any() else 0, range(len(marked))
    )
    if marked[column].iloc[row]:
        _explain(space, trial, row, column, right)
    else:
        with right:
            say(f"Row {row + 1:,} of {column} was not filled. Click a marked cell.")


def _explain(
    space: Workspace, trial: Trial, row: int, column: str, beside: st.delta_generator.DeltaGenerator
) -> None:
    with beside:
        if (why := ShownFill.of_trial(space, trial).explanation(space, row, column)) is None:
            return
        if label := space.table.schema[column].description:
            note(f"{column}: {label}")
        explanation.in_brief(why, row, trial.true_value(row, column))
    explanation.in_detail(space, trial, why, row)
