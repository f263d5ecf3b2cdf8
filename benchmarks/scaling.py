"""How the published methods bear wide and long tables, as ratios in one run.

python -m benchmarks.scaling
"""

import time

import numpy as np
import pandas as pd

from benchmarks.synthetic import synthetic
from imputers import make_imputer

RATIO, KNOWN = 0.1, 60


def with_gaps(table: pd.DataFrame) -> pd.DataFrame:
    return table.mask(np.random.default_rng(1).random(table.shape) < RATIO)


def seconds(method: str, table: pd.DataFrame) -> float:
    start = time.process_time()
    make_imputer(method, random_state=0).fit_transform(table)
    return time.process_time() - start


def sparse_error(method: str, rows: int) -> float:
    """The NRMSE in a column of which only the first few values are known."""
    truth = synthetic(200_000, 10).head(rows)
    table = with_gaps(truth).assign(x3=truth.x3.head(KNOWN))
    errors = (make_imputer(method, random_state=0).fit_transform(table) - truth).x3[KNOWN:]
    return float(np.sqrt(np.mean(errors**2)) / truth.x3.std())


def main() -> None:
    print(f"CPU time for 2,000 rows with {RATIO:.0%} missing: 200 columns against 20")
    for method in ("iblls", "ldi", "lsi"):
        seconds(method, with_gaps(synthetic(200, 25)))  # compiles
        narrow, wide = (seconds(method, with_gaps(synthetic(2_000, width))) for width in (20, 200))
        print(f"{method}: {wide:.1f} s / {narrow:.2f} s = {wide / narrow:.1f}", flush=True)
    print(f"\nError in a column with {KNOWN} known values: 200,000 rows against 2,000")
    for method in ("median", "emi", "edi"):
        short, long = (sparse_error(method, rows) for rows in (2_000, 200_000))
        print(f"{method}: {long:.3f} / {short:.3f} = {long / short:.2f}", flush=True)


if __name__ == "__main__":
    main()
