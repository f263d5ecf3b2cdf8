"""Little's (1988) test: do rows with different gaps have the same means?"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2

from imputers.numerics.normal import fit_normal
from imputers.table.codecs import Floats
from imputers.table.encoding import Encoding
from imputers.table.inference import schema_for


@dataclass(frozen=True)
class LittleTest:
    statistic: float
    df: int
    p_value: float  # NaN where there is nothing to compare
    patterns: int


def little_test(frame: pd.DataFrame, ignore: Collection[Hashable] | None = None) -> LittleTest:
    """The test on all rows of the numerical columns. A small p speaks against MCAR."""
    encoding = Encoding.learn(frame, schema_for(frame, ignore=ignore), match_precision=False)
    varying = [column.high > column.low for column in encoding.numbers]
    return on_numbers(encoding.encode(frame).numbers[:, varying])


def on_numbers(numbers: Floats) -> LittleTest:
    numbers = numbers[~np.isnan(numbers).all(axis=1)]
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
