"""What a fill hands back."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from imputers.explaining.explanation import Reasons
from imputers.table.account import Account
from imputers.table.cells import Cells
from imputers.table.encoding import Encoded


@dataclass(frozen=True)
class Fill:
    """A method's answer: the rows that it was given, with nothing unknown."""

    table: Encoded
    fallbacks: dict[str, int] = field(default_factory=dict)  # "cause: what stood in" -> cells


@dataclass(frozen=True)
class Retraced:
    """A method's answer for one row, with its reasons for one cell."""

    filled: Encoded
    best: Encoded  # the same, unless values are drawn
    reasons: Reasons | None  # None if the cell was known to the method


@dataclass(frozen=True)
class Imputation:
    """The filled table, and an account of how it came about."""

    table: Any  # a frame for a frame, an array for an array
    filled: pd.DataFrame  # True at the cells that were filled
    computed: pd.DataFrame  # True at those of them that a rule decided, whatever the method
    left: pd.DataFrame  # True at the cells that are still blank
    cells: Cells  # what each cell was, and so why any was left
    account: Account
    fallbacks: dict[str, int]  # cells filled in another way than the method's own, by cause
    notes: tuple[str, ...]  # a sentence for each column with gaps left or values unused
