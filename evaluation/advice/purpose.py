"""What the filled table is for. That decides whether the outcome may help to fill it."""

from collections.abc import Hashable
from typing import Literal, cast, get_args

from imputers import InputError
from imputers.explaining.wording import quoted

Purpose = Literal["describe", "predict", "estimate"]


def purpose_of(purpose: str | None, outcome: Hashable | None) -> Purpose:
    """An outcome that is named without a purpose is one to predict."""
    if purpose is None:
        return "describe" if outcome is None else "predict"
    if purpose not in get_args(Purpose):
        raise InputError(f"The purpose is describe, predict or estimate, not {purpose!r}.")
    if purpose == "predict" and outcome is None:
        raise InputError("To predict a column, name it as the outcome.")
    if purpose == "describe" and outcome is not None:
        raise InputError("Describing a table takes no outcome. Choose predict or estimate.")
    return cast(Purpose, purpose)


def on_purpose(purpose: Purpose, outcome: Hashable | None) -> str:
    if purpose == "describe":
        return (
            "This fill is for describing the table, and every column helps to make it. A model "
            "that predicts one of them from the filled table would look better than it is."
        )
    if purpose == "predict":
        return (
            f"The outcome {quoted(outcome)} is neither used for filling nor filled, so that it "
            "cannot leak into a model trained on the filled table."
        )
    helper = "the outcome" if outcome is None else quoted(outcome)
    return (
        "To estimate an effect, don't use one filled table: it treats guesses as facts, so "
        f"intervals come out too narrow. Analyse pools many draws, made with {helper} in view."
    )
