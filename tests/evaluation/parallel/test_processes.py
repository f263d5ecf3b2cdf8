import multiprocessing
import os
import threading
import time

import pytest
from sklearn.preprocessing import FunctionTransformer

from evaluation import compare
from evaluation.parallel import processes as workers
from imputers import progress
from tests.tables import related

FRAME = related()[["height", "weight", "age"]]


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(workers, "MANY_CELLS", 0)


def waiting_for_a_worker(marker, in_worker=lambda: None):
    """A method that holds this process back until another has run it."""
    parent = os.getpid()

    def fill(table):
        if os.getpid() != parent:
            with marker.open("a") as file:
                file.write("x")
            in_worker()
        deadline = time.monotonic() + 120
        while not marker.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(0.05)
        return table.fillna(table.median())

    return FunctionTransformer(fill)


@pytest.mark.parametrize("in_worker", [lambda: None, lambda: os._exit(1)], ids=["well", "dying"])
def test_any_number_of_workers_gives_the_same_scores(eager, tmp_path, monkeypatch, in_worker):
    methods = [waiting_for_a_worker(tmp_path / "ran", in_worker), "iterative"]
    shared, alone = (compare(FRAME, methods, repeats=12, workers=n) for n in (2, 1))
    assert (tmp_path / "ran").exists()
    assert (shared["status"] == "ok").all()
    assert shared.drop(columns="seconds").equals(alone.drop(columns="seconds"))


def test_cancelling_ends_busy_workers(eager, tmp_path):
    def cancel(*_):
        if (tmp_path / "ran").exists():
            raise progress.Cancelled

    method = waiting_for_a_worker(tmp_path / "ran", lambda: time.sleep(600))
    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        compare(FRAME, method, workers=2)
    assert not multiprocessing.active_children()


def test_a_small_grid_starts_no_process(monkeypatch):
    monkeypatch.delattr(workers.loky, "ProcessPoolExecutor")
    assert len(compare(FRAME, "median", repeats=3, workers=2)) == 6


def test_a_transformer_that_cannot_be_pickled_runs_here(eager):
    lock = threading.Lock()
    method = FunctionTransformer(lambda table: table.fillna(float(lock.locked())))
    assert (compare(FRAME, method, repeats=2, workers=2)["status"] == "ok").all()
