"""The race's standings, the verdict, and what the user takes away."""

from collections.abc import Callable
from functools import partial
from typing import cast

import pandas as pd
import streamlit as st

from evaluation.advice import Downstream, Triage
from evaluation.advice.purpose import Purpose
from imputelab.charts import triage as charts
from imputelab.dashboard.frame import link_to
from imputelab.dashboard.jobs.job import publish
from imputelab.dashboard.jobs.running import Task, at_once
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.views.impute.downloads import choose_form, offer_file
from imputelab.dashboard.views.impute.over_time import over_time
from imputelab.dashboard.views.impute.shown_fill import ShownFill
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, flag, note, say
from imputelab.files.schemas import schema_text
from imputelab.report import render_report, triage_tables
from imputelab.workflows.recipes import Recipe, filled_name
from imputelab.workflows.triage import Triaged
from imputers import METHODS
from imputers.explaining.wording import count

PURPOSES = {
    "describe": "Describing it",
    "predict": "Predicting a column",
    "estimate": "Estimating an effect",
}


def choose_task(space: Workspace) -> Task[Triaged]:
    table, outcome = space.table, None
    file, schema = table.current_file, table.schema
    columns = [name for name in table.usable if name not in (*schema.time, schema.group)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        purpose = cast(
            Purpose, controls.switch(space, "purpose", "What is the file for?", PURPOSES)
        )
        if purpose == "predict" and columns:
            about = "It is kept from the imputers, and its own gaps are left."
            last = str(schema.class_column)
            outcome = controls.select(
                space, "outcome", "Column to predict", columns, last, help=about, width=260
            )
        if purpose == "estimate":
            link_to("Analyse", "Estimate it on the Analyse page")
    return Task(
        "triage",
        (purpose, outcome, table.source.name),
        lambda: Triaged.of(
            file, table.source.name, purpose=purpose, outcome=outcome, on_standings=publish
        ),
        "Racing",
        long=True,
        interim=lambda so_far: display.chart(charts.standings_chart(so_far), "standings_so_far"),
    )


def announce(verdict: Triage) -> None:
    with st.container(gap="xxsmall"):
        say(verdict.diagnosis.in_brief)
        finding(verdict.headline)
        if verdict.sentences:
            say(" ".join(verdict.sentences))
        card = METHODS[verdict.method].card
        note(f"{card.label}: {card.title}. {card.idea}")
        if verdict.purpose != "describe":
            flag(verdict.on_purpose)


def offer_downloads(space: Workspace, triaged: Triaged) -> Recipe:
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, vertical_alignment="center", width="content")
        recipe = triaged.recipe(filled_name(triaged.file))
        if triaged.offers_file and triaged.verdict.columns["gaps"].any():
            with st.popover("Format", icon=":material/tune:"):
                form = choose_form(space)
            recipe = triaged.recipe(filled_name(triaged.file, form.suffix), form.mark)
            key = space.finished["triage"].key, form

            def write() -> bytes:
                return triaged.filled_file().to_bytes(form.suffix, form.mark)

            with buttons:
                task = Task("triage_file", key, write, "Filling", long=not triaged.fill)
                offer_file(space, task, recipe.output)
    with buttons:
        display.download(
            "Download the report", partial(render_report, triaged, recipe), "report.html"
        )
    return recipe


def views_of(
    space: Workspace, triaged: Triaged, recipe: Recipe | None
) -> dict[str, Callable[[], None]]:
    verdict = triaged.verdict
    views: dict[str, Callable[[], None]] = {"How far to trust it": partial(_trust, verdict)}
    if verdict.schema.timed and verdict.columns["gaps"].any():
        views["Over time"] = partial(_over_time, space, triaged)
    views["Skill by column"] = partial(_column_skill, verdict)
    views["Standings"] = partial(_standings, verdict.standings)
    if verdict.downstream:
        views["Effect on a model"] = partial(_downstream, verdict.downstream)
    if recipe and triaged.offers_file:
        views["Repeat it"] = partial(_repeat, recipe)
    return views


def give_account(triaged: Triaged) -> None:
    first, *rest = triaged.account
    with st.container(border=True, gap="xxsmall"):
        finding(first)
        for sentence in rest:
            say(sentence)


def _trust(verdict: Triage) -> None:
    shown = triage_tables.by_column(verdict)
    with st.container(gap="xsmall"):
        display.table(verdict.columns, "columns", shown, hide_index=True, row_height=28)
        note(triage_tables.ABOUT_FIGURES)
        for sentence in verdict.cautions:
            say(sentence)
        if verdict.purpose == "describe":
            say(verdict.on_purpose)


def _over_time(space: Workspace, triaged: Triaged) -> None:
    key = space.finished["triage"].key
    task = Task("triage_fill", key, triaged.filled_file, "Filling", long=True)
    if fill := triaged.fill or at_once(space, task):
        over_time(space, ShownFill(task.slot, key, fill.imputer, fill.file.frame, fill.imputation))


def _column_skill(verdict: Triage) -> None:
    table = verdict.columns[verdict.columns["skill"].notna()]
    if table.empty:
        say("No column has enough values to test.")
        return
    label, better = METHODS[verdict.method].card.label, table["beats_mean"].sum()
    finding(
        f"{label} clearly beats the mean or mode in {better:,} of "
        f"{count(len(table), 'tested column')}."
    )
    display.chart(charts.columns_chart(verdict.columns), "column_skill")


def _standings(table: pd.DataFrame) -> None:
    if table.empty:
        say("The table is too small for a race.")
        return
    dropped = (table["status"] == "dropped").sum()
    finding(f"{count(len(table), 'method')} ran; {dropped or 'none'} left the race early.")
    display.chart(charts.standings_chart(table), "standings")
    display.table(table, "standings", triage_tables.by_method(table), hide_index=True)


def _downstream(model: Downstream) -> None:
    finding(model.sentences[0])
    display.chart(charts.downstream_chart(model), "downstream")
    for sentence in model.sentences[1:]:
        note(sentence)
    display.figures(model.scores, "model_scores")


def _repeat(recipe: Recipe) -> None:
    say("Either of these writes the same filled file, in the folder that holds yours.")
    if name := recipe.file.schema_file:
        note("You changed the schema, so they need it in that folder too.")
        display.download(name, partial(schema_text, recipe.file), name)
    st.code(recipe.command, language="bash", wrap_lines=True)
    st.code(recipe.python, language="python", wrap_lines=True)
