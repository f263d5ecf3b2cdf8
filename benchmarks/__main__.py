"""Our methods beside other tools: error, CPU time and peak memory, as ratios in one run.

python -m benchmarks [--masks 5] [--real-only] [further tables to race against missForest on]
"""

import argparse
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
EVERYONE = [*OURS, KNN, ITERATIVE]
MASKS = 5
# The samples of independent rows, without skip logic.
PLAIN = ("auto_mpg", "yeast", "iris", "ecoli", "bupa", "pima", "penguins")


def race(table: pd.DataFrame, ratio: float, names: list[str], seed: int = 0) -> pd.DataFrame:
    gaps = inject(table, ratio, seed=seed)
    rows = [astuple(measure(name, table, gaps)) for name in names]
    return pd.DataFrame(rows, names, ["error", "time", "memory"])


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3g}'.format)}", flush=True)


def against_knn(title: str, measures: pd.DataFrame) -> None:
    show(
        f"{title}, as ratios to {KNN}", (measures / measures.loc[KNN]).assign(seconds=measures.time)
    )


def against_scikit_learn(yeast: pd.DataFrame) -> None:
    against_knn("Yeast, 5% missing", race(yeast, 0.05, EVERYONE))
    small, large = (race(synthetic(rows, 10), 0.1, EVERYONE) for rows in (4_500, 45_000))
    against_knn("45,000 × 10, 10% missing", large)
    show("45,000 rows, as ratios to 4,500", large / small)


def against_missforest(tables: dict[str, pd.DataFrame], masks: int) -> None:
    peer = MISSFOREST if has_missforest() else KNN
    if peer == KNN:
        print(f"\nRscript with {MISSFOREST} is not on the PATH, so it is left out.")
    names = list(dict.fromkeys([*EVERYONE, peer]))
    results = {(n, s): race(t, 0.1, names, s) for n, t in tables.items() for s in range(masks)}
    ratios = {key: result / result.loc[peer] for key, result in results.items()}
    logs = np.log(pd.concat(ratios, names=["table", "mask", "method"]))
    title = f"{len(tables)} real tables, {masks} masks of 10%: geometric means of ratios to {peer}"
    show(title, np.exp(logs.groupby("method", sort=False).mean()))
    for level in ("table", "mask"):
        means = logs.xs("mosaic", level="method").groupby(level, sort=False).mean()
        show(f"Mosaic by {level}, as ratios to {peer}", np.exp(means))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("further", nargs="*", help="further real tables")
    parser.add_argument("--masks", type=int, default=MASKS, help="for each real table")
    parser.add_argument("--real-only", action="store_true", help="leave out the synthetic tables")
    chosen = parser.parse_args()
    run_every_method()
    files = {name: sample.read() for name, sample in SAMPLES.items() if name in PLAIN}
    files |= {path: read_table(path) for path in chosen.further}
    tables = {name: file.frame.dropna(ignore_index=True) for name, file in files.items()}
    if not chosen.real_only:
        against_scikit_learn(tables["yeast"])
    against_missforest(tables, chosen.masks)


if __name__ == "__main__":
    with one_thread():
        main()
