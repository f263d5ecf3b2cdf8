"""The first paper's tables and figures, from a table of scores."""

from dataclasses import dataclass

import pandas as pd

from evaluation.scoring.metrics import metric_of
from evaluation.stats.paired import best_of, grouped, with_combination


@dataclass(frozen=True)
class MetricTable:
    values: pd.DataFrame  # combination × method; NaN where a method lacks any of the repeats
    best: pd.DataFrame  # True at each combination's best value, or values
    score: pd.Series  # combinations in which each method is best


def metric_table(scores: pd.DataFrame, metric: str = "skill") -> MetricTable:
    """Each combination's averages over its repeats. A skipped combination keeps an empty row."""
    methods = pd.Index(scores["method"].unique(), name="method")
    values, best = {}, {}
    for (label,), wide in grouped(scores, metric, "combination"):
        values[label] = wide.mean(skipna=False).reindex(methods).to_numpy()
        best[label] = methods.isin(best_of(wide, metric_of(metric)))
    index = pd.Index(list(values), name="combination")
    marks = pd.DataFrame(list(best.values()), index, methods, dtype=bool)
    return MetricTable(
        pd.DataFrame(list(values.values()), index, methods), marks, marks.sum().rename("score")
    )


def win_shares(scores: pd.DataFrame, metric: str = "skill") -> pd.DataFrame:
    """The combinations that each method wins. Equal methods split a win, so shares add up to 1."""
    best = metric_table(scores, metric).best
    best = best[best.any(axis=1)]
    wins = best.div(best.sum(axis=1), axis=0).sum()
    return pd.DataFrame({"wins": wins, "share": wins / wins.sum()}).reset_index()


def timings(scores: pd.DataFrame) -> pd.DataFrame:
    """For each method: mean and total CPU seconds, runs, failures and fallbacks."""
    failed = scores["status"] == "failed"
    made = scores.assign(
        ran=scores["status"] == "ok",
        failed=failed,
        reason=scores["reason"].astype("str").where(failed),
    ).groupby("method", sort=False)
    return (
        made.agg(
            seconds=("seconds", "mean"),
            total=("seconds", "sum"),
            runs=("ran", "sum"),
            failed=("failed", "sum"),
            reason=("reason", "first"),
            fallbacks=("fallbacks", "sum"),
            fallback_causes=("fallback_causes", _joined),
        )
        .fillna({"reason": ""})
        .reset_index()
    )


def skipped(scores: pd.DataFrame) -> pd.DataFrame:
    """The combinations that could not be made, each with its reason."""
    rows = with_combination(scores[scores["status"] == "skipped"])
    return rows[["combination", "reason"]].drop_duplicates("combination", ignore_index=True)


def _joined(texts: pd.Series) -> str:
    parts = (part for text in texts.dropna().unique() for part in text.split("; ") if part)
    return "; ".join(dict.fromkeys(parts))
