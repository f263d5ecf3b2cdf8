"""What it takes to replace a formula, when the user asks for that, and spare the others."""

import html
import re

from imputelab.files.formats.workbook.markup import (
    ARRAY,
    FORMULA,
    SHEET_COLUMNS,
    SHEET_ROWS,
    Span,
    attribute,
    cell_name,
    column_letters,
    column_number,
    prefixed,
)
from imputers.errors import InputError

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?\d+"
_TEXT_OR_REFERENCE = re.compile(
    r""""[^"]*"|'[^']*'|\[[^\]]*\]|"""
    rf"(?<![\w.$])({_COLUMN}{_ROW}|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(!\[])"
)


class FormulaKeeper:
    """A filled-down formula is stored once, in its first cell. The others only point there."""

    def __init__(self) -> None:
        self.arrays: list[Span] = []
        self.orphaned: dict[bytes, tuple[str, int, int]] = {}

    def notice(self, cell: bytes, row: int, column: int) -> bytes:
        """The cell, with a formula of its own if the one that it shared has been replaced."""
        found = FORMULA.search(cell)
        if found and ARRAY.search(found[2]):
            self.arrays.append(Span.of(attribute(found[2], b"ref") or cell_name(row, column)))
        if not found or found[3] or attribute(found[2], b"si") not in self.orphaned:
            return cell
        formula, top, left = self.orphaned[attribute(found[2], b"si")]
        own = html.escape(moved(formula, row - top, column - left), quote=False).encode()
        return cell.replace(found[0], prefixed(b"<f>%b</f>" % own, found[1]))

    def give_up(self, cell: bytes, row: int, column: int) -> None:
        """Call it for each cell that is about to be replaced."""
        here = Span(row, column, row, column)
        self.arrays = [span for span in self.arrays if span.bottom >= row]
        if array := next((s for s in self.arrays if s.overlaps(here) and s != here), None):
            raise InputError(
                f"One formula fills {array.ref.decode()}, so no cell of it can be replaced; "
                "write .csv or .parquet."
            )
        if (found := FORMULA.search(cell)) and found[3] and attribute(found[2], b"t") == b"shared":
            formula = html.unescape(found[3].decode())
            self.orphaned[attribute(found[2], b"si")] = formula, row, column


def moved(formula: str, down: int, across: int) -> str:
    """The formula as it reads when copied to another cell.

    >>> moved('IF(A2="B2",$A2*LOG10(B$2),SUM(C:C,Q1!3:3))', down=2, across=1)
    'IF(B4="B2",$A4*LOG10(C$2),SUM(D:D,Q1!5:5))'
    """

    def step(found: re.Match[str]) -> str:
        if found[0].startswith("$"):
            return found[0]
        if found[0].isdigit():
            return str((int(found[0]) - 1 + down) % SHEET_ROWS + 1)
        return column_letters((column_number(found[0].encode()) + across) % SHEET_COLUMNS).decode()

    return _TEXT_OR_REFERENCE.sub(
        lambda found: re.sub(f"{_COLUMN}|{_ROW}", step, found[1]) if found[1] else found[0], formula
    )
