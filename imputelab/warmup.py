"""Compile the kernels before anyone needs them: `python -m imputelab.warmup`."""

import subprocess
import sys
import threading

import numpy as np
import pandas as pd

from imputelab.locations import package_parent
from imputers import METHODS, make_imputer

# The dashboard's first result is EDI's.
FIRST = "edi"


def run_every_method() -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 3))).assign(kind=rng.choice(["a", "b"], 80))
    table = table.mask(rng.random(table.shape) < 0.1)
    for name in sorted(METHODS, key=lambda name: name != FIRST):
        if METHODS[name].card.family != "baseline":
            make_imputer(name, random_state=0).fit_transform(table)


def warm_up_in_background() -> None:
    def compile_then_load() -> None:
        # The compiler holds Python's lock, so it runs in another process and fills the disk cache.
        subprocess.run([sys.executable, "-m", __name__], cwd=package_parent(), check=True)
        run_every_method()

    threading.Thread(target=compile_then_load, daemon=True).start()


if __name__ == "__main__":
    run_every_method()
