"""`imputelab replicate`: our figures beside the printed ones, and the claims, as Markdown."""

from collections.abc import Iterable

import pandas as pd

from evaluation import METRICS, method_label
from imputelab.cli.terminal import progress_bar, say
from imputelab.workflows.replication import replicate_samples, tally


def run(repeats: int, seed: int, workers: int | None, scheduler: str | None) -> None:
    with progress_bar("Replicating"):
        result = replicate_samples(repeats, seed, workers, scheduler)
    say(tally(result))
    for (paper, table), rows in result.figures.groupby(["paper", "table"], sort=False):
        say(f"\n### {table}\n")
        _markdown(_beside_printed(rows) if paper == "two-layer" else _by_k(rows))
    for statement, rows in result.claims.groupby("statement", sort=False):
        say(f"\n### {statement}\n\n{rows['reading'].iloc[0]}\n")
        _markdown(rows[["table", "verdict", "evidence"]].rename(columns=str.title))


def _with_margins(rows: pd.DataFrame, digits: int) -> list[str]:
    pairs = zip(rows["mean"], rows["upper"] - rows["mean"], strict=True)
    return [f"{mean:.{digits}f} ± {margin:.{digits}f}" for mean, margin in pairs]


def _beside_printed(rows: pd.DataFrame) -> pd.DataFrame:
    printed = rows["printed"].map(" ({:.3f})".format).where(rows["printed"].notna(), "")
    cells = rows.assign(cell=_with_margins(rows, 3) + printed)
    table = cells.pivot_table("cell", "method", "metric", aggfunc="first", sort=False)
    names = {key: f"{METRICS[key].label} (printed)" for key in table}
    return table.rename(index=method_label, columns=names).reset_index(names="Method")


def _by_k(rows: pd.DataFrame) -> pd.DataFrame:
    cells = rows.assign(cell=_with_margins(rows, 4))
    table = cells.pivot_table("cell", "k", "base", aggfunc="first", sort=False)
    table["mean"] = cells.loc[cells["base"] == "mean", "cell"].iloc[0]
    return table.rename(columns=lambda name: f"{method_label(name)} (MSE)").reset_index()


def _markdown(table: pd.DataFrame) -> None:
    def line(cells: Iterable[object]) -> str:
        return f"| {' | '.join(map(str, cells))} |"

    say("\n".join([line(table), "|---" * table.shape[1] + "|", *map(line, table.to_numpy())]))
