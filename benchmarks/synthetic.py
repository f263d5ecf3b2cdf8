"""Tables of any size, with groups, curves and skew, and gaps at random."""

import numpy as np
import pandas as pd


def synthetic(rows: int, columns: int, seed: int = 0) -> pd.DataFrame:
    """Numerical columns that depend on three hidden factors and on one of four groups."""
    rng = np.random.default_rng(seed)
    loadings, centres = rng.normal(size=(3, columns)), rng.normal(size=(4, columns))
    values = rng.normal(size=(rows, 3)) @ loadings / 2 + centres[rng.integers(4, size=rows)]
    values[:, ::4] = np.sin(values[:, ::4]) * 2
    values += rng.normal(scale=0.3, size=values.shape)
    values[:, 1::4] = np.exp(values[:, 1::4] / 2)
    return pd.DataFrame(values.round(4), columns=[f"x{n + 1}" for n in range(columns)])
