"""A table as the one matrix of numbers that scikit-learn's models take."""

import numpy as np
from numpy.typing import NDArray

from imputers.table.codecs import Floats
from imputers.table.encoding import Encoded


def one_hot(table: Encoded) -> Floats:
    """The numbers, then an indicator for each category. An unknown cell is NaN throughout."""
    indicators = [
        np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(levels))
        for codes, levels in zip(table.codes.T, table.n_levels, strict=True)
    ]
    return np.hstack([table.numbers, *indicators])


def owners(table: Encoded) -> NDArray[np.intp]:
    """For each column of `one_hot`, the table's column that it stands for."""
    widths = np.concatenate([np.ones(table.n_numbers, dtype=np.int32), table.n_levels])
    return np.repeat(np.arange(table.n_columns), widths)
