"""What a sheet holds that its values don't show, found before room is taken for the values."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

import numpy as np

from imputelab.files.formats.grid import Rows
from imputelab.files.formats.workbook.markup import (
    ARRAY,
    CELL,
    ROW,
    SHEET_COLUMNS,
    Span,
    attribute,
    cell_name,
    column_number,
    element,
    with_attributes,
)
from imputelab.files.formats.workbook.package import PIECE_BYTES, Package
from imputelab.files.limits import LIMITS
from imputers import progress

_VALUE = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>(?!</)""")
_FORMULA = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^>]*>\s*<(?:\w+:)?f\b([^>]*)""")
_MERGE = re.compile(rb"<(?:\w+:)?mergeCell ([^>]*)")
_SMALL_SHEET = 200_000


@dataclass
class SheetFacts:
    """Rows and columns count from 0."""

    occupied: dict[int, Rows] = field(default_factory=dict)  # by column, the rows with content
    formulas: dict[int, Rows] = field(default_factory=dict)  # likewise
    arrays: list[Span] = field(default_factory=list)  # what one formula fills, spills included
    merged: list[Span] = field(default_factory=list)
    hidden_columns: set[int] = field(default_factory=set)
    filter: Span | None = None

    def compact_shape(self) -> tuple[Rows, Rows] | None:
        """If the sheet is nearly all void: its rows and columns that count."""
        if not self.occupied:
            return None
        rows = np.unique(np.concatenate(list(self.occupied.values())))
        columns = np.array(sorted(self.occupied))
        rows = np.union1d(np.append(rows, 0), rows[:-1] + 1)  # an empty row may end a table
        whole = (rows[-1] + 1) * (columns[-1] + 1)
        return (rows, columns) if whole > max(_SMALL_SHEET, 2 * len(rows) * len(columns)) else None


def survey_xlsx(package: Package, part: str) -> SheetFacts:
    survey = SheetFacts()
    occupied: dict[int, list[Rows]] = defaultdict(list)
    formulas: dict[int, list[Rows]] = defaultdict(list)
    for piece in package.pieces(part):
        _collect(_VALUE.findall(piece), occupied)
        if re.search(rb"[<:]f\b", piece):
            _collect(found := _FORMULA.findall(piece), formulas)
            survey.arrays += [
                Span.of(attribute(tag, b"ref") or letters + digits)
                for letters, digits, tag in found
                if ARRAY.search(tag)
            ]
        if b"sheetData" in piece:
            _survey_around_the_rows(piece, survey)
    survey.occupied = {column: np.concatenate(rows) for column, rows in occupied.items()}
    survey.formulas = {column: np.concatenate(rows) for column, rows in formulas.items()}
    return survey


def _collect(cells: list[tuple[bytes, ...]], by_column: dict[int, list[Rows]]) -> None:
    lines = defaultdict(list)
    for cell in cells:
        lines[cell[0]].append(int(cell[1]))
    for letters, numbers in lines.items():
        by_column[column_number(letters)].append(np.array(numbers) - 1)


def _survey_around_the_rows(piece: bytes, survey: SheetFacts) -> None:
    survey.merged += [Span.of(attribute(tag, b"ref")) for tag in _MERGE.findall(piece)]
    for _, tag, _ in element(b"col").findall(piece):
        if attribute(tag, b"hidden") in (b"1", b"true") or attribute(tag, b"width") == b"0":
            first, last = (int(attribute(tag, end)) for end in (b"min", b"max"))
            survey.hidden_columns.update(range(first - 1, min(last, SHEET_COLUMNS)))
    found = element(b"autoFilter").search(element(b"customSheetViews").sub(b"", piece))
    if found and (ref := attribute(found[2], b"ref")):
        survey.filter = Span.of(ref)


def compacted(pieces: Iterable[bytes], rows: Rows, columns: Rows) -> Iterator[bytes]:
    """The sheet with only these rows and columns, moved together."""
    new_rows, new_columns = (
        {old: new for new, old in enumerate(k.tolist())} for k in (rows, columns)
    )

    def moved_cell(cell: re.Match[bytes]) -> bytes:
        if not cell[3]:
            return b""
        old = Span.of(attribute(cell[2], b"r"))
        return with_attributes(cell[0], r=cell_name(new_rows[old.top], new_columns[old.left]))

    def moved_row(row: re.Match[bytes]) -> bytes:
        cells = CELL.sub(moved_cell, row[3] or b"")
        return cells and b"<%brow>%b</%brow>" % (row[1], cells, row[1])

    for piece in pieces:
        yield ROW.sub(moved_row, element(b"dimension").sub(b"", piece))


def survey_ods(package: Package) -> dict[str, SheetFacts]:
    """The merged cells of every sheet of an OpenDocument file, which is only ever loaded whole."""
    walker = _OdsWalker()
    parser = expat.ParserCreate()
    parser.StartElementHandler = walker.start
    with package.open("content.xml") as file:
        while piece := file.read(PIECE_BYTES):
            progress.report(file.tell() / package.size("content.xml"))
            parser.Parse(piece)
    return walker.surveys


class _OdsWalker:
    def __init__(self) -> None:
        self.surveys: dict[str, SheetFacts] = {}
        self.name = ""
        self.row = self.rows = self.column = self.columns = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.name, self.rows, self.columns = attributes.get("table:name", ""), 0, 0
            self.surveys[self.name] = SheetFacts()
        elif tag == "table:table-row":
            self.row, self.column = self.rows, 0
            self.rows += int(attributes.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            first = self.column
            self.column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                self.columns = max(self.columns, self.column)
                LIMITS.check_sheet(self.name, self.rows, self.columns)
            if "table:number-rows-spanned" in attributes:
                down = int(attributes["table:number-rows-spanned"]) - 1
                across = int(attributes.get("table:number-columns-spanned", 1)) - 1
                span = Span(self.row, first, self.row + down, first + across)
                self.surveys[self.name].merged.append(span)
