"""How good one fill is: beside the mean, by column, in its distributions and its categories."""

import pandas as pd
import streamlit as st

from evaluation import METRICS, confusion
from evaluation.scoring.trial import Trial
from imputelab.charts import fills
from imputelab.dashboard.state.filling import offer_to_hide, show_fallbacks
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note, notes, say
from imputers.explaining.wording import count, number, percent

FIRST_METRICS = ("r2", "d2", "rmse", "mae", "accuracy")


def headline(space: Workspace, trial: Trial) -> None:
    account = trial.imputation.account
    with st.container(gap="xxsmall"):
        if trial.scores:
            finding(trial.sentence)
            say(_beside_the_mean(trial))
        else:
            with st.container(horizontal=True, vertical_alignment="center"):
                finding(f"{trial.imputer.card.label} {account.totals()}.")
                offer_to_hide(space, "to see how good the fills are.")
        show_fallbacks(trial)
        if trial.scores and account.computed:
            note(account.sentence)
        notes(account.sentences[1:], shown=0)


def _beside_the_mean(trial: Trial) -> str:
    ours, means, sentences = trial.scores, trial.mean_scores, []
    if pd.notna(ours["rmse"]):
        sentences.append(
            f"Root mean squared error (RMSE): {ours['rmse']:.3f}, against the mean's "
            f"{means['rmse']:.3f}."
        )
    if pd.notna(ours["accuracy"]):
        sentences.append(
            f"Categories right: {percent(ours['accuracy'])}, against the mode's "
            f"{percent(means['accuracy'])}."
        )
    return " ".join(sentences)


def scores(space: Workspace, trial: Trial) -> None:
    label, columns = trial.imputer.card.label, trial.by_column
    with st.container(horizontal=True, gap="large"):
        for key in (key for key in FIRST_METRICS if pd.notna(trial.scores[key])):
            metric, means = METRICS[key], trial.mean_scores[key]
            st.metric(
                metric.label,
                f"{trial.scores[key]:z.3f}",
                f"the mean: {'undefined' if pd.isna(means) else format(means, 'z.3f')}",
                delta_color="off",
                delta_arrow="off",
                help=f"{metric.title}; {metric.direction}",
            )
    with st.container(gap="xxsmall"):
        finding(
            f"{label} errs less than the mean or mode in "
            f"{(columns['error'] < columns['mean_error']).sum()} of "
            f"{count(len(columns), 'column')}."
        )
        note(
            "A number's error is the RMSE in its own units; a category's, the share filled wrongly."
        )
    names = {"kind": "Kind", "cells": "Hidden", "error": "Error", "mean_error": "The mean's error"}
    names |= {key: metric.label for key, metric in METRICS.items()}
    display.figures(
        columns.rename(columns=names), "scores_by_column", placeholder="–", row_height=28
    )
    overall = pd.DataFrame(
        {
            "This method": [trial.scores[key] for key in METRICS],
            "The mean": [trial.mean_scores[key] for key in METRICS],
            "Meaning": [f"{metric.title}; {metric.direction}" for metric in METRICS.values()],
        },
        pd.Index([metric.label for metric in METRICS.values()], name="Over all columns"),
    )
    display.figures(overall, "scores", height="content")


def distributions(space: Workspace, trial: Trial) -> None:
    names = [name for name in space.table.usable if trial.imputation.filled[name].any()]
    if not names:
        say("No cell was filled.")
        return
    left, right = st.columns([1, 3], vertical_alignment="bottom")
    with left:
        column = controls.select(space, "column", "Column", names)
    counts = _in_order(trial.distribution(column), space.table.schema[column].order)
    with right:
        if column in space.table.named("numerical"):
            known, after = trial.spreads(column)
            finding(
                f"The standard deviation of {column} is {number(after, 3)} with the fills, "
                f"against {number(known, 3)} for the known values."
            )
        else:
            top = counts["filled"].idxmax()
            shares = counts.loc[top] / counts.sum()
            finding(
                f"{top} makes up {percent(shares['filled'])} of the fills, and "
                f"{percent(shares['observed'])} of the observed values."
            )
    display.chart(fills.distribution(counts, column, bool(trial.scores)), "distribution")


def categories(space: Workspace, trial: Trial) -> None:
    scored = trial.by_column[trial.by_column["kind"] == "categorical"]
    if scored.empty:
        say("No category was hidden, so none can be scored.")
        return
    left, right = st.columns([1, 3], vertical_alignment="bottom")
    with left:
        column = controls.select(
            space, "category", "Column", list(scored.index), space.table.schema.class_column
        )
    row = scored.loc[column]
    with right:
        finding(
            f"Filled correctly: {round((1 - row['error']) * row['cells']):,} of {row['cells']:,}. "
            f"The commonest category would get {round((1 - row['mean_error']) * row['cells']):,}. "
            "Right fills lie on the diagonal."
        )
    filled, schema = trial.imputation.table, space.table.schema
    counts = confusion(trial.truth, filled, trial.gaps.mask, column, schema=schema)
    display.chart(fills.confusion_matrix(counts), "confusion")
    with st.expander("As a table"):
        display.table(counts.rename(columns=str, index=str), "confusion")


def _in_order(counts: pd.DataFrame, order: tuple[object, ...]) -> pd.DataFrame:
    return counts.loc[[label for label in order if label in counts.index]] if order else counts
