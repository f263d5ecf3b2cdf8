"""A table's usable columns as arrays, read once for any number of masks and fills."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imputers.errors import InputError
from imputers.table.codecs import Codes, Floats
from imputers.table.encoding import Encoding
from imputers.table.inference import schema_for


@dataclass(frozen=True)
class Truth:
    """Arrays are columns × rows, the numerical columns first."""

    frame: pd.DataFrame
    encoding: Encoding
    numbers: Floats  # in standard deviations from the mean; NaN where unknown
    codes: Codes  # -1 where unknown
    known: NDArray[np.bool_]

    @classmethod
    def of(cls, frame: pd.DataFrame, ignore: Collection[Hashable] | None = None) -> Self:
        encoding = Encoding.learn(frame, schema_for(frame, ignore=ignore))
        numbers, codes = encode(encoding, frame)
        return cls(frame, encoding, numbers, codes, np.vstack([~np.isnan(numbers), codes >= 0]))

    @property
    def positions(self) -> list[int]:
        return [column.position for column in self.encoding.columns]

    @property
    def labels(self) -> list[tuple[Any, ...]]:
        return [column.labels for column in self.encoding.categories]

    @property
    def constant(self) -> NDArray[np.bool_]:
        numbers = [column.low == column.high for column in self.encoding.numbers]
        return np.array(numbers + [len(labels) == 1 for labels in self.labels], dtype=bool)


def encode(encoding: Encoding, frame: pd.DataFrame) -> tuple[Floats, Codes]:
    numbers = np.empty((len(encoding.numbers), len(frame)))
    codes = np.empty((len(encoding.categories), len(frame)), dtype=np.int32)
    for values, column in zip([*numbers, *codes], encoding.columns, strict=True):
        values[:] = column.encode(frame.iloc[:, column.position])
    return numbers, codes


def as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if np.ndim(table) != 2:
        raise InputError(f"A table is a DataFrame or a 2-D array, not {type(table).__name__}.")
    return pd.DataFrame(table)
