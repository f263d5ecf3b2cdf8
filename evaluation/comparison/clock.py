"""Time a method fairly: without the compiler's share."""

import threading
import time

from numba.core import event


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


_watch = _CompilerWatch()
event.register("numba:compiler_lock", _watch)


def work_seconds() -> float:
    """The CPU time that this thread has spent on anything but compiling."""
    return time.thread_time() - _watch.thread.seconds
