"""The cells to write into a file, and the columns to add to it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from imputelab.files.formats.grid import Flags
from imputelab.files.table import TableFile
from imputers.errors import InputError


@dataclass(frozen=True)
class Fills:
    values: pd.DataFrame
    where: Flags  # rows × columns
    added: pd.DataFrame  # marks, then any further columns

    @classmethod
    def of(
        cls,
        table: TableFile,
        filled: pd.DataFrame,
        cells: pd.DataFrame | None,
        mark: bool,
        extra: pd.DataFrame | None,
    ) -> Self:
        frame = table.frame
        for other in (filled, cells):
            if other is not None and (len(other), list(other)) != (len(frame), list(frame)):
                raise InputError("The filled table must have the rows and columns of the file.")
        if extra is not None and len(extra) != len(frame):
            raise InputError("Further columns must have one row for each of the file's records.")
        where = frame.isna().to_numpy()
        if cells is not None:
            where = where | cells.to_numpy(dtype=np.bool_)
        where = where & ~table.kept.to_numpy() & filled.notna().to_numpy()
        marked = np.flatnonzero(where.any(axis=0)).tolist() if mark else []
        new = [
            (f"{frame.columns[at]}_filled", pd.Series(where[:, at], dtype="int8")) for at in marked
        ]
        if extra is not None:
            new += [(str(name), column.reset_index(drop=True)) for name, column in extra.items()]
        added: dict[str, pd.Series] = {}
        for name, column in new:
            while name in added or name in frame.columns:
                name += "_"
            added[name] = column
        return cls(
            filled.reset_index(drop=True), where, pd.DataFrame(added, frame.index, copy=False)
        )

    def column(self, index: int, rows: slice = slice(None)) -> pd.Series:
        """The fills of one column, indexed by record."""
        return self.values.iloc[rows, index][self.where[rows, index]]
