"""Guess how long a fill or a comparison will take, from timing small samples."""

from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from evaluation.comparison.candidates import Candidate, candidates_of
from evaluation.comparison.defaults import default_methods
from evaluation.comparison.grids import Grid
from evaluation.comparison.runs import Comparison
from evaluation.gaps.injection import inject
from evaluation.parallel.clock import work_seconds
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
    """Rough seconds on one core for `runs` fills by each method, compilation left out.

    Parameters
    ----------
    frame : DataFrame or 2-D array
    methods, ignore, schema
        As for `compare`.
    runs : int
    ratio : float, optional
        A share of the cells to hide beside the table's own gaps; 5% if it has none.

    Examples
    --------
    >>> frame = pd.DataFrame({"a": range(40), "b": range(0, 80, 2)})
    >>> estimate_seconds(frame, ["mean", "median"], runs=10) > 0
    True
    """
    frame = as_frame(frame)
    if frame.empty:
        return 0.0
    schema = schema_for(frame, schema, ignore=ignore)
    methods = default_methods(schema, frame).names if methods is None else methods
    # Settings of one method cost about the same, so the first stands for all.
    candidates = candidates_of(methods, with_mean=False)
    first = {candidate.base: candidate for candidate in reversed(candidates)}
    comparison = Comparison(frame, schema, candidates, Grid(), 0)
    # The estimate can be cancelled, but is no part of the work whose progress is shown.
    with one_thread(), progress.span(0.0, 0.0):
        seconds = {
            base: _one_fill(comparison, first[base], ratio) for base in progress.each([*first])
        }
    return runs * sum(seconds[candidate.base] for candidate in candidates)


class _OutOfTime(BaseException):
    """Stops a trial, with the seconds that the rest would take."""


def _one_fill(comparison: Comparison, candidate: Candidate, ratio: float | None) -> float:
    """Time growing samples until the budget is spent, then carry the last slopes on."""
    n_rows, n_columns = comparison.frame.shape
    size = max(FEWEST_ROWS, FIRST_CELLS // n_columns, 4 * (candidate.k or 0))
    trials: list[tuple[int, Floats]] = []
    while len(trials) < 2 or trials[-1][1].sum() < BUDGET:
        rows = n_rows if 2 * size > n_rows else size
        seconds = _trial(comparison, candidate, rows, ratio)
        if rows == n_rows:
            return float(seconds.sum())
        trials.append((rows, seconds))
        size *= GROWTH
    (few, quick), (rows, seconds) = trials[-2:]
    # Timing noise must not hide all growth behind a fixed cost.
    slopes = np.clip((seconds - quick) / (rows - few), 0.1 * seconds / rows, seconds / rows)
    learnt = min(n_rows, getattr(candidate.estimator, "most_rows", ROWS_LEARNT))
    return float(seconds.sum() + slopes @ [max(learnt - rows, 0), n_rows - rows])


def _trial(comparison: Comparison, candidate: Candidate, rows: int, ratio: float | None) -> Floats:
    """Seconds of learning and of filling. All of a foreign transformer's count as filling."""
    table = comparison.frame.sample(rows, random_state=np.random.default_rng(0))
    if ratio or not table.isna().any(axis=None):
        with suppress(InputError):
            table = inject(table, ratio or 0.05, schema=comparison.schema).table
    if not isinstance(candidate.estimator, Imputer):
        return np.array([0.0, _timed(lambda: comparison.fill(candidate, table, seed=0))])
    imputer = comparison.prepared(candidate, seed=0)
    learning = _timed(lambda: imputer.fit(table))
    cut_short = learning > LONGEST_TRIAL
    return np.array([learning, 0.0 if cut_short else _timed(lambda: imputer.impute(table))])


def _timed(work: Callable[[], object]) -> float:
    start = work_seconds()
    # What comes before the first report, such as encoding a wide table, is not paid again.
    first: list[float] = []

    def stop_in_time(done: float, _: str) -> None:
        now = work_seconds()
        first[:] = first or (now, done)
        spent, gained = now - first[0], done - first[1]
        if gained > 0.02 and spent > LONGEST_TRIAL:
            raise _OutOfTime((1 - done) * spent / gained)

    rest = 0.0
    try:
        # The run itself reports a failure; here only its time counts.
        with progress.watching(stop_in_time), suppress(Exception):
            work()
    except _OutOfTime as stop:
        rest = stop.args[0]
    return work_seconds() - start + rest
