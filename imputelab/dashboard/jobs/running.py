"""Starting background work from a page, and what the page shows until it is done."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic

import streamlit as st

from imputelab.dashboard.jobs.job import Job, Result
from imputelab.dashboard.state.store import STORE
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets.text import caution, note, plain, refusal
from imputers.explaining.wording import duration

# Work that ends this soon is drawn in the same run, with no progress bar flashing by.
BRIEF_SECONDS = 1.0
WORTH_AN_ESTIMATE_SECONDS = 20


@dataclass(frozen=True)
class Task(Generic[Result]):
    slot: str  # a workspace keeps one job and one result for each
    key: Hashable  # all that the result depends on, beside the table
    work: Callable[[], Result]
    doing: str  # "Filling"
    long: bool = False
    estimate: Callable[[], float] | None = None  # of seconds, where it might take minutes
    interim: Callable[[Any], None] | None = None  # draws what the work publishes on its way


def at_once(space: Workspace, task: Task[Result]) -> Result | None:
    """The task's result, or None with its progress on the page. It starts by itself if short."""
    if (result := _current_result(space, task)) is not None:
        return result
    with st.container():
        if not _asked_for(space, task):
            cancelled = space.stopped.get(task.slot) == space.key_for(task.slot, task.key)
            seconds = _estimate(space, task)
            if seconds is None:
                return None
            if cancelled or seconds > WORTH_AN_ESTIMATE_SECONDS:
                note("Cancelled." if cancelled else f"This will take about {duration(seconds)}.")
                if not st.button("Start", key=f"start_{task.slot}", type="primary"):
                    return None
            _start(space, task)
        return _follow(space, task)


def on_request(space: Workspace, task: Task[Result], button: str) -> tuple[Result | None, bool]:
    """A button that starts the task. Gives the latest result, and whether it is this task's."""
    with st.container():
        result = _current_result(space, task)
        running = task.slot in space.jobs and space.jobs[task.slot].active
        if result is None and not running:
            line = st.container(horizontal=True, vertical_alignment="center")
            if line.button(button, key=f"start_{task.slot}", type="primary"):
                _start(space, task)
                st.rerun()
            with line:
                if (seconds := _estimate(space, task)) and seconds > WORTH_AN_ESTIMATE_SECONDS:
                    note(f"This will take about {duration(seconds)}.")
        if result is None and (running or _asked_for(space, task)):
            result = _follow(space, task)
        if result is not None or task.slot not in space.finished:
            return result, True
        caution("The results below were made with other settings than those now chosen.")
        return space.finished[task.slot].result, False


def watch(
    space: Workspace, slot: str, doing: str, interim: Callable[[Any], None] | None = None
) -> None:
    """Progress, the place in the queue and a cancel button, until the job ends."""
    # A roomful of waiting pages would otherwise slow down the job that they wait for.
    queued = slot in space.jobs and space.jobs[slot].position > 1

    @st.fragment(run_every=2 if queued else 0.5)
    def progress() -> None:
        job = space.jobs.get(slot)
        space.last_seen = time.monotonic()
        if job is None or not job.active:
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(job.share_done, plain(_status(job, doing)))
            st.button("Cancel", key=f"cancel_{slot}", on_click=space.stop, args=(slot,))
        if interim and job.interim is not None:
            interim(job.interim)

    progress()


def _status(job: Job[Any], doing: str) -> str:
    if place := job.position:
        return f"Waiting for a turn: number {place} in the queue"
    return " · ".join(dict.fromkeys(filter(None, [doing, job.stage, f"{job.share_done:.0%}"])))


def _current_result(space: Workspace, task: Task[Result]) -> Result | None:
    job = space.finished.get(task.slot)
    if job is None or job.key != space.key_for(task.slot, task.key):
        return None
    if not task.long and not _asked_for(space, task):
        space.stop(task.slot)  # the user has gone back to what was there
        space.stopped.pop(task.slot, None)
    return job.result


def _asked_for(space: Workspace, task: Task[Any]) -> bool:
    job = space.jobs.get(task.slot)
    return job is not None and job.key == space.key_for(task.slot, task.key)


def _start(space: Workspace, task: Task[Any]) -> None:
    replaced = space.finished.get(task.slot)
    STORE.make_room(space.table.frame.size * 8, instead_of=replaced.nbytes if replaced else 0)
    space.start(task.slot, task.key, task.work, long=task.long)


def _estimate(space: Workspace, task: Task[Any]) -> float | None:
    if task.estimate is None:
        return 0.0
    slot = f"{task.slot}_estimate"
    return at_once(space, Task(slot, task.key, task.estimate, "Estimating the time"))


def _follow(space: Workspace, task: Task[Result]) -> Result | None:
    job = space.jobs[task.slot]
    if not job.wait(0 if task.long else BRIEF_SECONDS):
        watch(space, task.slot, task.doing, task.interim)
    elif job.state == "failed":
        refusal(job.error)
    elif job.state == "done":
        space.finished[task.slot] = job
        return _current_result(space, task)
    return None
