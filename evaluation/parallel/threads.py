"""Run fills side by side, with progress and cancelling on the caller's thread."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from imputers import progress
from imputers.numerics.threads import one_thread

Result = TypeVar("Result")

THREADS = 2


def side_by_side(jobs: Sequence[Callable[[], Result]]) -> list[Result | Exception]:
    """Each job's result, or the error that it raised."""
    done, stopped = [0.0] * len(jobs), threading.Event()

    def run(index: int) -> Result | Exception:
        def watch(share: float, _: str) -> None:
            if stopped.is_set():
                raise progress.Cancelled
            done[index] = max(done[index], share)

        try:
            with progress.watching(watch), one_thread():
                return jobs[index]()
        except Exception as error:
            return error
        finally:
            done[index] = 1.0

    pool = ThreadPoolExecutor(THREADS)
    try:
        futures = [pool.submit(run, index) for index in range(len(jobs))]
        while wait(futures, timeout=0.2).not_done:
            progress.report(sum(done) / len(jobs))
        return [future.result() for future in futures]
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
