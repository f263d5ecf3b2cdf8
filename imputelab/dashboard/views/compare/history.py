"""The last few comparisons on a table, to set side by side."""

import streamlit as st

from imputelab.charts import comparisons
from imputelab.dashboard.jobs.running import Task, picker
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.views.compare.standings import Shown
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, say
from imputelab.workflows.compare import Compared, described


def side_by_side(task: Task[Compared], space: Workspace, shown: Shown) -> None:
    slot = space.slot(task.slot)
    others = [job for job in reversed(slot.results) if job is not slot.shown]
    if not others or slot.shown is None:
        say(f"Run another comparison to set it beside this one. The last {task.keep} are kept.")
        return
    names = [f"{n}. {_settings(job.result)}" for n, job in enumerate(others, start=1)]
    left, right = st.columns(2, gap="medium")
    with right.container(horizontal=True, vertical_alignment="center", wrap=False):
        name = controls.select(space, "beside", "Beside", names, label_visibility="collapsed")
        other = others[names.index(name)]
        st.button("Open it", on_click=picker(space, task, other))
    with left.container(height=40, border=False, vertical_alignment="center"):
        note(f"Open now: {_settings(slot.shown.result)}")
    for side, job in ((left, slot.shown), (right, other)):
        with side.container(gap="xxsmall"):
            verdict = job.result.verdict(shown.metric)
            if verdict.best is not None:
                figure = comparisons.ranking(verdict.ranking, shown.metric)
                display.chart(figure, f"history_{job is other}")
            finding(verdict.sentence)
    ours, theirs = slot.shown.result.experiment, other.result.experiment
    if (ours.digest, ours.schema) != (theirs.digest, theirs.schema):
        note("The table was read with other codes, or had another schema, in one of the two.")
    note("Each has its own scale. Runs on other gaps hide other cells, so compare the order first.")


def _settings(result: Compared) -> str:
    return f"{described(result.design)} Seed {result.design.seed}."
