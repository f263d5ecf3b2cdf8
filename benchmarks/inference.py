"""The CPU time of `infer_schema`, as a share of that of Mosaic's fill with the schema.

python -m benchmarks.inference [ROWSxCOLUMNS ...]
"""

import sys
import time

import numpy as np
import pandas as pd

from benchmarks.scaling import with_gaps
from benchmarks.synthetic import synthetic
from imputers import Mosaic, infer_schema
from imputers.numerics.threads import one_thread
from imputers.table.rules import Rule

SHAPES = ["2000x20", "2000x200", "1000000x20"]


def with_structure(rows: int, columns: int) -> pd.DataFrame:
    """A table with something to find: a sum, a product, an order, a key and a dose."""
    table, rng = synthetic(rows, columns - 6), np.random.default_rng(0)
    town = rng.integers(40, size=rows)
    return table.assign(
        total=table.x1 + table.x3 + table.x4,
        ratio=(table.x2 / table.x6).round(3),
        later=(table.x7 + rng.exponential(size=rows)).round(4),
        town=pd.Categorical(town).rename_categories(lambda code: f"town {code}"),
        altitude=rng.integers(900, size=40)[town],
        dose=rng.choice([0, 250, 500], rows),
    )


def timed(rows: int, columns: int) -> str:
    table, start = with_gaps(with_structure(rows, columns)), time.process_time()
    schema = infer_schema(table)
    inferring = time.process_time() - start
    Mosaic(schema=schema, random_state=0).fit_transform(table)
    filling = time.process_time() - start - inferring
    return (
        f"{rows:,} × {columns}: {inferring:.2f} s / {filling:.2f} s = {inferring / filling:.2f}, "
        f"{len(list(schema.active(Rule)))} rules"
    )


if __name__ == "__main__":
    with one_thread():
        timed(300, 20)  # compiles
        for shape in sys.argv[1:] or SHAPES:
            print(timed(*map(int, shape.split("x"))), flush=True)
