"""Methods × combinations × repeats, on shared masks."""

from collections.abc import Collection, Hashable, Iterable
from numbers import Integral
from typing import Any

import pandas as pd

from evaluation.comparison.candidates import candidates_of
from evaluation.comparison.defaults import default_methods
from evaluation.comparison.grids import Grid
from evaluation.comparison.ledger import Ledger
from evaluation.comparison.runs import Bench
from evaluation.gaps.injection import check_seed
from evaluation.parallel.cluster import run_on_cluster
from evaluation.parallel.processes import default_workers, run_locally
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
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """A row of scores for each method, combination and repeat. The mean always takes part.

    `methods` are names, labels such as "ci(k=3)" or transformers, in a list or mapped from labels
    of your own; by default, every method. A `grid` stands in for the four lists. `workers` is the
    most processes to use, by default one for each core.
    """
    grid = grid or Grid(ratios, patterns, models, mechanisms)
    frame = as_frame(frame)
    schema = schema_with(frame, schema, ignore, target)
    return complete(plan(frame, methods, grid, repeats, seed, schema), workers, scheduler)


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
    frame: pd.DataFrame,
    methods: Any,
    grid: Grid,
    repeats: int,
    seed: int,
    schema: Schema,
) -> Ledger:
    """The runs of a comparison, checked and none made yet."""
    candidates = candidates_of(default_methods(schema).names if methods is None else methods)
    check_size(len(candidates), grid, repeats)
    check_seed(seed)
    bench = Bench(frame, candidates, grid, int(seed), schema)
    if not bench.truth.hideable.any():
        raise InputError("The table has no usable column. Mark one as numerical or categorical.")
    return Ledger(bench, repeats)


def complete(ledger: Ledger, workers: int | None, scheduler: str | None) -> pd.DataFrame:
    """Make the runs that the ledger lacks."""
    if workers is None or workers == -1:
        workers = default_workers(ledger.bench.frame.size)
    if not (isinstance(workers, Integral) and 1 <= workers <= 256):
        raise InputError(f"Workers must be a whole number from 1 to 256, not {workers!r}.")
    if scheduler is None:
        run_locally(ledger, workers)
    elif ledger.left:
        run_on_cluster(ledger, scheduler)
    progress.report(1.0, ledger.stage)
    return ledger.table()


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
