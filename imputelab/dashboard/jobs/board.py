"""Who wants which job. Identical work on a sample table is done once for all visitors."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from joblib import cpu_count

from imputelab.dashboard.jobs.job import Job, Lane, Result

MOST_SHARED_JOBS = 2_000
MOST_SHARED_BYTES = 500 * 2**20


class JobBoard:
    def __init__(self) -> None:
        # Half the cores stay free to draw pages, and a fill never waits behind an experiment.
        turns = max(1, cpu_count() // 2)
        self._quick, self._long = Lane(turns + 1, slice_seconds=3), Lane(turns, slice_seconds=30)
        self._shared: OrderedDict[Hashable, Job[Any]] = OrderedDict()
        self._claims: Counter[Job[Any]] = Counter()
        self._lock = threading.Lock()

    def claim(
        self,
        key: Hashable,
        work: Callable[[], Result],
        *,
        shared: bool,
        long: bool,
        counted: tuple[Any, ...] = (),
    ) -> Job[Result]:
        """Start the work or, if it is `shared`, join whoever has already asked for it."""
        with self._lock:
            job = self._shared.pop(key, None) if shared else None
            if job is None or job.stopping or job.state == "failed":
                job = Job(key, work, self._long if long else self._quick, counted)
            if shared:
                self._shared[key] = job
                self._forget_oldest()
            self._claims[job] += 1
            return job

    def release(self, job: Job[Any]) -> None:
        """Give up a claim. The work stops when the last one goes."""
        with self._lock:
            self._claims[job] -= 1
            if self._claims[job] <= 0:
                del self._claims[job]
                if job.active:
                    job.cancel()

    def _forget_oldest(self) -> None:
        while (
            len(self._shared) > MOST_SHARED_JOBS
            or sum(job.nbytes for job in self._shared.values()) > MOST_SHARED_BYTES
        ):
            self._shared.popitem(last=False)
