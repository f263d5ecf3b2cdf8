"""A million rows × 20 columns through `imputelab impute`: wall time and peak memory.

python -m benchmarks.large_file   (Linux)
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.synthetic import synthetic
from evaluation import inject
from imputelab.warmup import run_every_method

ROWS, COLUMNS, RATIO = 1_000_000, 20, 0.1


def write_table(path: Path) -> None:
    inject(synthetic(ROWS, COLUMNS), RATIO).table.to_csv(path, index=False)


def main() -> None:
    run_every_method()
    with tempfile.TemporaryDirectory() as folder:
        given, filled = Path(folder, "given.csv"), Path(folder, "filled.csv")
        write_table(given)
        print(f"{ROWS:,} × {COLUMNS}, {RATIO:.0%} missing, {given.stat().st_size / 1e6:.0f} MB")
        for method in ("emi", "edi", "mosaic"):
            command = ["impute", str(given), "-o", str(filled), "--method", method]
            start = time.monotonic()
            child = subprocess.Popen([sys.executable, "-m", "imputelab.cli", *command])
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                sys.exit(f"{method} failed.")
            print(f"{method}: {time.monotonic() - start:.0f} s, {usage.ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
