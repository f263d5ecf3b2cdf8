"""What was found out about the table, each with its evidence and a switch."""

from functools import partial

import pandas as pd
import streamlit as st

from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import flag, note, plain
from imputelab.workflows.findings import ListedFinding
from imputers.explaining.wording import count

ON_A_PAGE, MOST_BROKEN_ROWS = 30, 100


def show_findings(space: Workspace) -> None:
    entries = space.table.findings
    note("Fills go by what is switched on. Known cells are never changed.")
    _show_list(space, "finding", [entry for entry in entries if entry.matters])
    if others := [entry for entry in entries if not entry.matters]:
        with st.expander("Rules that touch no gap, but hold for hidden cells"):
            _show_list(space, "idle_finding", others)


def _show_list(space: Workspace, key: str, entries: list[ListedFinding]) -> None:
    first = 0
    if len(entries) > ON_A_PAGE:
        pages = range(1, (len(entries) - 1) // ON_A_PAGE + 2)
        page = controls.whole(space, f"{key}_page", f"Page, of {pages[-1]}", pages, 1, width=180)
        first = (page - 1) * ON_A_PAGE
    with st.container(gap="xxsmall"):
        for place, entry in enumerate(entries[first : first + ON_A_PAGE], first):
            _show(space, f"{key}_{place}", entry)


def _show(space: Workspace, key: str, entry: ListedFinding) -> None:
    st.session_state[key] = entry.enabled
    switch, touched = st.columns([7, 1], gap="xsmall", vertical_alignment="center")
    change = partial(_switch, space, key, entry)
    switch.toggle(plain(entry.sentence), key=key, on_change=change)
    if entry.cells is not None:
        with touched:
            note(count(entry.cells, "cell"))
    if entry.finding and len(entry.broken):
        with st.container(gap="xxsmall"):
            flag(entry.likely_errors)
            with st.expander("Show the rows"):
                part = space.table.frame.iloc[entry.broken[:MOST_BROKEN_ROWS]]
                part = part[list(entry.finding.columns)]
                st.dataframe(display.records(part, pd.DataFrame(False, part.index, part.columns)))


def _switch(space: Workspace, key: str, entry: ListedFinding) -> None:
    space.use_schema(entry.switched(st.session_state[key]))
