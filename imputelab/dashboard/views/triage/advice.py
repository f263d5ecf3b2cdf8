"""The race's standings, the verdict, and what the user takes away."""

import pandas as pd
import streamlit as st

from evaluation.advice import Downstream, Triage
from imputelab.charts import triage as charts
from imputelab.dashboard.jobs.job import publish
from imputelab.dashboard.jobs.running import Task
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.views.impute.takeaway import choose_form, offer_file
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, say
from imputelab.files import filled_bytes
from imputelab.workflows.recipes import Recipe, filled_name
from imputelab.workflows.triage import Triaged
from imputers import METHODS
from imputers.explaining.wording import count

NO_OUTCOME = ""
COLUMNS = {
    "gaps": "Gaps",
    "error": "Expected error",
    "mean_error": "The mean's error",
    "skill": "Skill",
    "advice": "Advice",
}


def choose_task(space: Workspace) -> Task[Triaged]:
    table, seed = space.table, 0
    outcome = controls.select(
        space,
        "outcome",
        "Also show the effect on a model of this outcome (optional)",
        [NO_OUTCOME, *table.usable],
        name=lambda column: column or "No outcome",
        help="The outcome is kept from the imputers, and its own gaps are left.",
        width=440,
    )
    return Task(
        "triage",
        (outcome, table.source.name),
        lambda: Triaged.of(table.file, table.source.name, outcome or None, seed, publish),
        "Racing",
        long=True,
        interim=lambda so_far: display.chart(charts.standings_chart(so_far), "standings_so_far"),
    )


def announce(triaged: Triaged) -> None:
    with st.container(gap="xxsmall"):
        say(triaged.whats_missing)
        finding(triaged.verdict.headline)
        say(" ".join(triaged.verdict.sentences))
        card = METHODS[triaged.verdict.method].card
        note(f"{card.label}: {card.title}. {card.idea}")


def offer_downloads(space: Workspace, triaged: Triaged) -> Recipe:
    file = triaged.file
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, vertical_alignment="center", width="content")
        with st.popover("Format", icon=":material/tune:"):
            form = choose_form(space)
    recipe = triaged.recipe(filled_name(file, form.suffix), form.mark)

    def write() -> bytes:
        return filled_bytes(file, triaged.fill().table, **vars(form))

    with buttons:
        if space.table.own_gaps:
            key = space.finished["triage"].key, form
            task = Task("triage_file", key, write, "Filling", long=not space.table.small)
            offer_file(space, task, recipe.output)
        display.download("Download the report", lambda: triaged.report(recipe), "report.html")
    return recipe


def cautions(verdict: Triage) -> None:
    table = _of_interest(verdict)
    with st.container(gap="xsmall"):
        display.figures(table[list(COLUMNS)].rename(columns=COLUMNS), "columns", row_height=28)
        note(
            "A number's error is in its own units; a category's is the share filled wrongly. Skill "
            "is the share of the mean's or mode's squared error that the method removes."
        )
        for sentence in verdict.cautions:
            say(sentence)


def column_skill(verdict: Triage) -> None:
    table = _of_interest(verdict)
    finding(
        f"Filling clearly beats the mean or mode in {table['beats_mean'].sum()} of "
        f"{count(len(table), 'column')}."
    )
    if table["skill"].notna().any():
        display.chart(charts.columns_chart(verdict.columns), "column_skill")


def _of_interest(verdict: Triage) -> pd.DataFrame:
    with_gaps = verdict.columns[verdict.columns["gaps"] > 0]
    return verdict.columns if with_gaps.empty else with_gaps


def standings(table: pd.DataFrame) -> None:
    if table.empty:
        say("The table is too small for a race.")
        return
    dropped = (table["status"] == "dropped").sum()
    finding(
        f"Of {count(len(table), 'method')}, {dropped} fell clearly behind and left the race early."
    )
    display.chart(charts.standings_chart(table), "standings")
    display.figures(table.drop(columns="label").rename_axis("method"), "standings")


def downstream(study: Downstream) -> None:
    finding(study.sentences[0])
    display.chart(charts.downstream_chart(study), "downstream")
    for sentence in study.sentences[1:]:
        note(sentence)
    display.figures(study.scores, "model_scores")


def repeat(recipe: Recipe) -> None:
    say("Either of these writes the same filled file, in the folder that holds yours.")
    st.code(recipe.command, language="bash", wrap_lines=True)
    st.code(recipe.python, language="python", wrap_lines=True)
