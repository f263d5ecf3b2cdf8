"""A file that has been read: its records, what was guessed, and the way back."""

from dataclasses import dataclass, field

import pandas as pd

from imputelab.files.formats.grid import Kind, Rows
from imputelab.files.settings import Guesses, ReadSettings
from imputelab.files.values.spelling import Spelling
from imputers.table import roles
from imputers.table.schema import Schema


@dataclass(frozen=True)
class Column:
    """What the user is told about a column."""

    name: str
    role: roles.Kind
    reason: str
    gaps: int
    missing_codes: dict[str, int]  # tokens read as gaps, beside empty cells
    suspects: dict[str, int]  # tokens that might be gaps, read as values
    unused: int  # cells that stay as written, and are neither used nor filled


@dataclass(frozen=True)
class Form:
    """What it takes to write a column back."""

    spelling: Spelling
    as_written: pd.Series  # by row, the text of cells for which the frame holds something else
    kind: Kind = Kind.TEXT  # how a typed format stores most of its cells


@dataclass(frozen=True, eq=False)
class Origin:
    """Where the frame's cells are in the file."""

    data: bytes  # unpacked
    lines: Rows  # of each record, from 1: a line of text or a row of the sheet
    ends: Rows  # the last line of each record, since a quoted cell may span several
    header: tuple[int, int] | None  # its first and last line
    places: tuple[int, ...]  # of each column, from 0
    headings: tuple[str, ...]
    width: int  # further columns go after this many
    forms: tuple[Form, ...]


@dataclass(frozen=True, eq=False)
class TableFile:
    name: str
    format: str  # its name in the table of formats
    suffix: str  # of the form in which it is written back
    digest: str  # SHA-256 of the file
    settings: ReadSettings
    guesses: Guesses
    sheets: tuple[str, ...]
    columns: tuple[Column, ...]
    notes: tuple[str, ...]
    schema: Schema = field(repr=False)
    frame: pd.DataFrame = field(repr=False)
    kept: pd.DataFrame = field(repr=False)  # NaN in the frame, yet no gap: never filled
    origin: Origin = field(repr=False)
    path: str | None = None  # where it was read from, so that it is never written over

    @property
    def ignore(self) -> tuple[str, ...]:
        """The columns that an imputer must pass through."""
        return tuple(column.name for column in self.columns if column.role == "passed")

    @property
    def nbytes(self) -> int:
        """About how much memory this holds."""
        cells = int(self.frame.memory_usage(deep=True).sum()) + self.kept.size
        return cells + len(self.origin.data) + 2 * self.origin.lines.nbytes
