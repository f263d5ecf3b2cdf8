"""Fills into a sheet's XML, with every other cell left as it is."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from imputelab.files.fills import Fills
from imputelab.files.formats.grid import Kind, typed_value
from imputelab.files.formats.workbook.package import attribute, column_number
from imputelab.files.formats.workbook.styles import Styles, element, prefixed, with_attributes
from imputelab.files.table import TableFile

_ROW, _CELL = element(b"row"), element(b"c")
_LETTERS = re.compile(rb"""\sr=["']([A-Z]+)""")
_END_OF_RANGE = re.compile(rb'(<(?:\w+:)?dimension ref="[A-Z]+\d+:)([A-Z]+)')


class SheetWriter:
    def __init__(self, table: TableFile, fills: Fills, styles: Styles) -> None:
        self.table, self.origin, self.fills, self.styles = table, table.origin, fills, styles
        self.values = {
            index: iter(self._values(index))
            for index in np.flatnonzero(fills.where.any(axis=0)).tolist()
        }
        self.added = fills.added.itertuples(index=False, name=None)
        self.models: dict[int, bytes] = {}
        self.letters = [
            xl_col_to_name(at).encode() for at in range(self.origin.width + fills.added.shape[1])
        ]
        self.places = {letters: at for at, letters in enumerate(self.letters)}
        self.line = self.record = 0

    def learn_styles(self, pieces: Iterable[bytes]) -> None:
        """Note the style of each column's first value, whose number format the fills will take."""
        wanted: dict[int, list[int]] = {}
        for index in self.values:
            first = int(self.table.frame.iloc[:, index].notna().argmax())
            wanted.setdefault(self.origin.lines[first], []).append(self.origin.places[index])
        line = 0
        for row in (row for piece in pieces for row in _ROW.finditer(piece)):
            line = int(attribute(row[2], b"r") or line + 1)
            for place in wanted.pop(line, []):
                self.models[place] = _style(self._cells(row, line).get(place, b""))
            if not wanted:
                return

    def rewritten(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            if not self.line:
                piece = _END_OF_RANGE.sub(self._widened, piece, count=1)
            yield _ROW.sub(self._row, piece)

    def _widened(self, found: re.Match[bytes]) -> bytes:
        return found[1] + max(found[2], self.letters[-1], key=column_number)

    def _row(self, row: re.Match[bytes]) -> bytes:
        origin = self.origin
        self.line = line = int(attribute(row[2], b"r") or self.line + 1)
        is_header = origin.header is not None and line == origin.header[0]
        if is_header:
            gaps, added = [], tuple(self.fills.added.columns)
        elif self.record < len(origin.lines) and line == origin.lines[self.record]:
            gaps, added = (
                np.flatnonzero(self.fills.where[self.record]).tolist(),
                next(self.added, ()),
            )
            self.record += 1
        else:
            return row[0]
        if not gaps and not added:
            return row[0]
        prefix, cells = row[1], self._cells(row, line)
        for index in gaps:
            place = origin.places[index]
            model = self.models.get(place, b"")
            style = self.styles.highlighted(
                _style(cells[place]) if place in cells else model, model
            )
            cells[place] = prefixed(self._cell(place, next(self.values[index]), style), prefix)
        style = _style(cells.get(origin.places[-1], b"")) if is_header else b""
        for place, value in enumerate(added, start=origin.width):
            if not pd.isna(value):
                cells[place] = prefixed(self._cell(place, value, style), prefix)
        start = with_attributes(b"<%brow%b>" % (prefix, row[2]), spans=None)
        return start + b"".join(cells[at] for at in sorted(cells)) + b"</%brow>" % prefix

    def _cells(self, row: re.Match[bytes], line: int) -> dict[int, bytes]:
        cells, place = {}, -1
        for cell in _CELL.finditer(row[3] or b""):
            if named := _LETTERS.search(cell[2]):
                place = self.places.get(named[1]) or column_number(named[1])
                cells[place] = cell[0]
            else:
                place += 1
                name = b"%b%d" % (xl_col_to_name(place).encode(), line)
                cells[place] = with_attributes(cell[0], r=name)
        return cells

    def _cell(self, place: int, value: Any, style: bytes) -> bytes:
        start = b'<c r="%b%d" s="%b"' % (self.letters[place], self.line, style or b"0")
        if isinstance(value, bool | np.bool_):
            return start + b' t="b"><v>%d</v></c>' % bool(value)
        if isinstance(value, int | float | np.number) and math.isfinite(value):
            return start + b"><v>%b</v></c>" % repr(float(value)).removesuffix(".0").encode()
        text = re.sub(r"[\0-\x08\x0b-\x1f]|_(?=x\w{4}_)", _character_code, escape(str(value)))
        return start + b' t="inlineStr"><is><t xml:space="preserve">%b</t></is></c>' % text.encode()

    def _values(self, index: int) -> list[Any]:
        """A column's fills, stored as its other cells are: as numbers, truths or text."""
        form, values = self.origin.forms[index], self.fills.column(index).tolist()
        if self.table.columns[index].role != "numerical":
            kind = Kind.TEXT if form.kind is Kind.TIME else form.kind
            return [typed_value(str(value), kind) for value in values]
        return values if form.kind is Kind.NUMBER else list(map(form.spelling.spell, values))


def _style(cell: bytes) -> bytes:
    return attribute(cell.partition(b">")[0], b"s")


def _character_code(found: re.Match[str]) -> str:
    return f"_x{ord(found[0]):04X}_"
