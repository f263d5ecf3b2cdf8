"""Run a comparison on this machine: here at once, and in further processes if they will pay."""

import pickle
import signal
import threading
import time
from collections import deque
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache
from queue import SimpleQueue
from typing import Any

import joblib
from joblib.externals import loky

from evaluation.comparison.clock import work_seconds
from evaluation.comparison.ledger import Ledger
from evaluation.comparison.runs import Bench, Row, Task
from imputers import progress
from imputers.numerics.threads import one_thread

WORTH_STARTING = 4.0  # seconds of work left; a process takes about two to import the libraries
MANY_CELLS = 5_000_000  # over all runs: long work whatever the methods are
MEMORY_FOR_WORKERS = 4e9
BYTES_PER_CELL = 100  # a worker's copies of the table, and a method's own arrays
IDLE_SECONDS = 10  # after which a worker leaves, should this process have been killed
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_packed_bench: list[bytes] = []  # filled in worker processes only


def default_workers(cells: int) -> int:
    """All cores, but no more than a table of this size leaves memory for."""
    return max(1, min(joblib.cpu_count(), int(MEMORY_FOR_WORKERS / BYTES_PER_CELL / (cells + 1))))


def run_locally(ledger: Ledger, workers: int) -> None:
    """Work from the first task on, while other processes work from the last one back.

    Nothing ever waits for them: a task that they have not finished is done here as well.
    """
    tasks, bench = ledger.pending(workers), ledger.bench
    start, at_start = work_seconds(), ledger.left

    def worth_starting() -> bool:
        spent, done = work_seconds() - start, at_start - ledger.left
        slow = spent > 0.3 and spent / max(done, 1) * ledger.left > WORTH_STARTING
        return ledger.left > 1 and (slow or bench.frame.size * ledger.left > MANY_CELLS)

    with one_thread(), _Helpers(ledger, workers - 1, tasks) as helpers:
        for task in tasks:
            helpers.withdraw_first()
            if not (task := ledger.rest_of(task)).methods:
                continue
            for method, run in bench.runs(task):
                if helpers.wanted and worth_starting():
                    helpers.start()
                if ledger.lacks(task, method):
                    end = ledger.share + 1 / len(ledger.rows)
                    with progress.span(ledger.share, min(end, 1.0), ledger.stage):
                        ledger.add([run()])
                helpers.collect()


def packed(bench: Bench) -> bytes:
    """The bench without what it has cached."""
    return pickle.dumps(joblib.wrap_non_picklable_objects(replace(bench), keep_wrapper=False))


class _Helpers:
    """Worker processes, each with a task in hand and one waiting."""

    def __init__(self, ledger: Ledger, wanted: int, tasks: list[Task]) -> None:
        self.ledger, self.wanted, self.free = ledger, wanted, deque(tasks)
        self.pool: Any = None
        self.lock = threading.Lock()
        self.given: set[Future[list[Row]]] = set()
        self.results: SimpleQueue[list[Row]] = SimpleQueue()

    def __enter__(self) -> "_Helpers":
        return self

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.free.clear()
            given = list(self.given)
        # loky prints a traceback if it is shut down with a task that it has not yet passed on.
        while not all(future.running() or future.done() for future in given):
            time.sleep(0.005)
        if self.pool:
            self.pool.shutdown(kill_workers=True)
        self.collect()

    def start(self) -> None:
        count, self.wanted = min(self.wanted, len(self.free)), 0
        if not count:
            return
        try:
            bench = packed(self.ledger.bench)
        except Exception:
            return  # a transformer that cannot travel runs here, to the same result
        self.pool = loky.ProcessPoolExecutor(
            count,
            timeout=IDLE_SECONDS,
            initializer=_start_worker,
            initargs=(bench,),
            env=ONE_THREAD,
        )
        for _ in range(2 * count):
            self._give()

    def withdraw_first(self) -> None:
        with self.lock:
            if self.free:
                self.free.popleft()

    def collect(self) -> None:
        while not self.results.empty():
            self.ledger.add(self.results.get())

    def _give(self) -> None:
        with self.lock:
            if not self.free:
                return
            try:
                future = self.pool.submit(_run, self.free.pop())
            except BrokenProcessPool:
                return
            self.given.add(future)
        future.add_done_callback(self._take)

    def _take(self, future: Future[list[Row]]) -> None:
        with self.lock:
            self.given.remove(future)
        if future.exception() is None:
            self.results.put(future.result())
            self._give()


def _start_worker(bench: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the caller's, which then ends this one
    _packed_bench.append(bench)


@cache
def _bench() -> Bench:
    return pickle.loads(_packed_bench[0])


def _run(task: Task) -> list[Row]:
    return _bench().run(task)
