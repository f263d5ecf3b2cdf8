import contextvars
import threading
import time

import numpy as np
import pytest

from imputelab.dashboard.jobs import board as job_board
from imputelab.dashboard.jobs.board import JobBoard
from imputelab.dashboard.jobs.job import Job, Lane, footprint
from imputers import InputError, progress
from tests.imputelab.dashboard.jobs.gate import Gate

PATIENCE = 30


def test_jobs_wait_in_order_and_know_their_place():
    lane, gate, order = Lane(turns=1, slice_seconds=1e9), Gate(), []
    first = Job(0, gate, lane)
    others = [Job(n, lambda n=n: order.append(n), lane) for n in (1, 2, 3)]
    assert [job.position for job in (first, *others)] == [0, 1, 2, 3]
    gate.opened.set()
    assert others[-1].wait(PATIENCE)
    assert order == [1, 2, 3]


def test_a_long_job_lets_a_short_one_pass():
    lane, gate = Lane(turns=1, slice_seconds=0), Gate()
    long = Job("long", gate, lane)
    assert gate.entered.wait(PATIENCE)
    assert Job("short", lambda: None, lane).wait(PATIENCE)
    assert long.active
    assert long.interim == "so far"
    gate.opened.set()
    assert long.wait(PATIENCE)
    assert long.result == "result"


def test_a_paused_jobs_other_threads_pause_too():
    steps, stop, lane = [], threading.Event(), Lane(turns=1, slice_seconds=0.05)

    def count():
        while not stop.wait(0.001):
            progress.report(0.5)
            steps.append(None)

    def work():
        helper = threading.Thread(target=contextvars.copy_context().run, args=[count])
        helper.start()
        helper.join()

    def steps_meanwhile():
        time.sleep(0.02)
        before = len(steps)
        time.sleep(0.1)
        return len(steps) - before

    long, short = Job("long", work, lane), Job("short", steps_meanwhile, lane)
    ended = short.wait(PATIENCE)
    stop.set()
    assert ended
    assert short.result <= 1  # one that was under way
    assert long.wait(PATIENCE)


def test_running_and_waiting_jobs_can_be_cancelled():
    lane, gates = Lane(turns=1, slice_seconds=1e9), [Gate(), Gate()]
    running, waiting = (Job(0, gate, lane) for gate in gates)
    assert gates[0].entered.wait(PATIENCE)
    for job in (waiting, running):
        job.cancel()
        assert job.wait(PATIENCE)
        assert job.state == "cancelled"
    assert gates[1].runs == 0


@pytest.mark.parametrize(
    ("error", "shown"), [(InputError("Lower k."), "Lower k."), (KeyError("secret"), "(KeyError)")]
)
def test_a_failure_becomes_a_sentence(error, shown):
    def fail():
        raise error

    job = Job(0, fail, Lane(1, 1))
    assert job.wait(PATIENCE)
    assert shown in job.error
    assert "secret" not in job.error


def test_shared_work_runs_once_and_outlasts_one_visitors_cancel():
    board, gate = JobBoard(), Gate()
    mine, yours = (board.claim("key", gate, shared=True, long=True) for _ in range(2))
    board.release(mine)
    gate.opened.set()
    assert yours.wait(PATIENCE)
    assert (yours.result, gate.runs) == ("result", 1)


def test_private_work_is_never_shared():
    board = JobBoard()
    jobs = [board.claim("key", lambda n=n: n, shared=False, long=False) for n in range(2)]
    assert [job.wait(PATIENCE) and job.result for job in jobs] == [0, 1]


def test_cancelled_shared_work_starts_afresh():
    board = JobBoard()
    board.release(board.claim("key", Gate(), shared=True, long=True))
    again = board.claim("key", lambda: "fresh", shared=True, long=True)
    assert again.wait(PATIENCE)
    assert again.result == "fresh"


def test_the_oldest_shared_results_are_forgotten(monkeypatch):
    monkeypatch.setattr(job_board, "MOST_SHARED_JOBS", 2)
    board = JobBoard()
    jobs = [board.claim(n, list, shared=True, long=False) for n in range(3)]
    assert board.claim(2, list, shared=True, long=False) is jobs[2]
    assert board.claim(0, list, shared=True, long=False) is not jobs[0]


def test_footprint_counts_arrays():
    own, borrowed = np.zeros((1000, 100)).T, np.zeros(10**6)
    assert footprint({"a": own, "b": borrowed}, (borrowed,)) == pytest.approx(800_000, rel=0.01)
