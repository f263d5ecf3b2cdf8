"""Where further columns go on a sheet, and how they join its table or filter.

They must join, since a sort moves only what lies inside, and would part them from their rows.
"""

import html
import re
from itertools import islice

import numpy as np

from imputelab.files.formats.workbook.markup import (
    SHEET_COLUMNS,
    Span,
    appended,
    attribute,
    column_letters,
    element,
    escaped,
    with_attributes,
)
from imputelab.files.formats.workbook.package import Package
from imputelab.files.formats.workbook.survey import survey_xlsx
from imputelab.files.table import Origin
from imputers.errors import InputError

_RANGED = re.compile(rb"<(?:\w+:)?(?:table|autoFilter|sortState)\s[^>]*>")


class AddedColumns:
    def __init__(self, package: Package, sheet: str, origin: Origin, names: list[str]) -> None:
        self.survey = survey = survey_xlsx(package, sheet)
        self.own_headings = {p: h for p, h in zip(origin.places, origin.headings, strict=True) if h}
        self.header_row = None if origin.header is None else origin.header[0] - 1
        records = Span(
            top=int(origin.lines[0]) - 1 if self.header_row is None else self.header_row,
            left=origin.places[0],
            bottom=int(origin.lines[-1]) - 1,
            right=max(self.own_headings, default=origin.places[-1]),
        )
        parts = [part for kind, part in package.related(sheet).values() if kind == "table"]
        tables = {part: Span.of(attribute(_tag(package.read(part)), b"ref")) for part in parts}
        over = [part for part in parts if tables[part].overlaps(records)]
        self.part = max(over, key=lambda part: tables[part].right, default=None)
        self.sorted_range = tables.pop(self.part) if self.part else survey.filter
        if self.sorted_range and not self.sorted_range.overlaps(records):
            self.sorted_range = None
        held = self.sorted_range or records
        rows = held._replace(
            top=min(held.top, records.top), bottom=max(held.bottom, records.bottom)
        )
        self._choose_places(rows, [*survey.merged, *tables.values()], len(names))
        self.headings = dict(zip(self.places, names, strict=True))
        self.table = self._joined(package.read(self.part), held) if self.part else b""

    def widened(self, xml: bytes) -> bytes:
        """The XML with the ranges of the table, the filter and the last sort widened."""
        return _RANGED.sub(self._widened_tag, xml) if self.sorted_range else xml

    def with_filter_name(self, book: bytes, index: int) -> bytes:
        """The workbook keeps the range of a sheet's filter a second time, under a hidden name."""

        def edited(found: re.Match[bytes]) -> bytes:
            is_own = attribute(found[2], b"localSheetId") == b"%d" % index
            if not (is_own and attribute(found[2], b"name").endswith(b"_FilterDatabase")):
                return found[0]
            return re.sub(rb"(?<=:\$)[A-Z]+(?=\$\d+<)", column_letters(self.places[-1]), found[0])

        return (
            element(b"definedName").sub(edited, book)
            if self.sorted_range and not self.part
            else book
        )

    def _choose_places(self, rows: Span, blocks: list[Span], needed: int) -> None:
        survey = self.survey
        blocked = {column for span in blocks if span.shares_rows(rows) for column in span.columns}
        contents = {
            column: int(np.count_nonzero((found >= rows.top) & (found <= rows.bottom)))
            for column, found in survey.occupied.items()
        }
        spilled = {c for span in survey.arrays if span.shares_rows(rows) for c in span.columns}
        taken = {*blocked, *spilled, *survey.hidden_columns, *filter(contents.get, contents)}
        free = (column for column in range(rows.right + 1, SHEET_COLUMNS) if column not in taken)
        self.places = list(islice(free, needed))
        if len(self.places) < needed:
            raise InputError(
                f"The sheet has no room for {needed:,} more columns; unhide some, or write .csv."
            )
        for column in range(rows.right + 1, self.places[-1]) if self.sorted_range else ():
            # A column of the records may be sorted with them, but a note beside them may not.
            is_sparse = 0 < 2 * contents.get(column, 0) < rows.bottom - rows.top
            is_note = is_sparse and column not in self.own_headings
            if column in blocked or is_note or (self.part and column in spilled):
                raise InputError(
                    f"The added columns must join the sheet's table or filter, but column "
                    f"{column_letters(column).decode()} is in the way; clear it, or write .csv."
                )

    def _widened_tag(self, tag: re.Match[bytes]) -> bytes:
        ref = attribute(tag[0], b"ref")
        if not (ref and self.sorted_range and Span.of(ref).overlaps(self.sorted_range)):
            return tag[0]
        return with_attributes(tag[0], ref=Span.of(ref)._replace(right=self.places[-1]).ref)

    def _joined(self, table: bytes, span: Span) -> bytes:
        """Excel repairs a table unless its columns' names are unique and stand in its header."""
        if attribute(_tag(table), b"tableType") not in (b"", b"worksheet"):
            raise InputError(
                "A query feeds the sheet's table, so no column can join it; write .csv."
            )
        columns = [found[2] for found in element(b"tableColumn").finditer(table)]
        taken = {html.unescape(attribute(tag, b"name").decode()).casefold() for tag in columns}
        last = max(int(attribute(tag, b"id")) for tag in columns)
        children = []
        for number, place in enumerate(range(span.right + 1, self.places[-1] + 1), start=last + 1):
            name = self.headings.get(place) or self.own_headings.get(place) or f"Column{number}"
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            self.headings[place] = name
            coded = escaped(name).replace(b"\n", b"_x000a_").replace(b"\t", b"_x0009_")
            children.append(b'<tableColumn id="%d" name="%b"/>' % (number, coded))
        if attribute(_tag(table), b"headerRowCount") != b"0":
            self.header_row = span.top
        count = b"%d" % (len(columns) + len(children))
        return element(b"tableColumns").sub(
            lambda found: with_attributes(appended(found[0], b"".join(children)), count=count),
            self.widened(table),
        )


def _tag(table: bytes) -> bytes:
    return element(b"table").findall(table)[0][1]
