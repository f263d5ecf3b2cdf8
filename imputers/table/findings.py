"""What can be found out about a table, or stated by its owner, beyond each column's kind.

A finding is a frozen dataclass of plain values, so that it can be saved, compared and hashed.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from imputers.table.cells import CellState, Mask


@dataclass(frozen=True, kw_only=True)
class Finding(ABC):
    """One fact about a table, which the user can switch off."""

    evidence: str = ""  # a sentence: what was seen, and what follows; empty if the user stated it
    enabled: bool = True

    @property
    @abstractmethod
    def columns(self) -> tuple[Hashable, ...]:
        """Every column that the finding names."""

    @property
    def numbers(self) -> tuple[Hashable, ...]:
        """Those of `columns` that must hold numbers."""
        return ()


@dataclass(frozen=True, kw_only=True)
class Exclusion(Finding):
    """Cells of one column that are set aside, told by the values in their own row."""

    state: ClassVar[CellState]

    column: Hashable

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return (self.column,)

    @abstractmethod
    def rows(self, frame: pd.DataFrame) -> Mask:
        """The rows whose cell in `column` is set aside."""
