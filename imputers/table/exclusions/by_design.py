"""Blanks by design: cells that another cell of their row makes moot."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from imputers.explaining.wording import listed, number, quoted
from imputers.table.cells import CellState, Mask
from imputers.table.findings import Exclusion
from imputers.table.frames import as_floats


@dataclass(frozen=True, kw_only=True)
class NotApplicable(Exclusion):
    """The blanks of `column` do not apply where `gate` meets a condition.

    Parameters
    ----------
    column, gate : hashable
    labels : tuple
        The condition is that the gate has one of these values,
    below, above : float, optional
        or lies beyond this threshold,
    blank : bool, optional
        or is blank (True) or known (False).

    Examples
    --------
    >>> frame = pd.DataFrame({"sex": ["M", "F", "F"], "births": [None, None, 2]})
    >>> NotApplicable(column="births", gate="sex", labels=("M",)).rows(frame).tolist()
    [True, False, False]
    """

    state: ClassVar[CellState] = CellState.NOT_APPLICABLE

    gate: Hashable
    labels: tuple[Any, ...] = ()
    below: float | None = None
    above: float | None = None
    blank: bool | None = None

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return self.column, self.gate

    @property
    def numbers(self) -> tuple[Hashable, ...]:
        return () if self.below is None and self.above is None else (self.gate,)

    @property
    def condition(self) -> str:
        """The condition in words, to follow "where"."""
        if self.blank is not None:
            what = "blank" if self.blank else "known"
        elif self.below is not None:
            what = f"below {number(self.below, 6)}"
        elif self.above is not None:
            what = f"above {number(self.above, 6)}"
        else:
            words = [quoted(v) if isinstance(v, str) else number(v, 6) for v in self.labels]
            what = listed(words).replace(" and ", " or ")
        return f"{quoted(self.gate)} is {what}"

    def holds(self, gate: pd.Series) -> Mask:
        """Which of the gate's values meet the condition."""
        if self.blank is not None:
            return np.equal(gate.isna().to_numpy(), self.blank)
        if self.below is not None:
            return as_floats(gate) < self.below
        if self.above is not None:
            return as_floats(gate) > self.above
        return gate.isin(self.labels).to_numpy(dtype=np.bool_)

    def rows(self, frame: pd.DataFrame) -> Mask:
        return self.holds(frame[self.gate]) & frame[self.column].isna().to_numpy()
