"""Methods × combinations × repeats, on shared masks."""

from collections.abc import Collection, Hashable, Iterable
from numbers import Integral
from typing import Any

import pandas as pd

from evaluation.comparison.candidates import candidates_of
from evaluation.comparison.defaults import default_methods
from evaluation.comparison.grids import Grid
from evaluation.comparison.run_log import RunLog
from evaluation.comparison.runs import Comparison
from evaluation.gaps.injection import check_seed
from evaluation.parallel.cluster import Cluster
from evaluation.parallel.executor import Executor, run_all
from evaluation.parallel.processes import default_workers, local_executors
from evaluation.scoring.truth import as_frame
from imputers import InputError, progress
from imputers.table.inference import schema_for
from imputers.table.schema import Schema

MOST_REPEATS = 1_000
MOST_RUNS = 200_000


def compare(
    frame: pd.DataFrame,
    methods: Any = None,
    ratios: Iterable[float] = (0.05,),
    patterns: Iterable[str] = ("free",),
    models: Iterable[str] = ("overall",),
    mechanisms: Iterable[str] = ("mcar",),
    repeats: int = 10,
    seed: int = 0,
    *,
    grid: Grid | None = None,
    schema: Schema | None = None,
    ignore: Collection[Hashable] | None = None,
    target: Hashable | None = None,
    time: Hashable | None = None,
    group: Hashable | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """A row of scores for each method, combination and repeat. The mean always takes part.

    Parameters
    ----------
    frame : DataFrame or 2-D array
    methods : list or mapping, optional
        Names, labels such as "ci(k=3)" or transformers, perhaps mapped from labels of your own.
        By default, all that apply to the table and are quick enough on it.
    ratios, patterns, models, mechanisms : list
        The settings of `inject`. Every combination of them is run.
    repeats : int
        Masks for each combination.
    seed : int
    grid : Grid, optional
        Stands in for the four lists.
    schema : Schema, optional
        What hiding, every method and scoring go by. By default the plain one.
    ignore, target, time, group : optional
        Columns to leave out, the class column, and those that order and group the rows.
    workers : int, optional
        The most processes to use; by default one for each core.
    scheduler : str, optional
        The address of a Dask cluster to run on.

    Examples
    --------
    >>> frame = pd.DataFrame({"a": range(40), "b": range(0, 80, 2)})
    >>> scores = compare(frame, ["knn"], repeats=3)
    >>> scores.groupby("method")["skill"].mean().idxmax()
    'knn'
    """
    frame, grid = as_frame(frame), grid or Grid(ratios, patterns, models, mechanisms)
    schema = schema_with(frame, schema, ignore, target).overruled(time=time, group=group)
    defaults = default_methods(schema, frame)
    log = plan(frame, schema, defaults.names if methods is None else methods, grid, repeats, seed)
    scores = complete(log, workers, scheduler)
    if methods is None and defaults.too_slow:
        scores.attrs["notes"] = (defaults.sentence,)
    return scores


def schema_with(
    frame: pd.DataFrame,
    schema: Schema | None,
    ignore: Collection[Hashable] | None,
    target: Hashable | None,
) -> Schema:
    if target is not None and target not in frame.columns:
        raise InputError(f"The table has no class column {target!r}. Choose one of its columns.")
    return schema_for(frame, schema, ignore=ignore, target=target)


def plan(
    frame: pd.DataFrame, schema: Schema, methods: Any, grid: Grid, repeats: int, seed: int
) -> RunLog:
    """The runs of a comparison, checked and none made yet."""
    candidates = candidates_of(methods)
    check_size(len(candidates), grid, repeats)
    check_seed(seed)
    comparison = Comparison(frame, schema, candidates, grid, int(seed))
    if not comparison.truth.hideable.any():
        raise InputError("The table has no column to fill. Mark one as numerical or categorical.")
    return RunLog(comparison, repeats)


def complete(log: RunLog, workers: int | None, scheduler: str | None) -> pd.DataFrame:
    """Make the runs that the log lacks."""
    if workers is None or workers == -1:
        workers = default_workers(log.comparison.frame.size)
    if not (isinstance(workers, Integral) and 1 <= workers <= 256):
        raise InputError(f"Workers must be a whole number from 1 to 256, not {workers!r}.")
    with progress.span(log.share, 1.0):
        work, executors = log.comparison.run, list[Executor]()
        if scheduler is None:
            executors = local_executors(work, workers)
        elif log.left:
            progress.report(0.0, "Connecting to the scheduler")
            executors = [Cluster(work, scheduler)]
            workers = max(1, executors[0].slots(0.0))
        run_all(log.pending(workers), executors, lambda _, rows: log.add(rows), log.stage)
    progress.report(1.0, log.stage())
    return log.table()


def check_size(n_methods: int, grid: Grid, repeats: Any) -> None:
    if not (isinstance(repeats, Integral) and 1 <= int(repeats) <= MOST_REPEATS):
        raise InputError(
            f"Repeats must be a whole number from 1 to {MOST_REPEATS:,}, not {repeats!r}."
        )
    if (runs := n_methods * len(grid.combinations) * int(repeats)) > MOST_RUNS:
        raise InputError(
            f"That is {runs:,} runs; the limit is {MOST_RUNS:,}. "
            "Use fewer methods, combinations or repeats."
        )
