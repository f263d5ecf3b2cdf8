"""`read_table` and `write_filled` on a large CSV, against pyarrow's reading and writing of it.

python -m benchmarks.read_write [ROWS]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyarrow import csv

from benchmarks.synthetic import synthetic
from imputelab.files import read_table, write_filled

ROWS, COLUMNS, RATIO, REPEATS = 500_000, 20, 0.1, 3


def tables(rows: int) -> dict[str, pd.DataFrame]:
    rng, numbers = np.random.default_rng(0), synthetic(rows, COLUMNS)
    towns = np.array(["Bonn", "Gent", "Washington, DC", "São Paulo"])
    labels = {name: towns[rng.integers(4, size=rows)] for name in numbers.columns[:5]}
    return {
        "four decimals": numbers,
        "a quarter labels, some quoted": numbers.assign(**labels),
        "sixteen digits": numbers + rng.normal(scale=1e-4, size=numbers.shape),
    }


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, np.ndarray]:
    """The result, and the seconds on the clock and of the processor."""
    start = np.array([time.perf_counter(), time.process_time()])
    result = work(*arguments)
    return result, np.array([time.perf_counter(), time.process_time()]) - start


def seconds(given: Path, output: Path, filled: pd.DataFrame) -> np.ndarray:
    plain, plain_read = timed(csv.read_csv, given)
    _, plain_write = timed(csv.write_csv, plain, output)
    table, read = timed(read_table, given)
    _, write = timed(write_filled, table, filled, output)
    return np.array([plain_read + plain_write, read, write])


def main(rows: int = ROWS) -> None:
    with tempfile.TemporaryDirectory() as folder:
        given, output = Path(folder, "given.csv"), Path(folder, "filled.csv")
        for name, whole in tables(rows).items():
            gaps = np.random.default_rng(1).random(whole.shape) < RATIO
            whole.mask(gaps).to_csv(given, index=False)
            plain, read, write = np.min([seconds(given, output, whole) for _ in range(REPEATS)], 0)
            clock, processor = (read + write) / plain
            print(
                f"{name}, {given.stat().st_size / 1e6:.0f} MB: pyarrow {plain[0]:.2f} s; read "
                f"{read[0]:.2f} s, write {write[0]:.2f} s; "
                f"{clock:.1f}× ({processor:.1f}× by CPU time)"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
