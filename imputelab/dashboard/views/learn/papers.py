"""Both papers' experiments run again, and a verdict on each claim."""

from functools import partial

import streamlit as st

from evaluation import METRICS
from evaluation.replication import Replication
from imputelab.charts import comparisons, lessons
from imputelab.dashboard.jobs.running import Task, on_request
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, plain, say
from imputelab.workflows.replication import expected_seconds, replicate_samples, tally

BADGES = {"confirmed": "green", "unclear": "gray", "contradicted": "orange"}
PAPERS = {
    "two-layer": "The two-layer paper (Rahman and Islam)",
    "k-means": "The k-means paper (Mohamed, Hashem and Abdelsamea)",
}


def replication(space: Workspace) -> None:
    about = "The papers use 10. Fewer are quicker, and leave more claims unclear."
    repeats = controls.whole(
        space, "paper_repeats", "Repeats", range(2, 21), 3, help=about, width=160
    )
    run, estimate = partial(replicate_samples, repeats), partial(expected_seconds, repeats)
    task = Task("papers", repeats, run, "Testing the papers", long=True, estimate=estimate)
    result, _ = on_request(space, task, "Run both papers' experiments")
    if result is None:
        note("This runs both papers' grids on their six tables, and tests each of their claims.")
        return
    finding(tally(result))
    views = {
        "The claims": lambda: _claims(result),
        "Our figures and theirs": lambda: _figures(space, result),
    }
    controls.tabs(space, "papers_tab", views)


def _claims(result: Replication) -> None:
    for paper, claims in result.claims.groupby("paper", sort=False):
        st.subheader(PAPERS[paper], anchor=False)
        for statement, rows in claims.groupby("statement", sort=False):
            badges = " ".join(
                f":{BADGES[r.verdict]}-badge[{r.table}: {r.verdict}]" for r in rows.itertuples()
            )
            with st.expander(f"**{plain(statement)}** {badges}"):
                for row in rows.itertuples():
                    say(f"{row.table}: {row.evidence}")
                note(f"Our reading: {rows['reading'].iloc[0]}")
    with st.expander("As a table"):
        display.table(result.claims, "claims")


def _figures(space: Workspace, result: Replication) -> None:
    left, right = st.columns([1, 2], gap="medium")
    with left:
        table = controls.select(space, "paper_table", "Table", list(result.scores))
        rows = result.figures[result.figures["table"] == table]
        metrics = list(rows["metric"].unique())
        metric = controls.select(
            space, "paper_metric", "Metric", metrics, "rmse", lambda key: METRICS[key].title
        )
        rows = rows[rows["metric"] == metric]
        if len(off := (rows["mean"] / rows["printed"] - 1).dropna()):
            finding(distance_sentence(off.min(), off.max()))
            figure = lessons.ours_beside_printed(rows, METRICS[metric].label)
        else:
            finding("This paper's errors have no scale, so only their order can be compared.")
            figure = comparisons.intervals_by(rows, "k", metric, series="base")
    with right:
        display.chart(figure.update_layout(height=310), "printed")
    display.figures(rows[["method", "mean", "lower", "upper", "printed", "fallbacks"]], "figures")


def distance_sentence(least: float, most: float) -> str:
    """
    >>> distance_sentence(-0.12, -0.001)
    'Our figures run from 12% below those printed to level with them.'
    """
    low, high = (
        f"{abs(off):.0%} {'above' if off > 0 else 'below'}" if round(off, 2) else "level with"
        for off in (least, most)
    )
    if low == high:
        return f"Our figures are {low} those printed."
    return f"Our figures run from {low} those printed to {high} them."
