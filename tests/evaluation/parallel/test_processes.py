import multiprocessing
import os
import subprocess
import sys
import threading
import time

import pytest
from sklearn.preprocessing import FunctionTransformer

from evaluation import compare
from evaluation.parallel import processes
from evaluation.parallel.executor import run_all
from imputers import progress
from tests.tables import ROOT, related

FRAME = related()[["height", "weight", "age"]]


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(processes, "WORTH_STARTING", 0)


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


@pytest.mark.parametrize(
    "in_worker",
    [lambda: None, lambda: os._exit(1), lambda: processes._work.clear()],
    ids=["well", "dying", "replaced"],
)
def test_any_number_of_workers_gives_the_same_scores(eager, tmp_path, in_worker):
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


def test_threads_and_processes_pause_while_the_watcher_holds_the_caller(eager, tmp_path):
    def work(file):
        while True:
            progress.report(0.0)
            with file.open("a") as steps:
                steps.write("x")
            time.sleep(0.01)

    files, pauses = [tmp_path / "thread", tmp_path / "process"], []

    def steps():
        return [file.stat().st_size if file.exists() else 0 for file in files]

    def hold(*_):
        if pauses and all(now > then for now, then in zip(steps(), pauses[1], strict=True)):
            raise progress.Cancelled  # both have gone on
        if all(steps()) and not pauses:
            for _ in range(2):
                time.sleep(0.7)
                pauses.append(steps())

    with progress.watching(hold), pytest.raises(progress.Cancelled):
        run_all(files, processes.local_executors(work, 2), print)
    assert pauses[0] == pauses[1]


def test_a_busy_worker_ends_with_its_parent():
    script = """
import os, time
from evaluation.parallel import executor, processes
processes.WORTH_STARTING = 0
def work(parent):
    if os.getpid() != parent:
        print("busy", flush=True)
    time.sleep(200)
executor.run_all([os.getpid()] * 2, processes.local_executors(work, 2), print)
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == "busy\n"
        parent.kill()
        # The output ends only once the worker, which shares it, has gone too.
        assert parent.communicate(timeout=60)[0] == ""


def test_a_small_grid_starts_no_process(monkeypatch):
    monkeypatch.delattr(processes.loky, "ProcessPoolExecutor")
    assert len(compare(FRAME, "median", repeats=3, workers=2)) == 6


def test_a_transformer_that_cannot_be_pickled_runs_here(eager):
    lock = threading.Lock()
    method = FunctionTransformer(lambda table: table.fillna(float(lock.locked())))
    assert (compare(FRAME, method, repeats=2, workers=2)["status"] == "ok").all()
