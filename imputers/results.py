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
    """The filled table, and an account of how it came about.

    Parameters
    ----------
    table : DataFrame or array
        Of the type that was given.
    filled, computed, left : DataFrame of bool
        The cells that were filled; those of them that a rule decided; those still blank.
    cells : Cells
        What each cell was, and so why any was left.
    account : Account
        The same in counts and sentences.
    fallbacks : dict
        Cells filled in another way than the method's own, by cause.
    notes : tuple of str
        A sentence for each column with gaps left or values unused.

    Examples
    --------
    >>> from imputers import Mean
    >>> Mean().fit_impute(pd.DataFrame({"age": [30, None, 41]})).account.sentence
    'Filled 1 cell.'
    """

    table: Any
    filled: pd.DataFrame
    computed: pd.DataFrame
    left: pd.DataFrame
    cells: Cells
    account: Account
    fallbacks: dict[str, int]
    notes: tuple[str, ...]
