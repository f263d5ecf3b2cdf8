"""The methods that are tried on a table when nobody names any."""

from dataclasses import dataclass

import pandas as pd

from imputers import METHODS
from imputers.explaining.wording import listed
from imputers.table.schema import Schema

ROWS_COUNTED = 5_000


@dataclass(frozen=True)
class DefaultMethods:
    names: tuple[str, ...]
    too_slow: tuple[str, ...]  # they apply to the table, but must be asked for

    @property
    def sentence(self) -> str:
        if not self.too_slow:
            return ""
        labels = listed([METHODS[name].card.label for name in self.too_slow], most=len(METHODS))
        return f"Left out as too slow for this table, unless asked for by name: {labels}."


def default_methods(schema: Schema, frame: pd.DataFrame) -> DefaultMethods:
    """Every method whose card says that it applies to such a table, and is quick enough on it."""
    width = sum(column.used for column in schema.columns)
    labels = count_labels(schema, frame)
    cards = {
        name: method.card for name, method in METHODS.items() if method.card.applies_to(schema)
    }
    slow = tuple(
        name
        for name, card in cards.items()
        if (card.widest is not None and width > card.widest)
        or (card.most_labels is not None and labels > card.most_labels)
    )
    return DefaultMethods(tuple(name for name in cards if name not in slow), slow)


def count_labels(schema: Schema, frame: pd.DataFrame) -> int:
    """About how many labels the used columns have in all. Some methods give each a column."""
    rows, columns = frame.iloc[:: 1 + len(frame) // ROWS_COUNTED], schema.matched_to(frame).columns
    return sum(
        rows.iloc[:, at].nunique() for at, c in enumerate(columns) if c.role == "categorical"
    )
