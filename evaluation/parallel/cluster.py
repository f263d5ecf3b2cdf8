"""Run a comparison on a Dask cluster."""

import pickle
import time
from queue import Empty, SimpleQueue
from typing import Any

from evaluation.comparison.ledger import Ledger
from evaluation.comparison.runs import Bench, Row, Task
from evaluation.parallel.processes import packed
from imputers import InputError, progress

CONNECT_SECONDS = 5
WAIT_FOR_WORKERS = 60  # seconds


def run_on_cluster(ledger: Ledger, address: str) -> None:
    progress.report(ledger.share, "Connecting to the scheduler")
    client = _connect(address)
    try:
        _run(client, ledger)
    except InputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0][:200]
        raise InputError(
            f"The cluster at {address} could not finish ({cause}). Check that its scheduler is "
            "running and that its workers have this version of ImputeLab."
        ) from error
    finally:
        client.close()  # the scheduler drops whatever is still queued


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


def _run(client: Any, ledger: Ledger) -> None:
    # As a task, unlike scattered data, the table can be rebuilt when a worker dies.
    bench = client.submit(pickle.loads, packed(ledger.bench), pure=False)
    tasks = ledger.pending(max(1, _threads(client)))
    finished: SimpleQueue[Any] = SimpleQueue()
    futures = set(client.map(_run_task, tasks, bench=bench, pure=False))
    for future in futures:
        future.add_done_callback(finished.put)
    last_seen = time.monotonic()
    while futures:
        try:
            future = finished.get(timeout=0.25)
        except Empty:
            if time.monotonic() - last_seen > 2 and _threads(client):
                last_seen = time.monotonic()
        else:
            last_seen = time.monotonic()
            try:
                ledger.add(future.result(timeout=1))
                futures.remove(future)
            except TimeoutError:  # its worker died with the result, and another will redo it
                future.add_done_callback(finished.put)
        if client.status != "running":
            raise ConnectionError("the scheduler is gone")
        idle = time.monotonic() - last_seen
        if idle > WAIT_FOR_WORKERS and not _threads(client):
            raise InputError("The scheduler has no workers. Start some with `dask worker ADDRESS`.")
        progress.report(ledger.share, "Waiting for a worker" if idle > 3 else ledger.stage)


def _threads(client: Any) -> int:
    """0 if the scheduler is too busy to say, as waiting for it would hold up a cancel."""
    try:
        return sum(client.sync(client.scheduler.ncores, callback_timeout=1).values())
    except TimeoutError:
        return 0


def _run_task(task: Task, bench: Bench) -> list[Row]:
    return bench.run(task)
