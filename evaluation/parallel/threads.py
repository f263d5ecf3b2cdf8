"""Work on threads of this process."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from evaluation.parallel.clock import uncounted
from evaluation.parallel.executor import Executor, Work, run_all
from imputers import progress
from imputers.numerics.threads import one_thread

Result = TypeVar("Result")

THREADS = 2


class Threads(Executor):
    def __init__(self, work: Work, count: int) -> None:
        self._work, self._count, self._pool = work, count, ThreadPoolExecutor(count)
        self._shares: dict[int, float] = {}
        self._pause, self._closed = threading.Lock(), False

    def slots(self, seconds_left: float) -> int:
        return self._count

    def submit(self, index: int, item: Any) -> Future[Any]:
        return self._pool.submit(self._run, index, item)

    def share_done(self, index: int) -> float:
        return self._shares.get(index, 0.0)

    def paused(self) -> AbstractContextManager[object]:
        return self._pause

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(cancel_futures=True)

    def _run(self, index: int, item: Any) -> Any:
        def watch(share: float, _: str) -> None:
            with uncounted(), self._pause:
                self._shares[index] = max(self.share_done(index), min(share, 1.0))
            if self._closed:
                raise progress.Cancelled

        with progress.watching(watch), one_thread():
            progress.report(0.0)
            return self._work(item)


def side_by_side(jobs: Sequence[Callable[[], Result]]) -> list[Result | Exception]:
    """Each job's result, or the error that it raised."""

    def attempt(job: Callable[[], Result]) -> Result | Exception:
        try:
            return job()
        except Exception as error:
            return error

    results: dict[int, Result | Exception] = {}
    run_all(jobs, [Threads(attempt, THREADS)], results.__setitem__)
    return [results[index] for index in range(len(jobs))]
