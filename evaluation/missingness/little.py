"""Little's (1988) test: do rows with different gaps have the same means?"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2

from imputers import Schema
from imputers.numerics.normal import fit_normal
from imputers.table.cells import Cells
from imputers.table.codecs import Floats
from imputers.table.frames import as_floats
from imputers.table.inference import schema_for

# A column with more of its cells left than this is dropped, rather than their rows.
MOST_LEFT = 0.05


@dataclass(frozen=True)
class LittleTest:
    """The result of `little_test`.

    Parameters
    ----------
    statistic : float
        χ², with `df` degrees of freedom.
    df : int
    p_value : float
        NaN where there is nothing to compare.
    patterns : int
        How many different sets of gaps the rows have.

    Examples
    --------
    >>> little_test(pd.DataFrame({"a": [1, 2, 3, 4], "b": [2, 1, None, None]})).patterns
    2
    """

    statistic: float
    df: int
    p_value: float
    patterns: int


def little_test(
    frame: pd.DataFrame, ignore: Collection[Hashable] | None = None, *, schema: Schema | None = None
) -> LittleTest:
    """Little's test on all rows of the numerical columns. A small p speaks against MCAR.

    Parameters
    ----------
    frame : DataFrame
    ignore : collection of column names, optional
    schema : Schema, optional
        Says which blanks are gaps. Without one, all are.

    Examples
    --------
    >>> frame = pd.DataFrame({"age": range(40), "pay": [3, 5] * 10 + [None] * 20})
    >>> little_test(frame).p_value < 0.001
    True
    """
    schema = schema_for(frame, schema, ignore=ignore)
    return on_numbers(standard_numbers(frame, schema, schema.cells(frame)))


def standard_numbers(frame: pd.DataFrame, schema: Schema, cells: Cells) -> Floats:
    """The varying numerical columns, standardised, in the rows where every NaN is a true gap."""
    known, left, columns = cells.known, cells.left, {}
    for position, about in enumerate(schema.columns):
        if about.role == "numerical" and left[:, position].sum() <= MOST_LEFT * len(frame):
            values = np.where(known[:, position], as_floats(frame.iloc[:, position]), np.nan)
            seen = values[known[:, position]]
            if len(seen) and (span := np.ptp(seen)) > 0:
                columns[position] = (values - seen.mean()) / span / (seen / span).std()
    numbers = np.reshape(list(columns.values()), (len(columns), len(frame))).T
    return numbers[~left[:, list(columns)].any(axis=1)]


def on_numbers(numbers: Floats) -> LittleTest:
    numbers = np.ascontiguousarray(numbers[~np.isnan(numbers).all(axis=1)])
    if not numbers.size:
        return LittleTest(np.nan, 0, np.nan, 0)
    table = pd.DataFrame(numbers)
    patterns = table.groupby(list(np.packbits(np.isnan(numbers), axis=1).T))
    means, sizes = patterns.mean().to_numpy(copy=True), patterns.size().to_numpy()
    df = int(np.isfinite(means).sum()) - numbers.shape[1]
    if not df:
        return LittleTest(np.nan, 0, np.nan, len(means))
    normal = fit_normal(numbers)
    # With conditional means in its gaps, a row is as far from the centre as its known cells are.
    offsets = normal.fill(np.ascontiguousarray(means)) - normal.mean
    statistic = float(sizes @ (offsets * np.linalg.solve(normal.covariance, offsets.T).T).sum(1))
    return LittleTest(statistic, df, float(chi2.sf(statistic, df)), len(means))
