import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from evaluation import compare
from evaluation.parallel import cluster
from imputers import InputError, progress
from tests.tables import ROOT, related

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path):
    """A function that starts a Dask process; all are ended after the test."""
    pytest.importorskip("distributed")
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "dask.log").open("w"))

        def start(role, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *arguments]
            process = stack.enter_context(subprocess.Popen(command, cwd=ROOT, stderr=log))
            stack.callback(process.kill)
            return process

        yield start


def start_scheduler(dask, tmp_path):
    file = tmp_path / "scheduler.json"
    process = dask("scheduler", "--port", "0", "--scheduler-file", file)
    while not (file.exists() and file.read_text().endswith("}")):
        assert process.poll() is None
        time.sleep(0.1)
    return process, json.loads(file.read_text())["address"]


def test_killing_a_worker_changes_nothing_and_losing_the_scheduler_is_said(
    dask, tmp_path, monkeypatch
):
    from distributed import Client

    scheduler, address = start_scheduler(dask, tmp_path)
    options = ["--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
    workers = [dask("worker", address, *options) for _ in range(2)]
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)

    def killing(process):
        return progress.watching(lambda done, _: 0.2 < done < 0.9 and process.kill())

    settings = {"frame": related(), "methods": ["knn", "median"], "repeats": 30}
    with killing(workers[0]):
        shared = compare(**settings, scheduler=address)
    assert workers[0].wait(timeout=10) != 0
    assert shared.drop(columns="seconds").equals(compare(**settings).drop(columns="seconds"))
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    with killing(scheduler), pytest.raises(InputError, match="could not finish"):
        compare(**settings, scheduler=address)


def test_a_scheduler_without_workers_is_not_waited_for_for_ever(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "WAIT_FOR_WORKERS", 0.3)
    with pytest.raises(InputError, match="no workers"):
        compare(related(), "median", scheduler=start_scheduler(dask, tmp_path)[1])


def test_an_unreachable_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at '{address}'"):
            compare(related(), "median", scheduler=address)


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"imputelab\[cluster\]"):
        compare(related(), "median", scheduler="")
