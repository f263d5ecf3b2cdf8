"""Tables whose true coefficients are known."""

import numpy as np
import pandas as pd
from scipy import special


def regression(rows=300, seed=0):
    """y = 0.5 z + 0.5 x + (1 in the south) + noise, without gaps."""
    rng = np.random.default_rng(seed)
    z, own, noise = rng.normal(size=(3, rows))
    x, site = 0.4 * z + own, rng.choice(["east", "north", "south"], rows)
    y = 0.5 * z + 0.5 * x + (site == "south") + noise
    return pd.DataFrame({"y": y, "z": z, "x": x, "site": site})


def hidden(frame, column, by="y", seed=0):
    """About a third of `column` goes missing, more often where `by` is high."""
    cause = (frame[by] - frame[by].mean()) / frame[by].std()
    gaps = np.random.default_rng([seed, 1]).random(len(frame)) < special.expit(cause - 0.75)
    return frame.assign(**{column: frame[column].mask(gaps)})


def schools(groups=60, size=10, seed=0):
    """y = 0.5 x + 0.5 budget + a school's own effect + noise. A school has one budget."""
    rng, school = np.random.default_rng(seed), np.repeat(np.arange(groups), size)
    budget, effect = rng.normal(size=(2, groups))[:, school]
    x, noise = rng.normal(size=(2, len(school)))
    y = 0.5 * x + 0.5 * budget + 2 * effect + noise
    return pd.DataFrame({"y": y, "x": x, "budget": budget, "school": school})
