"""Every feature, through every interface, on every shape and size of table, as ratios in one run.

python -m benchmarks.features [--features fill triage] [--interfaces library] [--shapes wide]
                              [--cells 40000 400000] [--cpu] [-o times.csv]
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.interfaces import FEATURES, INTERFACES, Call
from benchmarks.shapes import SHAPES
from imputelab.warmup import run_every_method
from imputers.explaining.wording import number

CELLS = (40_000, 400_000)
WARM_UP_CELLS, FEWEST_CELLS = 2_000, 20_000
ENOUGH_SECONDS, MOST_TIMINGS = 0.3, 5
KEYS = ["cells", "interface", "feature", "shape"]
# A step that ends sooner than this is no gap worth closing, whatever its ratio.
NOTICEABLE_SECONDS = 1.0


def cpu_seconds() -> float:
    """Of this process, and of its children that have ended."""
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def seconds(step: Callable[[], Call | None], clock: Callable[[], float]) -> float | None:
    """The shortest of a few timings, or the only one of a long step."""
    times: list[float] = []
    while sum(times) < ENOUGH_SECONDS and len(times) < MOST_TIMINGS:
        if (call := step()) is None:
            return None
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def timings(chosen: argparse.Namespace, folder: Path) -> Iterator[tuple[object, ...]]:
    clock, path = cpu_seconds if chosen.cpu else time.perf_counter, folder / "table.csv"
    steps = list(product(chosen.interfaces, chosen.features))
    # Kernels are compiled and pages imported on a table too small to matter.
    run_every_method()
    SHAPES["ordered"](WARM_UP_CELLS).to_csv(path, index=False)
    for interface, feature in product({"library", "page"} & {*chosen.interfaces}, chosen.features):
        if call := INTERFACES[interface](feature, path):
            call()
    for cells, shape in product(chosen.cells, chosen.shapes):
        SHAPES[shape](cells).to_csv(path, index=False)
        floor = seconds(lambda: lambda: pd.read_csv(path).to_csv(folder / "copy.csv"), clock)
        for interface, feature in steps:
            spent = seconds(partial(INTERFACES[interface], feature, path), clock)
            if spent is not None:
                print(f"{cells:,} {shape} {interface} {feature}: {spent:.2f} s", file=sys.stderr)
                yield cells, interface, feature, shape, spent, floor


def against(times: pd.Series, key: str, level: object) -> pd.Series:
    """Each time over that of the like step in which `key` is `level`."""
    own = times.index.get_level_values(key) == level
    others = times[~own]
    return (others / times[own].droplevel(key).reindex(others.index.droplevel(key)).values).dropna()


def show(title: str, figures: pd.Series) -> None:
    if len(figures):
        table = figures.unstack("shape", sort=False)
        print(f"\n{title}\n{table.to_string(float_format=partial(number, digits=3), na_rep='–')}")


def report(table: pd.DataFrame) -> None:
    times, smallest = table["seconds"], table.index.get_level_values("cells").min()
    by_cell = times / table.index.get_level_values("cells")
    ratios = {
        "the long table": against(times, "shape", "long"),
        "the library": against(times, "interface", "library"),
        "the smallest table, cell for cell": against(by_cell, "cells", smallest),
    }
    show("Seconds", times)
    show("Against pandas' reading and writing of the same file", times / table["pandas"])
    for title, figures in ratios.items():
        show(f"Against {title}", figures)
    gaps = pd.concat(ratios, names=["against"]).rename("ratio").reset_index("against")
    gaps = gaps.join(times).query(f"seconds >= {NOTICEABLE_SECONDS}").nlargest(10, "ratio")
    if len(gaps):
        print(f"\nThe worst gaps\n{gaps.reset_index().round(1).to_string(index=False)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, options in (("features", FEATURES), ("interfaces", INTERFACES), ("shapes", SHAPES)):
        parser.add_argument(f"--{name}", nargs="+", choices=[*options], default=[*options])
    parser.add_argument("--cells", nargs="+", type=int, default=CELLS, help="the tables' sizes")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    parser.add_argument("-o", "--output", type=Path, help="a CSV file for the seconds")
    chosen = parser.parse_args()
    if min(chosen.cells) < FEWEST_CELLS:
        parser.error(f"the shapes need at least {FEWEST_CELLS:,} cells")
    with tempfile.TemporaryDirectory() as folder:
        rows = list(timings(chosen, Path(folder)))
    if not rows:
        parser.error("those interfaces do not offer those features")
    table = pd.DataFrame(rows, columns=[*KEYS, "seconds", "pandas"]).set_index(KEYS)
    if chosen.output:
        table.to_csv(chosen.output)
    report(table)


if __name__ == "__main__":
    main()
