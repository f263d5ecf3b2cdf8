"""Work in further processes, which start only if they will pay. They are joblib's, never forked."""

import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import Any

import joblib
from joblib.externals import loky

from evaluation.parallel.clock import uncounted
from evaluation.parallel.executor import Executor, Lost, Work, packed
from evaluation.parallel.threads import Threads
from imputers import progress
from imputers.numerics.threads import one_thread

WORTH_STARTING = 4.0  # seconds of work left; a process takes about two to import the libraries
MEMORY_FOR_WORKERS = 4e9
BYTES_PER_CELL = 100  # a worker's copies of the table, and a method's own arrays
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def default_workers(cells: int) -> int:
    """All cores, but no more than a table of this size leaves memory for."""
    return max(1, min(joblib.cpu_count(), int(MEMORY_FOR_WORKERS / BYTES_PER_CELL / (cells + 1))))


def local_executors(work: Work, workers: int) -> list[Executor]:
    """A thread, which starts at once and does whatever a process cannot; and the processes."""
    pack = cache(partial(packed, work))
    return [Threads(work, 1), *(Process(pack) for _ in range(workers - 1))]


class Process(Executor):
    """One worker. A pipe tells it to pause, and by closing that its parent is gone."""

    def __init__(self, pack: Callable[[], bytes]) -> None:
        self._pack, self._broken = pack, False
        self._pool: Any = None
        self._loading: Future[Any] = Future()
        self._futures: list[Future[Any]] = []

    def slots(self, seconds_left: float) -> int:
        if self._pool is None and not self._broken and seconds_left >= WORTH_STARTING:
            self._start()
        return int(self._loading.done() and not self._broken)

    def submit(self, index: int, item: Any) -> Future[Any]:
        return self._call(_run, item)

    def result(self, future: Future[Any]) -> Any:
        error = future.exception()
        if error is None:
            return future.result()
        if isinstance(error, Lost) and self._loading.exception() is None:
            self._loading = self._call(_load, self._pack())
        else:
            self._broken = True
        raise Lost

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._sender.send(False)
        yield
        self._sender.send(True)

    def close(self) -> None:
        if self._pool is None:
            return
        # loky prints a traceback if it is shut down with a task that it has not yet passed on.
        while not all(future.running() or future.done() for future in self._futures):
            time.sleep(0.005)
        self._pool.shutdown(kill_workers=True)
        self._sender.close()
        self._receiver.close()

    def _start(self) -> None:
        try:
            work = self._pack()
        except Exception:
            self._broken = True  # a transformer that cannot travel runs here, to the same result
            return
        self._receiver, self._sender = multiprocessing.Pipe(duplex=False)
        self._pool = loky.ProcessPoolExecutor(
            1, initializer=_start_worker, initargs=(self._receiver,), env=ONE_THREAD
        )
        # As an argument of the initializer, the work would hold this process up for the imports.
        self._loading = self._call(_load, work)

    def _call(self, function: Work, argument: Any) -> Future[Any]:
        try:
            future = self._pool.submit(function, argument)
        except BrokenProcessPool as error:
            (future := Future()).set_exception(error)
        self._futures = [future, *(f for f in self._futures if not f.done())]
        return future


# What follows runs in the workers.
_work: list[Work] = []
_may_run = threading.Event()


def _start_worker(receiver: Connection) -> None:
    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                (_may_run.set if receiver.recv() else _may_run.clear)()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the caller's, which then ends this one
    _may_run.set()
    threading.Thread(target=listen, daemon=True).start()


def _load(work: bytes) -> None:
    _work[:] = [pickle.loads(work)]


def _run(item: Any) -> Any:
    def watch(*_: object) -> None:
        with uncounted():
            _may_run.wait()

    if not _work:  # loky has replaced a worker whose memory grew
        raise Lost
    with progress.watching(watch), one_thread():
        return _work[0](item)
