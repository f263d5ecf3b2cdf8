"""Time a method fairly: on one thread, and without the compiler's share."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from numba.core import event
from threadpoolctl import ThreadpoolController


class _Compiling(threading.local):
    depth = 0
    seconds = 0.0


class _CompilerWatch(event.Listener):
    """Numba holds its lock both to compile a kernel and to load one from its cache."""

    def __init__(self) -> None:
        self.thread = _Compiling()

    def on_start(self, _: event.Event) -> None:
        self.thread.depth += 1
        if self.thread.depth == 1:
            self.thread.seconds -= time.thread_time()

    def on_end(self, _: event.Event) -> None:
        self.thread.depth -= 1
        if self.thread.depth == 0:
            self.thread.seconds += time.thread_time()


class _SharedLimit:
    """BLAS has one limit for the process: the first thread in sets it, the last out lifts it."""

    def __init__(self) -> None:
        self.lock, self.users, self.limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit.enter_context(_pools("blas").limit(limits=1))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.close()


_watch, _blas = _CompilerWatch(), _SharedLimit()
event.register("numba:compiler_lock", _watch)


def work_seconds() -> float:
    """The CPU time that this thread has spent on anything but compiling."""
    return time.thread_time() - _watch.thread.seconds


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep linear algebra on this thread: it is then timed, and sums in the same order anywhere."""
    with _blas, _pools("openmp").limit(limits=1):
        yield


@cache
def _pools(api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=api)
