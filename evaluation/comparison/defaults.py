"""The methods that are tried on a table when nobody names any."""

from dataclasses import dataclass

from imputers import METHODS
from imputers.explaining.wording import listed
from imputers.table.schema import Schema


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


def default_methods(schema: Schema) -> DefaultMethods:
    """Every method whose card says that it applies to such a table, and is quick enough on it."""
    width = sum(column.used for column in schema.columns)
    cards = {
        name: method.card for name, method in METHODS.items() if method.card.applies_to(schema)
    }
    slow = tuple(n for n, card in cards.items() if card.widest is not None and width > card.widest)
    return DefaultMethods(tuple(name for name in cards if name not in slow), slow)
