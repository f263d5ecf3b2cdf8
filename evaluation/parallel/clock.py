"""Time work fairly: without the compiler's share, and without pauses.

The clock is the wall's. Those for processor time tick only every 16 ms on Windows, which is
longer than many fills take.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class _Uncounted(threading.local):
    depth = 0
    seconds = 0.0

    def begin(self) -> None:
        self.depth += 1
        if self.depth == 1:
            self.seconds -= time.perf_counter()

    def end(self) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.seconds += time.perf_counter()


class _CompilerListener(event.Listener):
    """Numba holds its lock both to compile a kernel and to load one from its cache."""

    def on_start(self, _: event.Event) -> None:
        _uncounted.begin()
        _compiling.append(None)

    def on_end(self, _: event.Event) -> None:
        _compiling.pop()
        _uncounted.end()


_uncounted = _Uncounted()
_compiling: list[None] = []  # a count that threads can share
event.register("numba:compiler_lock", _CompilerListener())


def work_seconds() -> float:
    """A clock that stands still while this thread compiles or is paused."""
    return time.perf_counter() - _uncounted.seconds


def is_compiling() -> bool:
    """Whether any thread of this process is compiling."""
    return bool(_compiling)


@contextmanager
def uncounted() -> Iterator[None]:
    _uncounted.begin()
    try:
        yield
    finally:
        _uncounted.end()
