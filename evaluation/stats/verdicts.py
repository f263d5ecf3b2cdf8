"""Which method did best, and whether the difference is real, in a sentence."""

from dataclasses import dataclass

import pandas as pd

from evaluation.comparison.candidates import method_label
from evaluation.scoring.metrics import metric_of
from evaluation.stats.paired import intervals, paired_tests
from evaluation.stats.summaries import skipped, timings
from imputers.explaining.wording import listed


@dataclass(frozen=True)
class Verdict:
    best: str | None  # None if nothing has a score
    tied: tuple[str, ...]  # the others that cannot be told from it, the better first
    mean_is_tied: bool  # the mean is the best, or tied with it
    sentence: str
    notes: tuple[str, ...]  # a sentence each on skips, failures, fallbacks and loose ties
    failures: dict[str, int]  # failed runs, by method
    fallbacks: dict[str, int]  # cells, by method
    ranking: pd.DataFrame  # `intervals` and `timings`, best first, with `p_holm` and `tied`


def verdict(scores: pd.DataFrame, metric: str = "skill") -> Verdict:
    """A method that lacks a score on some masks can neither win nor tie."""
    tests = paired_tests(scores, metric)[["method", "difference", "p_holm", "significant"]]
    ranking = intervals(scores, metric).merge(timings(scores)).merge(tests, how="left")
    ranking["difference"] = ranking["difference"].astype(float).fillna(0.0)
    ranking = ranking.sort_values(["missing", "difference"], kind="stable", ignore_index=True)
    whole = (ranking["missing"] == 0) & (ranking["n"] > 0)
    ranking["tied"] = whole & ranking["significant"].ne(True)
    leaders = ranking.loc[ranking["tied"], "method"].tolist()
    return Verdict(
        best=leaders[0] if leaders else None,
        tied=tuple(leaders[1:]),
        mean_is_tied="mean" in leaders,
        sentence=_sentence(scores, ranking, leaders, metric),
        notes=_notes(scores, ranking),
        failures=_counts(ranking, "failed"),
        fallbacks=_counts(ranking, "fallbacks"),
        ranking=ranking.drop(columns=["difference", "significant"]),
    )


def _sentence(scores: pd.DataFrame, ranking: pd.DataFrame, leaders: list[str], key: str) -> str:
    metric = metric_of(key)
    if (scores["status"] == "skipped").all():
        return f"Nothing could be compared. {''.join(scores['reason'].head(1))}"
    if not leaders:
        return f"No method has a score for {metric.label} on every mask. Choose another metric."
    best, *tied = ("the plain mean" if name == "mean" else method_label(name) for name in leaders)
    best = "The plain mean" if leaders[0] == "mean" else best
    figure = f"{metric.label} {round(ranking.at[0, 'mean'], 6) + 0.0:.3g}, {metric.direction}"
    if ((ranking["missing"] == 0).sum()) == 1:
        return f"{best} is the only method with a score on every mask ({figure})."
    if ranking["p_holm"].isna().all():
        return f"{best} did best ({figure}), but on one mask that may be chance. Add repeats."
    if tied:
        sentence = f"{best} did best ({figure}), but cannot be told from {listed(tied, most=5)}."
    else:
        others = "every other method" + (" that finished" if ranking["missing"].any() else "")
        sentence = f"{best} did best ({figure}), and beat {others} by more than chance."
    return sentence + (" No method clearly beats the plain mean." if "mean" in leaders[1:] else "")


def _notes(scores: pd.DataFrame, ranking: pd.DataFrame) -> tuple[str, ...]:
    notes = [f"Skipped {row.combination}: {row.reason}" for row in skipped(scores).itertuples()]
    behind_a_loser = (~ranking["tied"]).cummax()
    for row in ranking.itertuples():
        name = method_label(row.method)
        if row.tied and behind_a_loser[row.Index]:
            notes.append(f"{name} is tied only because its scores vary widely. Add repeats.")
        if row.failed:
            runs = row.failed + row.runs
            notes.append(f"{name} failed in {row.failed} of {runs} runs: {row.reason}")
        elif row.missing:
            notes.append(f"{name} is not ranked: its score is undefined on {row.missing} masks.")
        if row.fallbacks:
            notes.append(f"{name} fell back in {row.fallbacks:,} cells ({row.fallback_causes}).")
    return tuple(notes)


def _counts(ranking: pd.DataFrame, column: str) -> dict[str, int]:
    return {m: int(n) for m, n in zip(ranking["method"], ranking[column], strict=True) if n}
