"""A triage's tables in words and rounded figures, the same on page, terminal and report."""

import numpy as np
import pandas as pd

from evaluation.advice import Triage
from evaluation.advice.holdout import MEAN
from evaluation.advice.sentences import skill_text
from imputers import METHODS
from imputers.explaining.wording import number, percent

ABOUT_FIGURES = (
    "A number's error is the root mean squared error in its own units; a category's is the share "
    "filled wrongly. Skill is the share of the mean's or mode's squared error that the method "
    "removes, with its 95% interval."
)


def by_column(verdict: Triage) -> pd.DataFrame:
    """Those with gaps come first."""
    table = verdict.columns
    errors = {"Expected error": "error", "The mean's": "mean_error"}
    if verdict.baseline not in (MEAN, verdict.method):
        errors[f"{METHODS[verdict.baseline].card.label}'s"] = "baseline_error"
    labels = [verdict.schema[name].description for name in table.index]
    shown = {
        "Column": [str(name) for name in table.index],
        **({"Label": labels} if any(labels) else {}),
        "Gaps": table["gaps"].map("{:,}".format).tolist(),
        **({"Left": table["left"].map("{:,}".format).tolist()} if table["left"].any() else {}),
        **{title: list(map(_error, table[key], table["kind"])) for title, key in errors.items()},
        "Skill": _skills(table),
        "Advice": table["advice"].tolist(),
    }
    return pd.DataFrame(shown)


def by_method(standings: pd.DataFrame) -> pd.DataFrame:
    notes = [
        f"fell back for {percent(share)} of its fills ({note})" if share else note
        for share, note in zip(standings["fallbacks"], standings["note"], strict=True)
    ]
    shown = {
        "Method": standings["label"].tolist(),
        "Result": standings["status"].tolist(),
        "Skill": _skills(standings),
        "Rounds": standings["rounds"].astype(str).tolist(),
        "Note": notes,
    }
    return pd.DataFrame(shown)


def _error(value: float, kind: str) -> str:
    if not np.isfinite(value):
        return "–"
    return percent(value) if kind == "categorical" else number(value, 3)


def _skills(table: pd.DataFrame) -> list[str]:
    figures = (map(skill_text, row) for row in table[["skill", "lower", "upper"]].to_numpy(float))
    return [skill if low == high else f"{skill} ({low} to {high})" for skill, low, high in figures]
