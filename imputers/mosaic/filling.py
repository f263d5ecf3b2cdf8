"""Filling rows, with best guesses or with values drawn one after another."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from imputers.mosaic.rows.column import Forecast
from imputers.mosaic.rows.model import RowModel, Rows
from imputers.table.codecs import Floats
from imputers.table.encoding import Encoded

# A row's first gaps are drawn one at a time. Later ones, which those already pin down, in batches.
SINGLY = 6
GROWTH = 1.5

Step = tuple[int, Rows, Forecast, Floats]  # a column, rows, the forecast for them, what they get


def best_guesses(model: RowModel, table: Encoded) -> Iterator[Step]:
    for index, rows, forecast in model.forecasts(table, table.unknown()):
        yield index, rows, forecast, model.columns[index].best(forecast)


def draws(model: RowModel, table: Encoded, seeds: NDArray[np.uint64]) -> Iterator[Step]:
    """Draw each gap given the row's cells and its earlier draws, so that they fit together."""
    table, unknown = table.copy(), table.unknown()
    chances = uniforms(seeds, 2 * table.n_columns)
    rank = np.where(unknown, chances[:, table.n_columns :], 2).argsort(axis=1).argsort(axis=1)
    later = SINGLY + np.log(np.maximum(rank / SINGLY, 1)) // np.log(GROWTH)
    turns = np.where(unknown, np.minimum(rank, later), -1)
    for turn in np.unique(turns[unknown]):
        active = np.flatnonzero((turns == turn).any(axis=1))
        for index, rows, forecast in model.forecasts(table.take(active), turns[active] == turn):
            values = model.columns[index].draw(forecast, chances[active[rows], index])
            put(table, index, active[rows], values)
            yield index, active[rows], forecast, values


def uniforms(seeds: NDArray[np.uint64], count: int) -> Floats:
    """For each seed, so many numbers spread evenly over [0, 1)."""
    keys = seeds[:, None] + hash_array(np.arange(1, count + 1))
    return (hash_array(keys.ravel()) >> np.uint64(11)).reshape(keys.shape) / 2.0**53


def put(table: Encoded, index: int, rows: Rows, values: Floats) -> None:
    if index < table.n_numbers:
        table.numbers[rows, index] = values
    else:
        table.codes[rows, index - table.n_numbers] = values
