"""The two-layer paper's whole experiment, on one core and on all.

python -m benchmarks.experiment
"""

import time

import pandas as pd
from joblib import cpu_count

from evaluation import PRESETS, compare
from imputelab.samples import SAMPLES
from imputelab.warmup import run_every_method


def run(workers: int) -> tuple[float, pd.DataFrame]:
    preset, start = PRESETS["two-layer"], time.monotonic()
    scores = [
        compare(
            SAMPLES[name].read().frame.dropna(), preset.methods, grid=preset.grid, workers=workers
        )
        for name in ("auto_mpg", "yeast")
    ]
    return time.monotonic() - start, pd.concat(scores).drop(columns="seconds")


def main() -> None:
    run_every_method()
    (alone, expected), (together, scores) = run(1), run(cpu_count())
    print(f"{len(scores):,} fills: {alone:.0f} s on one core, {together:.0f} s on {cpu_count()}")
    print(f"Speed-up: {alone / together:.2f}. Identical scores: {scores.equals(expected)}")


if __name__ == "__main__":
    main()
