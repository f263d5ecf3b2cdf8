"""Guess how long a fill or a comparison will take, from timing small samples."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from evaluation.bench import Bench, names_of
from evaluation.candidates import Candidate, candidates_of
from evaluation.clock import one_thread, work_seconds
from evaluation.grids import Grid
from evaluation.injection import inject
from evaluation.truth import as_frame
from imputers import progress

FIRST_CELLS = 2_000
FEWEST_ROWS = 50
GROWTH = 4
BUDGET = 0.1  # seconds for a trial, after which the sample grows no further
LONGEST_TRIAL = 0.4  # seconds, after which the rest of a trial is judged from its progress


def estimate_seconds(
    frame: pd.DataFrame,
    methods: Any,
    runs: int = 1,
    *,
    ratio: float | None = None,
    ignore: Collection[Hashable] | None = None,
) -> float:
    """Rough CPU seconds on one core for `runs` fills by each method, compilation left out.

    The gaps are the table's own and a further `ratio` of its cells; 5% if there would be none.
    """
    frame = as_frame(frame)
    if frame.empty:
        return 0.0
    # Settings of one method cost about the same, so the first stands for all.
    candidates = candidates_of(methods, with_mean=False)
    first = {candidate.base: candidate for candidate in reversed(candidates)}
    bench = Bench(frame, candidates, Grid(), 0, names_of(ignore), None)
    with one_thread():
        seconds = {base: _one_fill(bench, first[base], ratio) for base in progress.each([*first])}
    return runs * sum(seconds[candidate.base] for candidate in candidates)


class _OutOfTime(BaseException):
    """Stops a trial, with the share of it that was done."""


def _one_fill(bench: Bench, candidate: Candidate, ratio: float | None) -> float:
    """Time growing samples until the budget is spent, then carry the last slope on."""
    n_rows, n_columns = bench.frame.shape
    size = max(FEWEST_ROWS, FIRST_CELLS // n_columns, 4 * (candidate.k or 0))
    trials: list[tuple[int, float]] = []
    while len(trials) < 2 or trials[-1][1] < BUDGET:
        rows = n_rows if 2 * size > n_rows else size
        seconds = _trial(bench, candidate, rows, ratio)
        if rows == n_rows:
            return seconds
        trials.append((rows, seconds))
        size *= GROWTH
    (few, quick), (rows, seconds) = trials[-2:]
    # Timing noise must not hide all growth behind a fixed cost.
    slope = np.clip((seconds - quick) / (rows - few), 0.1 * seconds / rows, seconds / rows)
    return float(seconds + slope * (n_rows - rows))


def _trial(bench: Bench, candidate: Candidate, rows: int, ratio: float | None) -> float:
    table = bench.frame.sample(rows, random_state=np.random.default_rng(0))
    start = work_seconds()

    def stop_in_time(done: float, _: str) -> None:
        if done > 0.05 and work_seconds() - start > LONGEST_TRIAL:
            raise _OutOfTime(done)

    try:
        if ratio or not table.isna().any(axis=None):
            table = inject(table, ratio or 0.05, ignore=bench.ignore).table
        start = work_seconds()
        with progress.watching(stop_in_time):
            bench.fill(candidate, table, seed=0)
    except _OutOfTime as stop:
        return float((work_seconds() - start) / stop.args[0])
    except Exception:  # the run itself reports a failure; here only its time counts
        pass
    return work_seconds() - start
