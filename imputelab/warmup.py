"""Compile the kernels before anyone needs them: `python -m imputelab.warmup`."""

import subprocess
import sys
import threading
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import pandas as pd

from imputelab.locations import package_parent
from imputers import METHODS, make_imputer
from imputers.card import Card
from imputers.numerics.kernels import without_compiling

# The dashboard's first result is EDI's. Its kernels give the same digits as plain Python, which up
# to this many cells takes less time than compiling them.
FIRST, MOST_UNCOMPILED_CELLS = "edi", 5_000


def without_waiting(card: Card, table: pd.DataFrame) -> AbstractContextManager[None]:
    """For work with this method on this table, which should not wait for the compiler."""
    is_quicker = card is METHODS[FIRST].card and table.size <= MOST_UNCOMPILED_CELLS
    return without_compiling() if is_quicker else nullcontext()


def run_every_method() -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 3))).assign(kind=rng.choice(["a", "b"], 80))
    table = table.mask(rng.random(table.shape) < 0.1)
    for name in sorted(METHODS, key=lambda name: name != FIRST):
        if METHODS[name].card.family != "baseline":
            make_imputer(name, random_state=0).fit_transform(table)
    steps = np.arange(80)
    series = pd.DataFrame({"time": steps, "wave": np.sin(steps / 9), "phase": steps < 40})
    series = series.astype({"phase": "category"}).mask(table.isna().to_numpy()[:, :3])
    make_imputer("mosaic", time="time", draw=True, random_state=0).fit_transform(series)


def warm_up_in_background() -> None:
    def compile_then_load() -> None:
        # The compiler holds Python's lock, so it runs in another process and fills the disk cache.
        with subprocess.Popen(
            [sys.executable, "-c", _IN_BACKGROUND],
            cwd=package_parent(),
            stdin=subprocess.PIPE,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        ) as compiler:
            compiler.wait()
        run_every_method()

    threading.Thread(target=compile_then_load, daemon=True).start()


# It gives way to the pages from its first import on, and ends when the server's pipe closes.
_IN_BACKGROUND = f"""
import os, threading
getattr(os, "nice", int)(10)
from {__name__} import run_every_method
threading.Thread(target=lambda: os.read(0, 1) or os._exit(0), daemon=True).start()
run_every_method()
"""

if __name__ == "__main__":
    run_every_method()
