"""Downloads of a filled file."""

from dataclasses import dataclass, replace

import streamlit as st

from evaluation.scoring.trial import Trial
from imputelab.dashboard.jobs.running import Task, at_once
from imputelab.dashboard.state.filling import Method
from imputelab.dashboard.state.gap_settings import GapSettings
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import note
from imputelab.files import TableFile
from imputelab.files.formats.registry import CREATED, FORMATS
from imputelab.workflows.fill import FilledFile, fill_file
from imputelab.workflows.recipes import filled_name
from imputers import progress

OWN = "The file with its own gaps filled"
EXPERIMENT = "The experiment: hidden cells replaced by fills"


@dataclass(frozen=True)
class OutputFormat:
    suffix: str
    mark: bool


def choose_form(space: Workspace) -> OutputFormat:
    own = space.table.file.suffix
    kept = not FORMATS[space.table.file.format].saved_as
    suffixes = list(dict.fromkeys([own, *CREATED]))
    suffix = controls.select(
        space,
        "suffix",
        "Format",
        suffixes,
        name=lambda s: f"{s}, as it came" if s == own and kept else s,
        width=190,
    )
    return OutputFormat(
        suffix, controls.toggle(space, "mark", "Add columns that mark the filled cells")
    )


@dataclass(frozen=True)
class Version:
    """The file that a download is made from: the user's own, or the experiment on it."""

    file: TableFile
    hidden: GapSettings | None  # None for the user's own, with all of its data

    def name(self, suffix: str | None = None) -> str:
        return "experiment_" * bool(self.hidden) + filled_name(self.file, suffix)


def choose_version(space: Workspace) -> Version:
    own, gaps = space.table.current_file, space.gaps
    versions = {}
    if space.table.own_gaps:
        versions[OWN] = Version(own, None)
    if gaps.ratio:
        hidden = replace(own, frame=gaps.table, schema=gaps.schema or own.schema)
        versions[EXPERIMENT] = Version(hidden, space.gap_settings)
    return versions[controls.select(space, "version", "Contents", list(versions), width=380)]


def filled_version(
    version: Version, method: Method, trial: Trial, intervals: bool = False
) -> FilledFile:
    """The trial's fill serves only if it was made from the same cells."""
    if version.file.frame is trial.gaps.table and not intervals:
        return FilledFile(version.file, trial.imputer, trial.imputation)
    return fill_file(version.file, method.make(), intervals=intervals)


def offer_trial(space: Workspace, method: Method, trial: Trial) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        version, form = choose_version(space), choose_form(space)
    intervals = trial.imputer.card.intervals and controls.toggle(
        space, "with_intervals", "Add 90% intervals and probabilities"
    )

    def write() -> bytes:
        with progress.span(0.0, 0.8):
            filled = filled_version(version, method, trial, intervals)
        with progress.span(0.8, 1.0):
            return filled.to_bytes(form.suffix, form.mark)

    key = method, version.hidden, intervals, form
    task = Task("fill_file", key, write, "Writing the file", long=not space.table.small)
    offer_file(
        space, task, version.name(form.suffix), "experiment" if version.hidden else "filled file"
    )
    if version.hidden:
        note("The hidden cells hold fills in place of their true values. This is not your data.")
    elif trial.scores:
        note("This is filled afresh from all of your data. The hidden cells play no part in it.")


def offer_file(space: Workspace, task: Task[bytes], name: str, what: str = "filled file") -> None:
    """The file is written in the background; a large one only on request."""
    wanted = not task.long or st.toggle(f"Prepare the {what}", key=f"prepare_{task.slot}")
    if wanted and (data := at_once(space, task)) is not None:
        display.download(f"Download the {what}", lambda: data, name, type="primary")
