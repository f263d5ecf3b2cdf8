"""Does triage's stated error hold where gaps come in runs, at ends and in whole groups?

    python -m benchmarks.triage_ordered [--tables FOLDER] [--masks KIND ...] [--methods NAME ...]
                                        [--seed N]

Cells are hidden in tables whose values are known. Triage sees only the rest, and its method then
fills the gaps. `stated` is the expected error over the true one in the median numerical column.
Errors under 1% of a column's deviation count as 1%.

FOLDER holds NAME.csv, NAME.masks.npz (boolean arrays, keyed KIND_SEED) and tables.json (from each
name to its `time`, `group` and `categorical` columns). Dropouts and whole groups are hidden here.
Without a folder, the tables are the ordered samples.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evaluation import inject, score_columns, triage
from evaluation.gaps.patterns import patterns_for
from imputelab.samples import SAMPLES
from imputers import Schema
from imputers.table.inference import schema_for

Table = tuple[str, pd.DataFrame, Schema, dict[str, Any]]
RATIO, LEAST_ERROR = 0.15, 0.01


def sample_tables() -> Iterator[Table]:
    for name, sample in SAMPLES.items():
        if sample.ordered:
            file = sample.read()
            yield name, file.frame, file.schema, {}


def folder_tables(folder: Path, seed: int) -> Iterator[Table]:
    for name, about in json.loads((folder / "tables.json").read_text()).items():
        truth = pd.read_csv(folder / f"{name}.csv")
        truth = truth.astype(dict.fromkeys(about["categorical"], "category"))
        masks = np.load(folder / f"{name}.masks.npz")
        own = {key.rpartition("_")[0]: masks[key] for key in masks if key.endswith(f"_{seed}")}
        yield name, truth, schema_for(truth, time=about["time"], group=about["group"]), own


def masks_of(table: Table, seed: int) -> dict[str, Any]:
    _, truth, schema, given = table
    wanted = ("dropout", "whole_group") if given else ("runs", "outage", "dropout", "whole_group")
    patterns = [pattern for pattern in wanted if pattern in patterns_for(schema)]
    # Three groups are too few to hide some and test on others.
    if not schema.grouped or truth[schema.group].nunique() < 10:
        patterns = [pattern for pattern in patterns if pattern in ("runs", "outage")]
    return given | {p: inject(truth, RATIO, p, seed=seed, schema=schema).mask for p in patterns}


def measure(truth: pd.DataFrame, schema: Schema, mask: Any, methods: list[str] | None) -> dict:
    table, start = truth.mask(mask), time.process_time()
    verdict = triage(table, schema=schema, methods=methods)
    seconds = time.process_time() - start
    scores = score_columns(truth, verdict.imputer().fit_transform(table), mask, schema=schema)
    true = scores.query("kind == 'numerical'")["error"]
    least = LEAST_ERROR * truth[true.index].std()
    ratios = (verdict.columns["error"][true.index].clip(least) / true.clip(least)).dropna()
    return {"chosen": verdict.method, "ratios": ratios.tolist(), "cpu_seconds": round(seconds, 1)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--tables", type=Path, metavar="FOLDER")
    parser.add_argument("--masks", nargs="+", metavar="KIND")
    parser.add_argument("--methods", nargs="+", metavar="NAME")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rows = []
    for table in folder_tables(args.tables, args.seed) if args.tables else sample_tables():
        name, truth, schema, _ = table
        for kind, mask in masks_of(table, args.seed).items():
            if args.masks and kind not in args.masks:
                continue
            row = {"table": name, "mask": kind, **measure(truth, schema, mask, args.methods)}
            rows.append(row)
            stated = f"stated {np.median(row['ratios']):.2f}"
            print(
                f"{name:12} {kind:12} {row['chosen']:12} {stated}  {row['cpu_seconds']} s",
                flush=True,
            )
    ratios = (
        pd.DataFrame(rows).explode("ratios").astype({"ratios": float}).groupby("mask")["ratios"]
    )
    within = ratios.agg(lambda each: each.between(1 / 1.3, 1.3).mean())
    print(
        pd.DataFrame(
            {"columns": ratios.size(), "stated": ratios.median(), "within_1.3": within}
        ).round(2)
    )
