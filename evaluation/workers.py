"""Run a comparison on this machine: here at once, and in further processes if they will pay."""

import pickle
from concurrent.futures import Future
from dataclasses import replace
from queue import SimpleQueue
from typing import Any

import joblib
from joblib.externals import loky

from evaluation.bench import Bench, Row, Task
from evaluation.clock import one_thread, work_seconds
from evaluation.ledger import Ledger
from imputers import progress

WORTH_STARTING = 4.0  # seconds of work left; a process takes about two to import the libraries
MANY_CELLS = 5_000_000  # over all runs: long work whatever the methods are
MEMORY_FOR_WORKERS = 4e9
BYTES_PER_CELL = 100  # a worker's copies of the table, and a method's own arrays
IDLE_SECONDS = 5  # after which a worker leaves, should this process have been killed
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_bench_of_worker: list[Bench] = []  # filled in worker processes only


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

    with one_thread(), _Helpers(ledger, workers - 1) as helpers:
        for place, task in enumerate(tasks):
            helpers.withdraw(task)
            if not (task := ledger.rest_of(task)).methods:
                continue
            for method, run in bench.runs(task):
                if helpers.wanted and worth_starting():
                    helpers.start(tasks[:place:-1])
                if ledger.lacks(task, method):
                    end = ledger.share + 1 / len(ledger.rows)
                    with progress.span(ledger.share, min(end, 1.0), ledger.stage):
                        ledger.add([run()])
                helpers.collect()


def packed(bench: Bench) -> bytes:
    """The bench without what it has cached."""
    return pickle.dumps(joblib.wrap_non_picklable_objects(replace(bench), keep_wrapper=False))


class _Helpers:
    def __init__(self, ledger: Ledger, wanted: int) -> None:
        self.ledger, self.wanted = ledger, wanted
        self.pool: Any = None
        self.futures: dict[Task, Future[list[Row]]] = {}
        self.finished: SimpleQueue[Future[list[Row]]] = SimpleQueue()

    def __enter__(self) -> "_Helpers":
        return self

    def __exit__(self, *_: object) -> None:
        if self.pool:
            self.pool.shutdown(kill_workers=True)
        self.collect()

    def start(self, tasks: list[Task]) -> None:
        count, self.wanted = min(self.wanted, len(tasks)), 0
        if not count:
            return
        try:
            bench = packed(self.ledger.bench)
        except (pickle.PicklingError, TypeError):
            return  # a transformer that cannot travel runs here, to the same result
        self.pool = loky.ProcessPoolExecutor(
            count, timeout=IDLE_SECONDS, initializer=_unpack, initargs=(bench,), env=ONE_THREAD
        )
        for task in tasks:
            self.futures[task] = self.pool.submit(_run, task)
            self.futures[task].add_done_callback(self.finished.put)

    def withdraw(self, task: Task) -> None:
        if task in self.futures:
            self.futures.pop(task).cancel()

    def collect(self) -> None:
        while not self.finished.empty():
            future = self.finished.get()
            if not future.cancelled() and future.exception() is None:
                self.ledger.add(future.result())


def _unpack(bench: bytes) -> None:
    _bench_of_worker.append(pickle.loads(bench))


def _run(task: Task) -> list[Row]:
    return _bench_of_worker[0].run(task)
