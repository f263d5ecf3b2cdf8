"""Fills into a sheet's XML, with every other cell left as it is."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from imputelab.files.formats.grid import CellType, typed_value
from imputelab.files.formats.workbook.added_columns import AddedColumns
from imputelab.files.formats.workbook.formulas import FormulaKeeper
from imputelab.files.formats.workbook.markup import (
    ARRAY,
    CELL,
    ROW,
    attribute,
    cell_name,
    column_letters,
    column_number,
    escaped,
    prefixed,
    with_attributes,
)
from imputelab.files.formats.workbook.styles import Styles
from imputelab.files.output.fills import Fills
from imputelab.files.table import TableFile

_LETTERS = re.compile(rb"""\sr=["']([A-Z]+)""")
_END_OF_RANGE = re.compile(rb'(<(?:\w+:)?dimension ref="[A-Z]+\d+:)([A-Z]+)')


class SheetWriter:
    def __init__(
        self, table: TableFile, fills: Fills, styles: Styles, added: AddedColumns | None
    ) -> None:
        self.table, self.origin, self.fills = table, table.origin, fills
        self.styles, self.added, self.formulas = styles, added, FormulaKeeper()
        self.values = {index: iter(self._values(index)) for index in fills.columns}
        self.added_rows = fills.added.itertuples(index=False, name=None)
        self.models: dict[int, bytes] = {}
        self.record = 0

    def learn_styles(self, pieces: Iterable[bytes]) -> None:
        """Note the style of each column's first value, whose number format the fills will take."""
        wanted: dict[int, list[int]] = {}
        for index in self.values:
            first = int(self.table.frame.iloc[:, index].notna().argmax())
            wanted.setdefault(self.origin.lines[first], []).append(self.origin.places[index])
        for row in (row for piece in pieces for row in ROW.finditer(piece)):
            for place in wanted.pop(int(attribute(row[2], b"r")), []):
                self.models[place] = _style(_cells(row).get(place, b""))
            if not wanted:
                return

    def rewritten(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            if self.added and b"sheetData" in piece:
                piece = self.added.widened(_reaching(piece, self.added.places[-1]))
            yield ROW.sub(self._row, piece)

    def _row(self, found: re.Match[bytes]) -> bytes:
        origin, row = self.origin, int(attribute(found[2], b"r")) - 1
        is_header = self.added is not None and row == self.added.header_row
        gaps: list[int] = []
        added: dict[int, Any] = {}
        if self.record < len(origin.lines) and row + 1 == origin.lines[self.record]:
            gaps = np.flatnonzero(self.fills.where[self.record]).tolist()
            if self.added:
                added = dict(zip(self.added.places, next(self.added_rows), strict=True))
            self.record += 1
        if is_header and self.added:
            added = self.added.headings
        has_formulas = self.formulas.orphaned or ARRAY.search(found[0])
        if not (gaps or added or has_formulas):
            return found[0]
        prefix, cells = found[1], _cells(found)
        filled = {origin.places[index]: next(self.values[index]) for index in gaps}
        for place in sorted({*cells, *filled}) if has_formulas or b"f>" in found[0] else filled:
            cell = cells.get(place, b"")
            cells[place] = self.formulas.notice(cell, row, place)
            if place in filled:
                self.formulas.give_up(cell, row, place)
                model = self.models.get(place, b"")
                style = self.styles.highlighted(_style(cell) if cell else model, model)
                cells[place] = prefixed(_cell(row, place, filled[place], style), prefix)
        style = _style(cells.get(origin.places[0], b"")) if is_header else b""
        for place, value in added.items():
            if not pd.isna(value):
                cells[place] = prefixed(_cell(row, place, value, style), prefix)
        start = with_attributes(b"<%brow%b>" % (prefix, found[2]), spans=None)
        return start + b"".join(cells[at] for at in sorted(cells)) + b"</%brow>" % prefix

    def _values(self, index: int) -> list[Any]:
        """A column's fills, stored as its other cells are: as numbers, truths or text."""
        form, values = self.origin.forms[index], self.fills.column(index)
        if values.dtype.kind not in "fiu":
            kind = CellType.TEXT if form.kind is CellType.TIME else form.kind
            return [typed_value(str(value), kind) for value in values]
        return (
            values.tolist()
            if form.kind is CellType.NUMBER
            else list(map(form.spelling.spell, values))
        )


def _reaching(piece: bytes, column: int) -> bytes:
    return _END_OF_RANGE.sub(
        lambda found: found[1] + column_letters(max(column_number(found[2]), column)),
        piece,
        count=1,
    )


def _cells(row: re.Match[bytes]) -> dict[int, bytes]:
    return {
        column_number(_LETTERS.findall(cell[2])[0]): cell[0]
        for cell in CELL.finditer(row[3] or b"")
    }


def _cell(row: int, column: int, value: Any, style: bytes) -> bytes:
    start = b'<c r="%b" s="%b"' % (cell_name(row, column), style or b"0")
    if isinstance(value, bool | np.bool_):
        return start + b' t="b"><v>%d</v></c>' % bool(value)
    if isinstance(value, int | float | np.number) and math.isfinite(value):
        return start + b"><v>%b</v></c>" % repr(float(value)).removesuffix(".0").encode()
    return start + b' t="inlineStr"><is><t xml:space="preserve">%b</t></is></c>' % escaped(
        str(value)
    )


def _style(cell: bytes) -> bytes:
    return attribute(cell.partition(b">")[0], b"s")
