"""Impute: one method's fill, its scores, and the reason for each value."""

from functools import partial

import streamlit as st

from imputelab.dashboard.frame import page
from imputelab.dashboard.state import filling
from imputelab.dashboard.views.impute import cells, fill_scores, kmeans, takeaway, uncertainty
from imputelab.dashboard.widgets import controls
from imputers import METHODS, KMeansImputer

with page("Impute") as space:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = filling.choose_method(space, "method", list(METHODS), filling.FIRST_METHOD)
    if not (space.gaps.ratio or space.table.own_gaps):
        filling.offer_to_hide(space, "This table has no gaps, so there is nothing to fill yet.")
    elif trial := filling.trial_of(space, method):
        fill_scores.headline(space, trial)
        views = {
            "True against filled": cells.true_against_filled,
            "Filled table": cells.filled_table,
            "Scores": fill_scores.scores,
            "Distributions": fill_scores.distributions,
            "Categories": fill_scores.categories,
            "Uncertainty": uncertainty.intervals,
            "Multiple imputation": uncertainty.draws,
            "Download": takeaway.offer_trial,
        }
        if isinstance(trial.imputer, KMeansImputer):
            views = {"Watch it run": kmeans.film, **views}
        if not trial.scores:
            del views["True against filled"], views["Scores"], views["Categories"]
        controls.tabs(space, "impute_tab", {n: partial(v, space, trial) for n, v in views.items()})
