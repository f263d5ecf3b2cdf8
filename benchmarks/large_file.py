"""A long CSV through `imputelab impute`, against pandas' reading and writing of it.

python -m benchmarks.large_file [ROWS] [METHOD...]   (Linux)
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.synthetic import synthetic
from evaluation import inject
from imputelab.warmup import run_every_method

ROWS, COLUMNS, RATIO = 500_000, 20, 0.1


def write_table(path: Path, rows: int = ROWS) -> None:
    inject(synthetic(rows, COLUMNS), RATIO).table.to_csv(path, index=False)


def main(rows: int, methods: list[str]) -> None:
    run_every_method()
    with tempfile.TemporaryDirectory() as folder:
        given, filled = Path(folder, "given.csv"), Path(folder, "filled.csv")
        write_table(given, rows)
        print(f"{rows:,} × {COLUMNS}, {RATIO:.0%} missing, {given.stat().st_size / 1e6:.0f} MB")
        start = time.monotonic()
        pd.read_csv(given).to_csv(filled, index=False)
        print(f"pandas: {(plain := time.monotonic() - start):.1f} s")
        for method in methods:
            command = ["impute", str(given), "-o", str(filled), "--method", method]
            start = time.monotonic()
            child = subprocess.Popen([sys.executable, "-m", "imputelab.cli", *command])
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                sys.exit(f"{method} failed.")
            seconds, memory = time.monotonic() - start, usage.ru_maxrss / 2**20
            print(f"{method}: {seconds:.0f} s, {seconds / plain:.1f}×, {memory:.2f} GB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else ROWS, sys.argv[2:] or ["emi", "edi", "mosaic"])
