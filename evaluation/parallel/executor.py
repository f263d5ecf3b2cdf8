"""What threads, processes and a cluster have in common, and the one loop that keeps them busy."""

import pickle
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext, suppress
from queue import Empty, SimpleQueue
from typing import Any

import joblib

from evaluation.parallel.clock import is_compiling
from imputers import progress

Work = Callable[[Any], Any]

TICK = 0.1  # seconds between reports of progress
SECONDS_TO_JUDGE = 0.3  # of work, before the time left is guessed from it


class Lost(Exception):
    """A worker went away with an item, which must be handed out again."""


class Executor(ABC):
    """Somewhere to apply one function, given to its constructor, to many items."""

    @abstractmethod
    def slots(self, seconds_left: float) -> int:
        """How many items it can work on now, if the work would take so much longer as it goes."""

    @abstractmethod
    def submit(self, index: int, item: Any) -> Any:
        """Start on an item, and give its future."""

    @abstractmethod
    def close(self) -> None:
        """Stop whatever is under way."""

    def result(self, future: Any) -> Any:
        """The value of a finished future. May raise `Lost`."""
        return future.result()

    def share_done(self, index: int) -> float:
        """How far it has got with an item, if it can tell."""
        return 0.0

    def paused(self) -> AbstractContextManager[object]:
        """Inside, the work under way stops where it next reports progress, if it can."""
        return nullcontext()


def run_all(
    items: Sequence[Any],
    executors: Sequence[Executor],
    on_result: Callable[[int, Any], object],
    stage: Callable[[], str] = str,
) -> None:
    """Share out the items, pass on each result with its item's index, and close the executors.

    Only the calling thread talks to the watcher of progress. For as long as the watcher holds it,
    the work is paused.
    """
    waiting = deque(range(len(items)))
    held: dict[Executor, set[int]] = {executor: set() for executor in executors}
    finished: SimpleQueue[tuple[Executor, int, Any]] = SimpleQueue()
    seconds, share, n_done = 0.0, 0.0, 0

    def hand_out(executor: Executor, most: int) -> None:
        while waiting and len(held[executor]) < most:
            held[executor].add(index := waiting.popleft())
            future = executor.submit(index, items[index])
            future.add_done_callback(lambda f, index=index: finished.put((executor, index, f)))

    with ExitStack() as stack:
        for executor in executors:
            stack.enter_context(closing(executor))
        while n_done < len(items):
            left = seconds * (1 - share) / max(share, 0.01) if seconds > SECONDS_TO_JUDGE else 0.0
            slots = [executor.slots(left if waiting else 0.0) for executor in executors]
            # An item in reserve saves a worker the wait for the next, but would delay the end.
            reserve = 2 if len(waiting) > 4 * sum(slots) else 1
            for executor, count in zip(executors, slots, strict=True):
                hand_out(executor, count * reserve)
            start = time.perf_counter()
            with suppress(Empty):
                executor, index, future = finished.get(timeout=TICK)
                held[executor].remove(index)
                try:
                    on_result(index, executor.result(future))
                    n_done += 1
                except Lost:
                    waiting.appendleft(index)
            seconds += 0.0 if is_compiling() else time.perf_counter() - start
            partly = sum(e.share_done(index) for e, indexes in held.items() for index in indexes)
            share = max(share, (n_done + partly) / len(items))
            with ExitStack() as pauses:
                for executor in filter(held.get, executors):
                    pauses.enter_context(executor.paused())
                progress.report(share, stage() if any(slots) else "Waiting for a worker")


def packed(work: Work) -> bytes:
    """The function as bytes for `pickle.loads`, even if it holds a lambda."""
    return pickle.dumps(joblib.wrap_non_picklable_objects(work, keep_wrapper=False))
