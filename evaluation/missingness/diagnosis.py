"""Whether the gaps look random, and what follows from that."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from evaluation.missingness.little import LittleTest, on_numbers
from evaluation.missingness.predictors import absence_predictors
from imputers.explaining.wording import count, p_text, percent, quoted
from imputers.table.codecs import Floats
from imputers.table.encoding import Encoding
from imputers.table.inference import schema_for

Verdict = Literal["no gaps", "untested", "random", "unclear", "not random"]

LEVEL = 0.05
MOST_ROWS, MOST_CELLS = 10_000, 1_000_000
MOST_LITTLE_COLUMNS = 24
ROWS_PER_LITTLE_COLUMN = 5

FINDINGS: dict[Verdict, str] = {
    "no gaps": "The columns in use have no gaps, so there is nothing to test.",
    "untested": "The rest of the table holds too little to test whether the gaps are random.",
    "random": "Nothing in the table predicts the gaps: they may be missing completely at random "
    "(MCAR).",
    "unclear": "It is unclear whether the gaps are missing completely at random (MCAR).",
    "not random": "The gaps are not missing completely at random (MCAR): they depend on other "
    "values in the row.",
}
CONSEQUENCES: dict[Verdict, str] = {
    "random": "If the gaps are random, dropping incomplete rows wastes data but biases nothing.",
    "unclear": "Little's test can be set off by skewed columns and outliers. To be safe, fill "
    "from the other columns rather than drop incomplete rows.",
    "not random": "Dropping incomplete rows, or filling with the mean, can bias results. A method "
    "that uses the other columns corrects for this if they explain the gaps (missing at random, "
    "MAR).",
}
MNAR = (
    "No test can rule out that values are missing because of what they were (missing not at "
    "random, MNAR), as when high earners skip a question on income. Only knowing how the data "
    "were collected can."
)


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    little: LittleTest
    # By column with gaps: gaps, predictor, where, share_there, share_elsewhere, p_value, predicted
    predictors: pd.DataFrame
    rows: int  # how many were tested
    sentences: tuple[str, ...]  # the finding first


def diagnose(
    frame: pd.DataFrame, ignore: Collection[Hashable] | None = None, seed: int = 0
) -> Diagnosis:
    """Test the gaps of the usable columns against the values beside them."""
    most = min(MOST_ROWS, MOST_CELLS // max(frame.shape[1], 1))
    sample = frame.sample(most, random_state=seed) if len(frame) > most else frame
    encoding = Encoding.learn(sample, schema_for(sample, ignore=ignore))
    table = encoding.encode(sample)
    numbers, left_out = _little_columns(table.numbers)
    little = on_numbers(numbers)
    predictors = absence_predictors(table, encoding)
    predictors["predicted"] = predictors["p_value"] < LEVEL

    verdict: Verdict = "random"
    if predictors.empty:
        verdict = "no gaps"
    elif predictors["predicted"].any():
        verdict = "not random"
    elif little.p_value < LEVEL:  # on skewed columns, too often a false alarm to decide alone
        verdict = "unclear"
    elif predictors["p_value"].isna().all():
        verdict = "untested"

    sentences = [FINDINGS[verdict]]
    if verdict in CONSEQUENCES:
        sentences += [_on_little(little, numbers.shape[1], left_out), _on_predictors(predictors)]
        sentences.append(CONSEQUENCES[verdict])
    if sample is not frame:
        drawn = f"a random {most:,} of the {len(frame):,} rows"
        if verdict == "no gaps":
            sentences = [f"In {drawn}, the columns in use have no gaps to test."]
        else:
            sentences.append(f"The tests used {drawn}.")
    if verdict != "no gaps":
        sentences.append(MNAR)
    return Diagnosis(verdict, little, predictors, len(sample), tuple(sentences))


def _little_columns(numbers: Floats) -> tuple[Floats, int]:
    """As many columns as the rows can support: the emptiest, and the fullest to compare them on."""
    known = np.count_nonzero(~np.isnan(numbers), axis=0)
    varying = np.flatnonzero(np.nan_to_num(numbers).any(axis=0))
    most = min(MOST_LITTLE_COLUMNS, len(numbers) // ROWS_PER_LITTLE_COLUMN)
    # A column with few values can be fitted exactly by the others, which inflates the statistic.
    kept = varying[known[varying] >= 3 * min(most, len(varying))]
    if len(kept) > most:
        kept = kept[np.argsort(known[kept], kind="stable")]
        kept = np.concatenate([kept[: most // 2], kept[len(kept) - (most + 1) // 2 :]])
    return np.ascontiguousarray(numbers[:, kept]), len(varying) - len(kept)


def _on_little(test: LittleTest, used: int, left_out: int) -> str:
    if not test.df:
        return "Little's test doesn't apply: it needs two well-filled numerical columns, with gaps."
    scope = f" on {used} of the {used + left_out} numerical columns" if left_out else ""
    return (
        f"Little's test{scope} finds {'a' if test.p_value < LEVEL else 'no'} difference between "
        f"rows with different gaps (χ² = {test.statistic:,.1f}, "
        f"{count(test.df, 'degree')} of freedom, {p_text(test.p_value)})."
    )


def _on_predictors(predictors: pd.DataFrame) -> str:
    found = predictors[predictors["predicted"]].sort_values("p_value", kind="stable")
    if found.empty:
        return "No single column predicts where another is missing, allowing for the many tests."
    first = found.iloc[0]
    others = f" Gaps can be predicted in {count(len(found) - 1, 'more column')}."
    return (
        f"{quoted(found.index[0])} is missing in {percent(first['share_there'])} of the rows where "
        f"{first['where']}, and in {percent(first['share_elsewhere'])} of the others "
        f"({p_text(first['p_value'])}, allowing for the many tests)."
    ) + (others if len(found) > 1 else "")
