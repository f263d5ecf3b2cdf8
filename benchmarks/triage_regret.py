"""How good is triage's choice, and how true are the errors that it predicts?

    python -m benchmarks.triage_regret [--tables FOLDER --masks KEY ...]

Cells are hidden in tables whose values are known. Triage sees only the rest; then every method
in its race fills the same gaps. `regret` is by how much the chosen method's NRMSE exceeds the
lowest. `predicted` is the expected error over the true one in the median numerical column, and
`within_20` the share of those columns in which the two differ by under 20%. `dismissed`
counts the columns that triage called no better than the mean, although Mosaic's skill is over 10%.

FOLDER holds NAME.csv, NAME.masks.npz (boolean arrays by key) and categorical.json (from each name
to its categorical columns). Without it, the tables are synthetic.
"""

import argparse
import json
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evaluation import inject, score, score_columns
from evaluation.advice import triage
from imputers import make_imputer

Case = tuple[str, str, pd.DataFrame, Any]


def synthetic_cases() -> Iterator[Case]:
    """Columns that share three factors, a parabola in the first of them, and pure noise."""
    for rows, width, ratio in [
        (1_000, 6, 0.1),
        (1_000, 8, 0.3),
        (2_000, 10, 0.15),
        (5_000, 15, 0.1),
    ]:
        rng = np.random.default_rng(0)
        values = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, width))
        values[:, -2], values[:, -1] = values[:, 0] ** 2, 0.0
        truth = pd.DataFrame(values + rng.normal(0, 0.5, values.shape))
        yield f"{rows}×{width}", f"mcar {ratio:.0%}", truth, inject(truth, ratio).mask


def folder_cases(folder: Path, keys: list[str]) -> Iterator[Case]:
    tables = json.loads((folder / "categorical.json").read_text())
    for key, (name, categorical) in product(keys, tables.items()):
        truth = pd.read_csv(folder / f"{name}.csv").astype(dict.fromkeys(categorical, "category"))
        yield name, key, truth, np.load(folder / f"{name}.masks.npz")[key]


def measure(truth: pd.DataFrame, mask: Any) -> dict[str, Any]:
    table, start = truth.mask(mask), time.process_time()
    verdict = triage(table)
    seconds = time.process_time() - start
    raced = verdict.standings.index
    imputers = {name: make_imputer(name, random_state=0, schema=verdict.schema) for name in raced}
    fills = {name: imputer.fit_transform(table) for name, imputer in imputers.items()}
    errors = pd.Series({name: score(truth, fill, mask)["nrmse"] for name, fill in fills.items()})
    true = score_columns(truth, fills[verdict.method], mask).query("kind == 'numerical'")["error"]
    predicted = (verdict.columns["error"] / true[true > 0]).dropna()
    columns, gains = verdict.columns, score_columns(truth, fills["mosaic"], mask)["skill"] > 0.1
    dismissed = columns["advice"].str.contains("^(?:No better|Worse|The m)")
    dismissed &= ~columns["advice"].str.contains("does beat it")
    return {
        "chosen": verdict.method,
        "best": errors.idxmin(),
        "nrmse": errors[verdict.method],
        "regret": errors[verdict.method] / errors.min() - 1,
        "predicted": predicted.median(),
        "within_20": predicted.between(0.8, 1.2).mean(),
        "dismissed": int(dismissed[gains.index[gains]].sum()),
        "cpu_seconds": seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--tables", type=Path, metavar="FOLDER")
    parser.add_argument("--masks", nargs="+", default=[], metavar="KEY")
    args = parser.parse_args()
    if args.tables and not args.masks:
        parser.error("--tables needs --masks")
    cases = folder_cases(args.tables, args.masks) if args.tables else synthetic_cases()
    rows = []
    for name, key, truth, mask in cases:
        rows.append({"table": name, "mask": key, **measure(truth, mask)})
        print(
            pd.DataFrame(rows[-1:])
            .round(3)
            .to_string(index=False, header=len(rows) == 1, col_space=12),
            flush=True,
        )
    results = pd.DataFrame(rows)
    print(results.groupby("mask").mean(numeric_only=True).round(3))
    print(f"Mean regret: {results['regret'].mean():.1%}; worst: {results['regret'].max():.1%}")
