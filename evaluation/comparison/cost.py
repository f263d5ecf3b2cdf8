"""Guess how long a fill or a comparison will take, from timing small samples."""

from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from evaluation.comparison.candidates import Candidate, candidates_of
from evaluation.comparison.clock import work_seconds
from evaluation.comparison.defaults import default_methods
from evaluation.comparison.grids import Grid
from evaluation.comparison.runs import Bench
from evaluation.gaps.injection import inject
from evaluation.scoring.truth import as_frame
from imputers import Imputer, InputError, progress
from imputers.numerics.threads import one_thread
from imputers.table.codecs import Floats
from imputers.table.inference import schema_for
from imputers.table.schema import Schema

FIRST_CELLS = 2_000
FEWEST_ROWS = 50
GROWTH = 4
ROWS_LEARNT = 20_000  # about where our methods start to learn from a sample, unless they say
BUDGET = 0.1  # seconds for a trial, after which the sample grows no further
LONGEST_TRIAL = 0.4  # seconds, after which the rest of a trial is judged from its progress


def estimate_seconds(
    frame: pd.DataFrame,
    methods: Any,
    runs: int = 1,
    *,
    ratio: float | None = None,
    ignore: Collection[Hashable] | None = None,
    schema: Schema | None = None,
) -> float:
    """Rough CPU seconds on one core for `runs` fills by each method, compilation left out.

    The gaps are the table's own and a further `ratio` of its cells; 5% if there would be none.
    """
    frame = as_frame(frame)
    if frame.empty:
        return 0.0
    schema = schema_for(frame, schema, ignore=ignore)
    methods = default_methods(schema).names if methods is None else methods
    # Settings of one method cost about the same, so the first stands for all.
    candidates = candidates_of(methods, with_mean=False)
    first = {candidate.base: candidate for candidate in reversed(candidates)}
    bench = Bench(frame, candidates, Grid(), 0, schema)
    with one_thread():
        seconds = {base: _one_fill(bench, first[base], ratio) for base in progress.each([*first])}
    return runs * sum(seconds[candidate.base] for candidate in candidates)


class _OutOfTime(BaseException):
    """Stops a trial, with the share of it that was done."""


def _one_fill(bench: Bench, candidate: Candidate, ratio: float | None) -> float:
    """Time growing samples until the budget is spent, then carry the last slopes on."""
    n_rows, n_columns = bench.frame.shape
    size = max(FEWEST_ROWS, FIRST_CELLS // n_columns, 4 * (candidate.k or 0))
    trials: list[tuple[int, Floats]] = []
    while len(trials) < 2 or trials[-1][1].sum() < BUDGET:
        rows = n_rows if 2 * size > n_rows else size
        seconds = _trial(bench, candidate, rows, ratio)
        if rows == n_rows:
            return float(seconds.sum())
        trials.append((rows, seconds))
        size *= GROWTH
    (few, quick), (rows, seconds) = trials[-2:]
    # Timing noise must not hide all growth behind a fixed cost.
    slopes = np.clip((seconds - quick) / (rows - few), 0.1 * seconds / rows, seconds / rows)
    learnt = min(n_rows, getattr(candidate.estimator, "most_rows", ROWS_LEARNT))
    return float(seconds.sum() + slopes @ [max(learnt - rows, 0), n_rows - rows])


def _trial(bench: Bench, candidate: Candidate, rows: int, ratio: float | None) -> Floats:
    """Seconds of learning and of filling. All of a foreign transformer's count as filling."""
    table = bench.frame.sample(rows, random_state=np.random.default_rng(0))
    if ratio or not table.isna().any(axis=None):
        with suppress(InputError):
            table = inject(table, ratio or 0.05, schema=bench.schema).table
    if not isinstance(candidate.estimator, Imputer):
        return np.array([0.0, _timed(lambda: bench.fill(candidate, table, seed=0))])
    imputer = bench.prepared(candidate, seed=0)
    learning = _timed(lambda: imputer.fit(table))
    cut_short = learning > LONGEST_TRIAL
    return np.array([learning, 0.0 if cut_short else _timed(lambda: imputer.impute(table))])


def _timed(work: Callable[[], object]) -> float:
    start = work_seconds()

    def stop_in_time(done: float, _: str) -> None:
        if done > 0.02 and work_seconds() - start > LONGEST_TRIAL:
            raise _OutOfTime(done)

    try:
        # The run itself reports a failure; here only its time counts.
        with progress.watching(stop_in_time), suppress(Exception):
            work()
    except _OutOfTime as stop:
        return float((work_seconds() - start) / stop.args[0])
    return work_seconds() - start
