"""Our methods beside other tools: error, CPU time and peak memory, as ratios in one run.

python -m benchmarks [further tables to race against missForest on]
"""

import sys
from dataclasses import astuple

import numpy as np
import pandas as pd

from benchmarks.contenders import ITERATIVE, KNN, MISSFOREST, has_missforest, measure
from benchmarks.synthetic import synthetic
from evaluation import inject
from imputelab.files import read_table
from imputelab.samples import SAMPLES
from imputelab.warmup import run_every_method
from imputers import METHODS
from imputers.numerics.threads import one_thread

OURS = [name for name, method in METHODS.items() if method.card.family != "baseline"]


def race(table: pd.DataFrame, ratio: float, names: list[str]) -> pd.DataFrame:
    gaps = inject(table, ratio)
    rows = [astuple(measure(name, table, gaps)) for name in names]
    return pd.DataFrame(rows, names, ["error", "time", "memory"])


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3g}'.format)}", flush=True)


def against_knn(title: str, measures: pd.DataFrame) -> None:
    show(
        f"{title}, as ratios to {KNN}", (measures / measures.loc[KNN]).assign(seconds=measures.time)
    )


def main(further: list[str]) -> None:
    run_every_method()
    everyone = [*OURS, KNN, ITERATIVE]
    tables = {
        name: sample.read().frame.dropna(ignore_index=True)
        for name, sample in SAMPLES.items()
        if not sample.ordered
    }
    against_knn("Yeast, 5% missing", race(tables["yeast"], 0.05, everyone))

    small, large = (race(synthetic(rows, 10), 0.1, everyone) for rows in (4_500, 45_000))
    against_knn("45,000 × 10, 10% missing", large)
    show("45,000 rows, as ratios to 4,500", large / small)

    tables |= {path: read_table(path).frame.dropna(ignore_index=True) for path in further}
    peer = MISSFOREST if has_missforest() else KNN
    if peer == KNN:
        print(f"\nRscript with {MISSFOREST} is not on the PATH, so it is left out.")
    results = {
        name: race(t, 0.1, list(dict.fromkeys([*everyone, peer]))) for name, t in tables.items()
    }
    ratios = pd.concat({name: r / r.loc[peer] for name, r in results.items()})
    means = np.exp(np.log(ratios).groupby(level=1, sort=False).mean())
    show(f"{len(tables)} real tables, 10% missing: geometric means of ratios to {peer}", means)
    show(f"Mosaic on each, as ratios to {peer}", ratios.xs("mosaic", level=1))


if __name__ == "__main__":
    with one_thread():
        main(sys.argv[1:])
