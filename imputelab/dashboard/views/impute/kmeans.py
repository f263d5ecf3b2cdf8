"""The k-means run, step by step, for CI, MCI and EMCI."""

import numpy as np
import streamlit as st

from evaluation.scoring.trial import Trial
from imputelab.charts.kmeans_run import MOST_POINTS, kmeans_film
from imputelab.dashboard.jobs.running import Task, at_once
from imputelab.dashboard.state.filling import method_named
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, say
from imputers import METHODS, ClusterHistory, KMeansImputer
from imputers.explaining.wording import count

# A history holds every incomplete row at every step.
MOST_CELLS = 30_000


def film(space: Workspace, trial: Trial) -> None:
    numbers, table = space.table.named("numerical"), trial.gaps.table
    if not numbers:
        say("k-means needs a numerical column, so there is no run to show.")
        return
    names = [name for name, method in METHODS.items() if issubclass(method, KMeansImputer)]
    methods = tuple(method_named(space, name, k=trial.imputer.get_params()["k"]) for name in names)
    followed = table.iloc[:: table.size // MOST_CELLS + 1]

    def run() -> dict[str, ClusterHistory]:
        return {m.name: m.make().fit(table).history(followed) for m in methods}

    histories = at_once(space, Task("kmeans", (space.gap_settings, methods), run, "Clustering"))
    if histories is None:
        return
    first = next(iter(histories.values()))
    ends = np.array([history.clusters[-1] for history in histories.values()])
    left, middle, right = st.columns([1, 1, 3], vertical_alignment="bottom")
    with left:
        across = controls.select(space, "across", "Across", numbers)
    with middle:
        up = controls.select(space, "up", "Up", numbers, numbers[-1])
    with right:
        finding(
            f"The centroids settle in {count(len(first.centroids), 'step')}. The three methods "
            f"then disagree on {(ends != ends[0]).any(axis=0).sum():,} of "
            f"{count(ends.shape[1], 'incomplete row')}."
        )
    display.chart(kmeans_film(table, histories, across, up), "film")
    sampled = (
        len(followed) < len(table) or max(ends.shape[1], len(first.complete_rows)) > MOST_POINTS
    )
    note(
        "The clusters are found on all numerical columns, of which two are drawn. "
        + " ".join(f"{METHODS[n].card.label}: {METHODS[n].card.title}." for n in names)
        + (" An even sample of the rows is shown." if sampled else "")
    )
