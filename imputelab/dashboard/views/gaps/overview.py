"""The injection controls, the map of gaps, and the tests of their randomness."""

import streamlit as st

from evaluation.missingness import Diagnosis, Missingness, diagnose, summarise
from imputelab.charts.missingness import linked_views
from imputelab.dashboard.jobs.running import Task, at_once
from imputelab.dashboard.state.gap_settings import MOST_PERCENT, MOST_SEED
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, refusal, say
from imputelab.files import frame_bytes
from imputelab.workflows.triage import true_gaps

PATTERNS = {
    "simple": "Simple: one cell a row",
    "medium": "Medium: up to half a row",
    "complex": "Complex: 50–80% of a row",
    "blended": "Blended: few to many a row",
    "free": "Free: any number a row",
}
MODELS = {"overall": "Overall: columns at random", "ud": "UD: uniformly distributed"}
MECHANISMS = {
    "mcar": "MCAR: completely at random",
    "mar": "MAR: by other columns",
    "mnar": "MNAR: by the value itself",
}
ABOUT_MECHANISMS = (
    "Missing completely at random, at random (given the rest of the row), or not at random."
)


def choose_gaps(space: Workspace) -> None:
    wanted = space.wanted_gaps()
    with st.container(border=True, gap="xsmall"):
        top = st.container(horizontal=True, vertical_alignment="center", gap="medium")
        with top:
            about = "Hide known cells, so that fills can be scored"
            if not controls.toggle(space, "hide", about, wanted.hide):
                return
            percents = range(1, MOST_PERCENT + 1)
            looks = {"format": "%d%% of the cells", "label_visibility": "collapsed"}
            controls.slide(space, "percent", "Ratio", percents, wanted.percent, **looks)
        pattern, model, mechanism, seed = st.columns([4, 4, 4, 2])
        with pattern:
            controls.select(
                space, "pattern", "Pattern", [*PATTERNS], wanted.pattern, PATTERNS.__getitem__
            )
        with model:
            controls.select(space, "model", "Model", [*MODELS], wanted.model, MODELS.__getitem__)
        with mechanism:
            names = MECHANISMS.__getitem__
            controls.select(
                space, "mechanism", "Mechanism", [*MECHANISMS], None, names, help=ABOUT_MECHANISMS
            )
        with seed:
            controls.whole(space, "seed", "Seed", range(MOST_SEED + 1), wanted.seed)
        if space.gaps_refusal:
            refusal(f"{space.gaps_refusal} The gaps below are those from before.")


def show_gaps(space: Workspace) -> None:
    file, gaps, passed = space.table.file, space.gaps, space.table.named("passed")

    def study() -> tuple[Missingness, Diagnosis]:
        hidden = gaps.mask if gaps.ratio else None
        return summarise(true_gaps(file), hidden), diagnose(gaps.table, passed)

    result = at_once(space, Task("gaps", space.gap_settings, study, "Counting gaps"))
    if result is None:
        return
    summary, diagnosis = result
    views = {
        "What is missing": lambda: _map(space, summary),
        "Is it random?": lambda: _randomness(diagnosis),
    }
    controls.tabs(space, "gaps_tab", views)


def _map(space: Workspace, summary: Missingness) -> None:
    gaps = space.gaps
    achieved = f"Ratio achieved: {gaps.ratio:.2%}. " if gaps.ratio else ""
    finding(achieved + summary.sentence)
    st.altair_chart(linked_views(summary), width="content")
    with st.container(horizontal=True, vertical_alignment="center"):
        display.download(
            "with_gaps.csv",
            lambda: frame_bytes(gaps.table, ".csv"),
            "with_gaps.csv",
            type="tertiary",
        )
        note("Click a column in any view to pick it out in all of them.")


def _randomness(diagnosis: Diagnosis) -> None:
    finding(diagnosis.sentences[0])
    for sentence in diagnosis.sentences[1:]:
        say(sentence)
    if not diagnosis.predictors.empty:
        names = {
            "gaps": "Gaps",
            "predicted": "Predictable",
            "where": "Most often missing where",
            "share_there": "Share missing there",
            "share_elsewhere": "Elsewhere",
            "p_value": "p, corrected",
        }
        display.figures(diagnosis.predictors[list(names)].rename(columns=names), "predictors")
