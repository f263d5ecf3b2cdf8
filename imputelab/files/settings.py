"""What the user can say about a file, and what the reader settled on."""

from collections.abc import Collection
from dataclasses import dataclass

from imputers.errors import InputError

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadSettings:
    """Whatever is None or empty is guessed."""

    encoding: str | None = None
    separator: str | None = None  # a space stands for any run of spaces and tabs
    decimal: str | None = None
    header_row: int | None = None  # the header's line, from 1; 0 for no header
    sheet: str | None = None
    missing: tuple[str, ...] = ()  # further tokens for a gap, in every column
    column_missing: tuple[tuple[str, str], ...] = ()  # (column, token)
    keep: tuple[tuple[str, str], ...] = ()  # (column, token) that only looks like a gap
    categorical: tuple[str, ...] = ()
    numerical: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        separator = _SEPARATOR_NAMES.get(self.separator or "", self.separator)
        object.__setattr__(self, "separator", separator)
        if separator and (len(separator) != 1 or separator in '"\r\n'):
            raise InputError(f"The separator must be one character or 'tab', not {separator!r}.")
        if self.decimal and self.decimal not in (".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise InputError("The header row is a line number from 1, or 0 for no header.")
        if both := [name for name in self.categorical if name in self.numerical]:
            raise InputError(f"Column {both[0]!r} cannot be both categorical and numerical.")

    def check_columns(self, names: Collection[str]) -> None:
        paired = [column for column, _ in (*self.column_missing, *self.keep)]
        for name in (*self.categorical, *self.numerical, *self.ignore, *paired):
            if name not in names:
                raise InputError(f"The table has no column {name!r}; it has {listed(names)}.")


@dataclass(frozen=True)
class Guesses:
    """The settings in effect, given or guessed; None where the format has no such thing."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None


def listed(items: Collection[object], most: int = 12) -> str:
    """A few items for a one-line message.

    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(repr(item) for item in list(items)[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
