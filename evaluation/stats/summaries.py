"""The first paper's tables and figures, from a table of scores."""

from dataclasses import dataclass

import pandas as pd

from evaluation.scoring.metrics import metric_of
from evaluation.stats.paired import best_of, grouped, with_combination


@dataclass(frozen=True)
class MetricTable:
    """One metric, as the two-layer paper tabulates it.

    Parameters
    ----------
    values : DataFrame
        Combinations × methods; NaN where a method lacks any of the repeats.
    best : DataFrame of bool
        True at each combination's best value, or values.
    score : Series
        The combinations in which each method is best.

    Examples
    --------
    >>> from evaluation import compare
    >>> scores = compare(pd.DataFrame({"a": range(60), "b": range(60)}), "emi", [0.1])
    >>> metric_table(scores).score.to_dict()
    {'emi': 1, 'mean': 0}
    """

    values: pd.DataFrame
    best: pd.DataFrame
    score: pd.Series


def metric_table(scores: pd.DataFrame, metric: str = "skill") -> MetricTable:
    """Each combination's averages over its repeats. A skipped combination keeps an empty row.

    Parameters
    ----------
    scores : DataFrame
        From `compare`.
    metric : str
        A key of `METRICS`.

    Examples
    --------
    >>> from evaluation import compare
    >>> scores = compare(pd.DataFrame({"a": range(60), "b": range(60)}), "emi", [0.1])
    >>> metric_table(scores).values.shape
    (1, 2)
    """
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
    """The combinations that each method wins. Equal methods split a win, so shares add up to 1.

    Parameters
    ----------
    scores : DataFrame
        From `compare`.
    metric : str
        A key of `METRICS`.

    Examples
    --------
    >>> from evaluation import compare
    >>> scores = compare(pd.DataFrame({"a": range(60), "b": range(60)}), "emi", [0.1])
    >>> win_shares(scores)["share"].tolist()
    [1.0, 0.0]
    """
    best = metric_table(scores, metric).best
    best = best[best.any(axis=1)]
    wins = best.div(best.sum(axis=1), axis=0).sum()
    return pd.DataFrame({"wins": wins, "share": wins / wins.sum()}).reset_index()


def timings(scores: pd.DataFrame) -> pd.DataFrame:
    """For each method: mean and total seconds, runs, failures and fallbacks.

    Parameters
    ----------
    scores : DataFrame
        From `compare`.

    Examples
    --------
    >>> from evaluation import compare
    >>> scores = compare(pd.DataFrame({"a": range(60), "b": range(60)}), "emi", [0.1])
    >>> timings(scores)["runs"].tolist()
    [10, 10]
    """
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
    """The combinations that could not be made, each with its reason.

    Parameters
    ----------
    scores : DataFrame
        From `compare`.

    Examples
    --------
    >>> from evaluation import compare
    >>> scores = compare(pd.DataFrame({"a": range(60), "b": range(60)}), [], [0.9], "simple")
    >>> skipped(scores)["combination"].tolist()
    ['90% · overall · simple · MCAR']
    """
    rows = with_combination(scores[scores["status"] == "skipped"])
    return rows[["combination", "reason"]].drop_duplicates("combination", ignore_index=True)


def _joined(texts: pd.Series) -> str:
    parts = (part for text in texts.dropna().unique() for part in text.split("; ") if part)
    return "; ".join(dict.fromkeys(parts))
