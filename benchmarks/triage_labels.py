"""How much longer does triage take on columns of many labels than on as many numerical ones?

python -m benchmarks.triage_labels

Both tables have 2,000 rows and 20 related columns, with a tenth of the cells missing. In the
second, each column is cut into 300 labels. Each runs in a process of its own, after a warm-up.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

from evaluation import triage

ROWS, COLUMNS, LABELS = 2_000, 20, 300


def table(labelled: bool) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, 3)) @ rng.normal(size=(3, COLUMNS))
    frame = pd.DataFrame(values + rng.normal(0, 0.5, values.shape)).add_prefix("x")
    if labelled:
        frame = (frame.rank(method="first") * LABELS // (ROWS + 1)).map("L{:.0f}".format)
    return frame.mask(rng.random(frame.shape) < 0.1)


def measure(labelled: bool) -> tuple[float, float]:
    """CPU seconds, and the process's peak memory in MB as Linux counts it."""
    small = table(False).iloc[:60, :4]
    triage(small.assign(label=["a", "b", None] * 20, other=["c", "d"] * 30))
    frame, start = table(labelled), time.process_time()
    triage(frame)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        numbers, labels = pool.map(measure, [False, True])
    for name, (seconds, memory) in {"numbers": numbers, "labels": labels}.items():
        print(f"{name:8} {seconds:5.1f} s of CPU, {memory:,.0f} MB")
    print(f"Labels take {labels[0] / numbers[0]:.1f} times as long.")
