"""Compare: many methods on shared masks, with intervals and tests."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from imputelab.dashboard.frame import page
from imputelab.dashboard.jobs.running import on_request
from imputelab.dashboard.views.compare import experiment, history, saved, standings
from imputelab.dashboard.widgets import controls
from imputelab.dashboard.widgets.text import note
from imputelab.workflows.compare import described

with page("Compare") as space:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        design, loaded = experiment.choose_experiment(space)
        files = st.popover("Save or load")
    with st.container(gap="xsmall"):
        saved.show_refused(space)
        if loaded:
            saved.show_contents(space, loaded)
        else:
            experiment.offer_imputes_settings(space, design)
    task = experiment.task_for(space, design, loaded)
    result, _ = on_request(space, task, "Run the comparison")
    with files:
        saved.offer_to_save(space, design, result)
        saved.offer_to_load(space)
    if result is None:
        note(f"{described(design)} All fill the same cells, and the mean is among them.")
        for sentence in design.notes(space.table.frame):
            note(sentence)
    elif shown := standings.announce(space, result):
        views: dict[str, Callable[..., None]] = {
            "Ranking": standings.ranking,
            "Table": standings.by_combination,
            "Intervals": standings.intervals,
            "t values": standings.t_values,
            "By kind of gap": standings.by_kind_of_gap,
            "By k": standings.by_k,
            "Wins": standings.wins,
            "Categories": standings.categories,
            "Time": standings.times,
            "All scores": standings.all_scores,
            "Side by side": partial(history.side_by_side, task),
        }
        controls.tabs(space, "compare_tab", {n: partial(v, space, shown) for n, v in views.items()})
