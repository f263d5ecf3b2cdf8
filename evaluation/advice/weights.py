"""Where gaps depend on another column, count most the known cells that are like the missing ones.

If income is mostly missing among the old, an error on an old person's known income says most about
the real gaps. So a cell weighs as the odds that a row like its own lacks the column.
"""

import numpy as np
import pandas as pd

from evaluation.scoring.truth import Truth
from imputers.table.codecs import Floats

BINS = 5
HEAVIEST = 5.0  # times the average, so that a few rows cannot decide everything


def cell_weights(truth: Truth, predictors: pd.Series) -> Floats:
    """Columns × rows, averaging 1 over known cells. `predictors` maps a column to its gaps'."""
    weights, index_of = np.ones(truth.known.shape), truth.encoding.index_of
    for name, predictor in predictors.items():
        known, values = truth.known[index_of(name)], truth.frame[predictor]
        if index_of(predictor) < len(truth.numbers):
            values = np.ceil(BINS * values.rank(pct=True))
        group = pd.factorize(values, use_na_sentinel=False)[0]
        # One row's worth of the overall rate keeps small groups moderate.
        share = known.mean()
        odds = (np.bincount(group, ~known) + 1 - share) / (np.bincount(group, known) + share)
        capped = np.minimum(odds[group], HEAVIEST * odds[group][known].mean())
        weights[index_of(name)] = capped / capped[known].mean()
    return weights
