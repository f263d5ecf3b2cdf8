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
    with st.container(horizontal=True):
        table = controls.select(space, "paper_table", "Table", list(result.scores))
        rows = result.figures[result.figures["table"] == table]
        metrics = list(rows["metric"].unique())
        metric = controls.select(
            space, "paper_metric", "Metric", metrics, "rmse", lambda key: METRICS[key].title
        )
    rows = rows[rows["metric"] == metric]
    if rows["printed"].notna().any():
        off = (rows["mean"] / rows["printed"] - 1).dropna()
        finding(f"Our figures lie between {off.min():+.0%} and {off.max():+.0%} of those printed.")
        display.chart(lessons.ours_beside_printed(rows, METRICS[metric].label), "printed")
    else:
        finding("This paper gives no scale for its errors, so only their order can be compared.")
        display.chart(comparisons.intervals_by(rows, "k", metric, series="base"), "paper_by_k")
    display.figures(rows[["method", "mean", "lower", "upper", "printed", "fallbacks"]], "figures")
