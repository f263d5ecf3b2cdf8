"""Filling a table part by part, with best guesses or with values drawn one after another."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from imputers.mosaic.forecast import Forecast
from imputers.mosaic.rows.model import RowModel
from imputers.mosaic.series.model import SeriesModel
from imputers.mosaic.series.surroundings import Surroundings
from imputers.mosaic.series.timeline import Mask, Timeline
from imputers.mosaic.series.windows import Window, windows
from imputers.numerics.randomness import row_seeds
from imputers.table.codecs import Floats
from imputers.table.encoding import Encoded
from imputers.table.ordering import Rows

# A row's first gaps are drawn one at a time. Later ones, which those already pin down, in batches.
SINGLY = 6
GROWTH = 1.5
WINDOW = 12_000  # rows

Seeds = NDArray[np.uint64]


@dataclass(frozen=True)
class Step:
    """Some gaps of one column, filled."""

    index: int
    rows: Rows
    forecast: Forecast
    values: Floats
    around: Surroundings | None = None


Part = Callable[[], Iterator[Step]]


def parts(
    model: RowModel,
    series: SeriesModel | None,
    table: Encoded,
    seed: int | None,
    only: int | None = None,
) -> list[Part]:
    """The work, in parts that don't depend on each other. With a `seed`, values are drawn.

    With `only`, just enough of it to fill that row as it would be among all.
    """
    alone = np.ones(len(table), np.bool_)
    work: list[Part] = []
    if series is not None and table.ordering is not None:
        timeline, known = Timeline.of(table.ordering, series.origin, series.step), ~table.unknown()
        alone[timeline.rows] = False
        work = [
            partial(_fill_window, model, series, table, known, timeline, window, seed, only)
            for window in windows(timeline, WINDOW)
            if only is None or only in timeline.rows[window.band[window.stretch]]
        ]
    rows = np.flatnonzero(alone)
    seeds = None if seed is None else row_seeds(table if alone.all() else table.take(rows), seed)
    wanted = table.unknown()[rows].any(axis=1) & (only is None or rows == only)
    places = np.flatnonzero(wanted)
    for start in range(0, len(places), model.block):
        block = places[start : start + model.block]
        own = None if seeds is None else seeds[block]
        work.append(partial(_fill_rows, model, table, rows[block], own))
    return work


def uniforms(seeds: Seeds, count: int) -> Floats:
    """For each seed, so many numbers spread evenly over [0, 1)."""
    keys = seeds[:, None] + hash_array(np.arange(1, count + 1))
    return (hash_array(keys.ravel()) >> np.uint64(11)).reshape(keys.shape) / 2.0**53


def _fill_rows(model: RowModel, table: Encoded, rows: Rows, seeds: Seeds | None) -> Iterator[Step]:
    for step in _steps(model, table.take(rows), seeds):
        yield replace(step, rows=rows[step.rows])


def _fill_window(
    model: RowModel,
    series: SeriesModel,
    table: Encoded,
    known: Mask,
    timeline: Timeline,
    window: Window,
    seed: int | None,
    only: int | None,
) -> Iterator[Step]:
    own = window.places
    if not len(own := own[~known[timeline.rows[own]].all(axis=1)]):
        return
    context = window.context(timeline, known)
    timeline, places = timeline.take(context), np.searchsorted(context, own)
    table = table.take(timeline.rows)
    rng = seeds = None
    if seed is not None:
        seed += int(own[0])
        rng, seeds = np.random.default_rng(seed), row_seeds(table.take(places), seed)
    around = Surroundings(series, table, timeline, rng)
    # A block ends with a group, unless the group is longer than a block.
    groups, count = timeline.groups[places], np.arange(len(places))
    first = np.searchsorted(groups, groups)
    blocks = np.where(count - first < model.block, first, count) // model.block
    for block in np.split(count, np.flatnonzero(np.diff(blocks)) + 1):
        rows = timeline.rows[places[block]]
        if only is None or only in rows:
            part, own_seeds = table.take(places[block]), None if seeds is None else seeds[block]
            for step in _steps(model, part, own_seeds, around, places[block]):
                yield replace(step, rows=rows[step.rows], around=around)


def _steps(
    model: RowModel,
    table: Encoded,
    seeds: Seeds | None,
    around: Surroundings | None = None,
    places: Rows | None = None,
) -> Iterator[Step]:
    """A draw is given the row's cells and its earlier draws, so that they fit together."""
    unknown = table.unknown()
    turns = np.where(unknown, 0, -1)
    if seeds is not None:
        table, chances = table.copy(), uniforms(seeds, 2 * table.n_columns)
        if around is not None:
            for index, own in around.chances.items():
                chances[:, index] = own[places]
            unknown[:, around.drawn_together] = False
        order = np.where(unknown, chances[:, table.n_columns :], 2)
        rank = order.argsort(axis=1).argsort(axis=1)
        later = SINGLY + np.log(np.maximum(rank / SINGLY, 1)) // np.log(GROWTH)
        turns = np.where(unknown, 1 + np.minimum(rank, later), turns)
    for turn in np.unique(turns[turns >= 0]):
        active = np.flatnonzero((turns == turn).any(axis=1))
        for index, rows, forecast in model.forecasts(table.take(active), turns[active] == turn):
            rows = active[rows]
            if around is not None and places is not None:
                forecast = around.forecast(index, places[rows], forecast)
            if seeds is None:
                yield Step(index, rows, forecast, forecast.best())
            else:
                values = table.column(index)[rows] = forecast.draw(chances[rows, index])
                yield Step(index, rows, forecast, values)
