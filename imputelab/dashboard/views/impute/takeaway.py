"""Downloads of a filled file."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from evaluation.scoring.trial import Trial
from imputelab.dashboard.jobs.running import Task, at_once
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import note
from imputelab.files import filled_bytes
from imputelab.workflows.interval_columns import interval_columns
from imputelab.workflows.recipes import filled_name
from imputers import Mosaic

SUFFIXES = (".csv", ".xlsx", ".parquet")


@dataclass(frozen=True)
class Form:
    suffix: str
    mark: bool


def choose_form(space: Workspace) -> Form:
    own = space.table.file.suffix
    suffixes = list(dict.fromkeys([own, *SUFFIXES]))
    suffix = controls.select(
        space,
        "suffix",
        "Format",
        suffixes,
        name=lambda s: f"{s}, as it came" if s == own else s,
        width=190,
    )
    return Form(suffix, controls.toggle(space, "mark", "Add columns that mark the filled cells"))


def offer_trial(space: Workspace, trial: Trial) -> None:
    table, imputer = space.table, trial.imputer
    form = choose_form(space)
    with_intervals = isinstance(imputer, Mosaic) and controls.toggle(
        space, "with_intervals", "Add 90% intervals and probabilities"
    )
    versions: dict[str, pd.DataFrame | None] = {}
    if table.own_gaps:
        versions["The file with its own gaps filled"] = None
    if trial.scores:
        versions["The experiment: hidden cells replaced by fills"] = trial.gaps.mask
    label = controls.select(space, "version", "Contents", list(versions), width=380)
    cells = versions[label]
    name = filled_name(table.file, form.suffix)
    name = name if cells is None else f"experiment_{name}"

    def write() -> bytes:
        extra = None
        if with_intervals and isinstance(imputer, Mosaic):
            written = pd.DataFrame(table.cells.gaps, columns=table.frame.columns)
            written = written if cells is None else written | cells
            extra = interval_columns(imputer.uncertainty(trial.gaps.table), written)
        return filled_bytes(
            table.file, trial.imputation.table, **vars(form), extra=extra, cells=cells
        )

    key = space.finished["fill"].key, form, with_intervals, label
    offer_file(space, Task("fill_file", key, write, "Writing", long=not table.small), name)
    if cells is None and trial.scores:
        note("The hidden cells get their true values back.")


def offer_file(space: Workspace, task: Task[bytes], name: str) -> None:
    """The file is written in the background; a large one only on request."""
    wanted = not task.long or st.toggle("Prepare the filled file", key=f"prepare_{task.slot}")
    if wanted and (data := at_once(space, task)) is not None:
        display.download("Download the filled file", lambda: data, name, type="primary")
