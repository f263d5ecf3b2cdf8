"""The k-means run, step by step, for CI, MCI and EMCI."""

from typing import Any

import streamlit as st

from evaluation.scoring.trial import Trial
from imputelab.charts.kmeans_run import MOST_POINTS, disputed, kmeans_film
from imputelab.dashboard.jobs.running import Task, at_once
from imputelab.dashboard.state.filling import method_named
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, say
from imputers import METHODS, ClusterHistory
from imputers.explaining.wording import count

# A history holds every incomplete row at every step.
MOST_CELLS = 30_000


def film(space: Workspace, trial: Trial) -> None:
    numbers, table = space.table.named("numerical"), trial.gaps.table
    if not numbers:
        say("k-means needs a numerical column, so there is no run to show.")
        return
    names = [name for name, method in METHODS.items() if method.card.family == "k-means"]
    fixed = {"k": trial.imputer.get_params()["k"], "schema": trial.imputer.schema}
    methods = tuple(method_named(space, name, **fixed) for name in names)
    followed = table.iloc[:: table.size // MOST_CELLS + 1]

    def run() -> dict[str, ClusterHistory]:
        return {m.name: m.make().fit(table).history(followed) for m in methods}

    histories = at_once(space, Task("kmeans", (space.gap_settings, methods), run, "Clustering"))
    if histories is None:
        return
    first = next(iter(histories.values()))
    differ = disputed(histories)
    with st.container(horizontal=True, vertical_alignment="center"):
        looks: dict[str, Any] = {"label_visibility": "collapsed", "width": 170}
        across = controls.select(space, "across", "Across", numbers, None, "→ {}".format, **looks)
        up = controls.select(space, "up", "Up", numbers, numbers[-1], "↑ {}".format, **looks)
        with st.container():
            finding(ending(len(first.centroids), int(differ.sum()), len(differ)))
    display.chart(kmeans_film(table, histories, across, up), "film")
    sampled = len(followed) < len(table) or max(len(differ), len(first.complete_rows)) > MOST_POINTS
    note(
        "The clusters are found on all numerical columns, of which two are drawn. "
        + " ".join(f"{METHODS[n].card.label}: {METHODS[n].card.title}." for n in names)
        + (" An even sample of the rows is shown." if sampled else "")
    )


def ending(steps: int, differ: int, rows: int) -> str:
    """
    >>> ending(1, 0, 0)
    'The centroids settle in 1 step. No row has both a gap and a number to be clustered by.'
    """
    settle = f"The centroids settle in {count(steps, 'step')}."
    if not rows:
        return f"{settle} No row has both a gap and a number to be clustered by."
    if not differ:
        return f"{settle} The three methods then agree on every incomplete row."
    return (
        f"{settle} The three methods then differ on {differ:,} of {count(rows, 'incomplete row')}."
    )
