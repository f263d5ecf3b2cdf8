"""Linear algebra on one thread.

It then sums in the same order on any machine, and its time is the calling thread's. The matrices
are small, so further threads would mostly spin, and take the cores from other work.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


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


_blas = _SharedLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    with _blas, _pools("openmp").limit(limits=1):
        yield


@cache
def _pools(api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=api)
