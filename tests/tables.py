"""Tables that tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parent.parent


def sample(name):
    """A sample table, read without the project's own reader."""
    codes = {"auto_mpg": ["cylinders", "model_year"], "bupa": ["selector"]}.get(name, [])
    return pd.read_csv(ROOT / "sample_data" / f"{name}.csv").astype(
        dict.fromkeys(codes, "category")
    )


def related(rows=120, seed=0):
    """Three related numbers and two categories, with no gaps."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "height": 170 + 10 * size,
            "weight": 70 + 8 * size + rng.normal(0, 3, rows),
            "age": rng.uniform(20, 60, rows),
            "build": pd.Categorical(
                np.where(size + rng.normal(0, 0.3, rows) > 0, "large", "small")
            ),
            "town": rng.choice(["Ely", "Hull", "York"], rows),
        }
    )


def with_gaps(frame, share=0.1, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)
