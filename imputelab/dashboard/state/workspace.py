"""All that one visitor has loaded, chosen and computed. It outlives pages and refreshes."""

import threading
import time
from collections.abc import Callable, Container, Hashable
from dataclasses import replace
from typing import Any, TypeVar

from evaluation import MECHANISMS, MODELS, PATTERNS, Gaps
from imputelab.dashboard.jobs.board import JobBoard
from imputelab.dashboard.jobs.job import Job, Result, footprint
from imputelab.dashboard.state.gap_settings import MOST_PERCENT, MOST_SEED, GapSettings
from imputelab.dashboard.state.loaded import Loaded, Source
from imputers import InputError, Schema

Value = TypeVar("Value")

FIRST_SAMPLE = "auto_mpg"
READING = "reading"


class Workspace:
    def __init__(self, board: JobBoard) -> None:
        self._board = board
        # Two tabs, or a run and the one that replaces it, must not mix tables, gaps and keys.
        self.lock = threading.RLock()
        self.last_seen = time.monotonic()
        self.choices: dict[str, Any] = {}  # what each control is set to
        self.jobs: dict[str, Job[Any]] = {}  # by slot: the latest asked for
        self.finished: dict[str, Job[Any]] = {}  # by slot: the latest that has a result
        self.stopped: dict[str, Hashable] = {}  # by slot: the key of the work that was cancelled
        self.source = Source.of_sample(FIRST_SAMPLE)  # the latest asked for; maybe unreadable
        self.table = self.source.read()
        self._gaps_tried: GapSettings | None
        self._forget_gaps()

    def choice(self, key: str, default: Value, allowed: Container[Any]) -> Value:
        """A control's value. A link can put anything there, so it is checked on the way out."""
        value = self.choices.get(key, default)
        return value if type(value) is type(default) and value in allowed else default

    def use_schema(self, schema: Schema) -> None:
        """The one way to overrule the schema. Results made under the old one become stale."""
        self.use(self.table.with_schema(schema))

    def load(self, source: Source) -> None:
        """Start reading. The table in use stays until that has succeeded."""
        with self.lock:
            self.source = source
            self.start(READING, object(), source.read, private=True)

    def use(self, table: Loaded) -> None:
        with self.lock:
            if table.file.digest != self.table.file.digest:
                # No name or value of the old table may travel on, least of all into a link.
                self.choices = {key: self.choices[key] for key in self.choices.keys() & {"method"}}
                self.clear()
            self.source, self.table = table.source, table
            self._forget_gaps()

    def catch_up(self) -> None:
        """Take over what the background has finished, and hide the cells that are asked for."""
        for slot, job in list(self.jobs.items()):
            if job.state == "done" and slot == READING:
                self.stop(READING)
                same_file = job.result.file.digest == self.table.file.digest
                self.use(job.result.overruled_like(self.table) if same_file else job.result)
            elif job.state == "done" and slot in self.jobs:
                self.finished[slot] = job
        if (wanted := self.wanted_gaps()) != self._gaps_tried:
            try:
                self._use_gaps(wanted)
                self.gaps_refusal = ""
            except InputError as refusal:
                self.gaps_refusal = str(refusal)
            self._gaps_tried = wanted

    def wanted_gaps(self) -> GapSettings:
        first = GapSettings.first_for(self.table)
        return GapSettings(
            self.choice("hide", first.hide, (True, False)),
            self.choice("percent", first.percent, range(1, MOST_PERCENT + 1)),
            self.choice("pattern", first.pattern, PATTERNS),
            self.choice("model", first.model, MODELS),
            self.choice("mechanism", first.mechanism, MECHANISMS),
            self.choice("seed", first.seed, range(MOST_SEED + 1)),
        )

    def _forget_gaps(self) -> None:
        self._gaps_tried = None
        self.gaps_refusal = ""
        self._use_gaps(replace(GapSettings.first_for(self.table), hide=False))

    def _use_gaps(self, settings: GapSettings) -> None:
        gaps = settings.apply(self.table)
        self.gaps: Gaps = gaps
        self.gap_settings = settings
        self._table_bytes = self.table.file.nbytes + (footprint(gaps) if gaps.ratio else 0)

    def key_for(self, slot: str, key: Hashable) -> Hashable:
        return self.table.key, slot, key

    def start(
        self,
        slot: str,
        key: Hashable,
        work: Callable[[], Result],
        *,
        long: bool = False,
        private: bool = False,
    ) -> Job[Result]:
        """Run `work` in place of the slot's last. `key` is all it depends on beside the table."""
        shared = self.table.sample is not None and not private
        counted = self.table.file, self.table.frame, self.gaps
        job = self._board.claim(
            self.key_for(slot, key), work, shared=shared, long=long, counted=counted
        )
        self.stop(slot)
        self.jobs[slot] = job
        self.stopped.pop(slot, None)
        return job

    def stop(self, slot: str) -> None:
        if (job := self.jobs.pop(slot, None)) is not None:
            self.stopped[slot] = job.key
            self._board.release(job)

    def clear(self) -> None:
        for slot in list(self.jobs):
            self.stop(slot)
        self.finished.clear()
        self.stopped.clear()

    @property
    def busy(self) -> bool:
        return any(job.active for job in list(self.jobs.values()))

    @property
    def nbytes(self) -> int:
        jobs = {*list(self.jobs.values()), *list(self.finished.values())}
        unread = self.source.upload if self.source.upload is not self.table.source.upload else None
        return self._table_bytes + len(unread or b"") + sum(job.nbytes for job in jobs)
