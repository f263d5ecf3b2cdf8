"""The verdict and its cautions in plain words."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from evaluation.advice.column_errors import expected_skill
from evaluation.advice.course import YARDSTICK
from evaluation.advice.race import TIE_MARGIN, Race
from evaluation.scoring.distribution import correlations
from imputers import METHODS
from imputers.explaining.wording import count, listed, percent, quoted

LEAST_SHRINKAGE, LEAST_SHIFT = 0.05, 0.05
FEW_CELLS = 50  # an error measured on these is itself uncertain by 20% or more
FEWEST_PAIRS = 30  # rows, for a correlation to be worth quoting

NOT_RANDOM = (
    "The gaps depend on other values in the row, so the expected errors give most weight to rows "
    "like those with gaps. Where few such rows are known, errors may be larger than shown."
)
ASSUMPTION = (
    "The ranking and the errors are estimates. They come from hiding known cells, and assume that "
    "the missing values are like the known ones, and as hard to predict. If values are missing "
    "because of what they were (MNAR), every method does worse than shown."
)


def headline(race: Race | None, standings: pd.DataFrame, columns: pd.DataFrame, method: str) -> str:
    used = columns[columns["kind"] != "passed"]
    nothing = (
        "The columns in use have no gaps" if columns["gaps"].any() else "The table has no gaps"
    )
    if used.empty:
        return "No column holds usable numbers or categories, so nothing can be filled."
    if race is None:
        if used["gaps"].any():
            return "The table has too few values to test any method, so use the plain mean or mode."
        return f"{nothing}, so there is nothing to fill."
    row = standings.loc[method]
    if not used["gaps"].any():
        return f"{nothing}, so there is nothing to fill. For random gaps, use {row['label']}."
    if method == YARDSTICK:
        return "Use the plain mean or mode: no method filled these gaps clearly better."
    skill = expected_skill(race, method)
    if not (row["lower"] > 0 and skill > 0):
        return f"Use {row['label']}, though it is not clearly better than the plain mean or mode."
    gain = f"about {percent(skill)} less squared error than the mean or mode"
    return f"Use {row['label']}: its fills have {gain}."


def findings(standings: pd.DataFrame, columns: pd.DataFrame) -> Iterator[str]:
    if standings.empty:
        return
    chosen, tied, close = (
        listed(list(standings["label"][standings["status"] == status]))
        for status in ("chosen", "tied", "close")
    )
    rivals = standings[~standings["status"].isin(["chosen", "failed"])]
    if tied:
        yield f"{chosen} is tied with {tied}, and is preferred as the simplest."
    elif len(rivals) and not close:
        second, behind = rivals["label"].iloc[0], percent(max(rivals["behind"].iloc[0], 0))
        yield f"No method is tied with it. {second} is next; its error is {behind} higher."
    if close:
        yield f"{close} came close: over {TIE_MARGIN:.0%} more error, but perhaps only by chance."
    tested = columns[(columns["gaps"] > 0) & (columns["tested"] > 0)]
    if len(tested) and standings.at[YARDSTICK, "status"] != "chosen":
        weak = _names(tested[~tested["beats_mean"]])
        yield (
            f"{chosen} clearly beats the mean or mode in {tested['beats_mean'].sum():,} of "
            f"{count(len(tested), 'column')} with gaps{f'; not in {weak}' if weak else ''}."
        )


def cautions(
    race: Race | None, standings: pd.DataFrame, columns: pd.DataFrame, method: str, n_rows: int
) -> Iterator[str]:
    used = columns["kind"] != "passed"
    if names := _names(columns[used & columns["mostly_empty"]]):
        yield f"Mostly empty, so fills would outnumber the real values: {names}."
    if names := _names(columns[~used & (columns["gaps"] > 0)]):
        yield f"Passed through, so their gaps stay: {names}."
    if race is None:
        return
    if columns["gaps"][used].any():
        yield from _damage(race, method, dict(enumerate(columns.index)))
    if (row := standings.loc[method])["fallbacks"]:
        share = percent(row["fallbacks"])
        yield f"{row['label']} fell back for {share} of its fills ({row['note']})."
    for name, reason in race.failed.items():
        yield f"{METHODS[name].card.label} failed, and is not ranked: {reason.rstrip('.')}."
    if 0 < (tested := columns["tested"][used & (columns["gaps"] > 0)].median()) < FEW_CELLS:
        yield f"The typical column was tested on only {tested:.0f} cells, so its figures are rough."
    if race.course.n_rows < n_rows:
        yield (
            f"The methods were tried on a random {race.course.n_rows:,} of the {n_rows:,} rows. "
            "With all rows to learn from, errors are usually somewhat smaller."
        )


def on_outcome(outcome: Hashable) -> str:
    return (
        f"The outcome {quoted(outcome)} is neither used for filling nor filled, so that it cannot "
        "leak into a model trained on the filled table."
    )


def on_absent(methods: list[str]) -> str:
    labels = listed([METHODS[method].card.label for method in methods])
    return f"Left out of the race as too slow: {labels}."


def _damage(race: Race, method: str, names: dict[Hashable, Hashable]) -> Iterator[str]:
    """What the fills of the table's own gaps do to its spreads and correlations."""
    truth, label = race.course.truth, METHODS[method].card.label
    runs = [heat.runs[method] for heat in race.full_heats if method in heat.runs]
    known = ~np.isnan(truth.numbers)
    if not runs or known.all():
        return
    columns = [quoted(names[column.name]) for column in truth.encoding.numbers]
    filled = truth.numbers.copy()
    filled[~known] = runs[0].gap_fills
    # The observed values are standardised, so their variance is 1.
    shrinkage = np.where(truth.constant[: len(columns)], 0, 1 - filled.var(axis=1))
    before, after = correlations(truth.numbers), correlations(filled)
    enough = known.astype(float) @ known.T >= FEWEST_PAIRS
    shifts = np.where(enough, np.nan_to_num(np.abs(after - before)), 0)
    effects = []
    if (shrunk := np.count_nonzero(shrinkage >= LEAST_SHRINKAGE)) > 0:
        more = f" (and that of {count(int(shrunk) - 1, 'more column')})" if shrunk > 1 else ""
        worst = shrinkage.argmax()
        effects.append(f"shrinks the variance of {columns[worst]} by {shrinkage[worst]:.0%}{more}")
    if shifts.max() >= LEAST_SHIFT:
        a, b = divmod(int(shifts.argmax()), len(columns))
        effects.append(
            f"shifts the correlation of {columns[a]} and {columns[b]} from {before[a, b]:.2f} "
            f"to {after[a, b]:.2f}"
        )
    if effects:
        yield (
            f"Filling with {label} {', and '.join(effects)}. If the distribution matters, as for "
            "spreads, correlations and tests, use Mosaic's draws: several filled copies, with "
            "the results pooled (imputelab impute --draws 20)."
        )
    else:
        yield (
            f"Filling with {label} barely changes variances and correlations here. A single fill "
            "still makes intervals too narrow; for those, use Mosaic's draws "
            "(imputelab impute --draws 20)."
        )


def _names(columns: pd.DataFrame) -> str:
    return listed([quoted(name) for name in columns.index])
