"""How sure a method is of each cell, and whether its promises hold."""

from typing import Any

import streamlit as st

from evaluation.scoring.trial import Trial
from imputelab.charts import uncertainty as charts
from imputelab.dashboard.jobs.running import Task, at_once
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.views.impute.shown_fill import ShownFill
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, say
from imputers.explaining.wording import count, number, percent

MOST_LISTED = 500


def intervals(space: Workspace, trial: Trial) -> None:
    fill = ShownFill.of_trial(space, trial)
    if not (card := fill.imputer.card).intervals:
        say(f"{card.label} cannot say how sure it is. Mosaic, our own method, can.")
        st.button("Switch to Mosaic", on_click=controls.setter(space, method="mosaic"))
        return
    if (cells := fill.intervals(space)) is None:
        return
    cells = cells.assign(row=cells["row"] + 1).sort_values("doubt", ascending=False)
    left, right = st.columns([3, 2], gap="medium")
    with left.container(gap="xsmall"):
        finding("The least certain cells first, with 90% intervals or probabilities")
        listed = cells.iloc[:MOST_LISTED].round({"probability": 2, "doubt": 2})
        shown = listed.assign(value=listed["value"].map(lambda value: number(value, 6)))
        display.table(cells, "uncertainty", shown, height=280, placeholder="")
        part = f" The first {MOST_LISTED} of {len(cells):,} are shown." * (len(cells) > MOST_LISTED)
        note(f"Doubt is the expected error, as a share of that of the mean or mode.{part}")
    with right.container(gap="xsmall"):
        _coverage(space, fill)


def _coverage(space: Workspace, fill: ShownFill) -> None:
    if fill.truth is None:
        say("Hide some cells to see whether these promises hold.")
        return
    imputer: Any = fill.imputer
    task = Task(
        "coverage",
        fill.key,
        lambda: imputer.coverage(fill.table, fill.truth),
        "Checking the intervals",
        long=not space.table.small,
    )
    if (achieved := at_once(space, task)) is None:
        return
    for row in achieved.query("kind == 'numbers' and promised == 0.9").itertuples():
        hidden = count(row.cells, "hidden number")
        finding(f"The 90% intervals hold {percent(row.achieved)} of {hidden}.")
    display.chart(charts.coverage(achieved), "coverage")
    note("On the line, promises are kept. Small points rest on few cells, and stray by chance.")
