"""Work on a Dask cluster."""

import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from evaluation.parallel.executor import Executor, Lost, Work, packed
from imputers import InputError
from imputers.numerics.threads import one_thread

CONNECT_SECONDS = 5
WAIT_FOR_WORKERS = 60  # seconds
RECOUNT_SECONDS = 1


class Cluster(Executor):
    def __init__(self, work: Work, address: str) -> None:
        self._address, self._threads = address, 0
        self._client = _connect(address)
        self._counted, self._last_seen = -float("inf"), time.monotonic()
        with self._explaining_errors():
            # As a task, unlike scattered data, the work can be rebuilt when a worker dies.
            self._work = self._client.submit(pickle.loads, packed(work), pure=False)

    def slots(self, seconds_left: float) -> int:
        now = time.monotonic()
        with self._explaining_errors():
            if self._client.status != "running":
                raise ConnectionError("the scheduler is gone")
            if now - self._counted > RECOUNT_SECONDS:
                # Waiting for a scheduler that is too busy to say would hold up a cancel.
                with suppress(TimeoutError):
                    cores = self._client.sync(self._client.scheduler.ncores, callback_timeout=1)
                    self._threads = sum(cores.values())
                self._counted = time.monotonic()
        if self._threads:
            self._last_seen = now
        elif now - self._last_seen > WAIT_FOR_WORKERS:
            raise InputError("The scheduler has no workers. Start some with `dask worker ADDRESS`.")
        return self._threads

    def submit(self, index: int, item: Any) -> Any:
        with self._explaining_errors():
            return self._client.submit(_run, self._work, item, pure=False)

    def result(self, future: Any) -> Any:
        with self._explaining_errors(), suppress(TimeoutError):
            return future.result(timeout=5)
        raise Lost  # its worker died with the result

    def close(self) -> None:
        self._client.close()  # the scheduler drops whatever is still queued

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.close()
            cause = f"{type(error).__name__}: {error}".partition("\n")[0][:200]
            raise InputError(
                f"The cluster at {self._address} could not finish ({cause}). Check that its "
                "scheduler is running and that its workers have this version of ImputeLab."
            ) from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. Install it with: pip install 'imputelab[cluster]'"
        ) from None
    try:
        # Given no address, Dask would start a cluster of its own.
        if not (isinstance(address, str) and address.strip()):
            raise ValueError(address)
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from None


def _run(work: Work, item: Any) -> Any:
    with one_thread():
        return work(item)
