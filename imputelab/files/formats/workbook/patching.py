"""Fills into a copy of a workbook, in which all else survives."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from imputelab.files.formats.workbook.added_columns import AddedColumns
from imputelab.files.formats.workbook.creating import values_as_xlsx
from imputelab.files.formats.workbook.markup import appended, element, prefixed, with_attributes
from imputelab.files.formats.workbook.package import TYPES_PART, Package, links_part
from imputelab.files.formats.workbook.sheet_patching import SheetWriter
from imputelab.files.formats.workbook.sheets import refusing_damage
from imputelab.files.formats.workbook.styles import Styles
from imputelab.files.output.fills import Fills
from imputelab.files.table import TableFile
from imputers import progress

_STYLES_LINK = (
    b'<Relationship Id="filledStyles" Target="styles.xml" '
    b'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/styles"/>'
)
_STYLES_TYPE = (
    b'<Override PartName="/%b" '
    b'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.styles+xml"/>'
)
_UP_TO_CALCULATION = re.compile(
    rb"(?s).*</((?:\w+:)?)(?:sheets|functionGroups|externalReferences|definedNames)>"
    rb"(?:\s*<\1(?:functionGroups|externalReferences|definedNames)\b[^>]*/>)*"
)


def filled_workbook(table: TableFile, fills: Fills) -> bytes:
    with refusing_damage():
        with progress.span(0.0, 0.1):
            if table.format in ("xls", "ods"):
                data, index = values_as_xlsx(table.origin.data, str(table.guesses.sheet))
                source = Package(data)
            else:
                source = Package(table.origin.data)
                index = source.sheet_names.index(str(table.guesses.sheet))
        with progress.span(0.1, 1.0):
            return _edited(source, index, table, fills)


def _edited(source: Package, index: int, table: TableFile, fills: Fills) -> bytes:
    sheet, book = source.sheet_part(index), source.book_part
    small, styles_part = _prepared(source)
    styles = Styles(source.read(styles_part) if styles_part in source else None)
    with progress.span(0.0, 0.0):
        names = list(fills.added.columns)
        added = AddedColumns(source, sheet, table.origin, names) if names else None
        writer = SheetWriter(table, fills, styles, added)
        writer.learn_styles(source.pieces(sheet))
    if added:
        small[book] = added.with_filter_name(small[book], index)
        small |= {added.part: added.table} if added.part else {}

    def styles_once_all_are_known() -> Iterator[bytes]:
        yield styles.xml()

    changed: dict[str, Iterable[bytes] | None] = {
        part: [xml] if xml else None for part, xml in small.items()
    }
    changed[sheet] = writer.rewritten(source.pieces(sheet))
    changed[styles_part] = styles_once_all_are_known()
    return source.repacked(changed)


def _prepared(source: Package) -> tuple[dict[str, bytes], str]:
    """The small parts that must change (empty if they go), and where the styles belong."""
    book = source.book_part
    links, parts = links_part(book), dict(source.related(book).values())
    changed = {part: source.read(part) for part in (book, links, TYPES_PART)}
    changed[book] = _recalculating(changed[book])
    # LibreOffice ignores that request, and trusts the stored results of any program that it knows.
    if (about := dict(source.related("").values()).get("extended-properties", "")) in source:
        changed[about] = re.sub(rb"(?<=Application>)[^<]+(?=</)", b"ImputeLab", source.read(about))
    if "calcChain" in parts:  # it lists every formula, and one may have been replaced
        changed[parts["calcChain"]] = b""
        for part in (links, TYPES_PART):
            changed[part] = re.sub(rb"<[^<>]*calcChain[^<>]*/>", b"", changed[part])
    styles = parts.get("styles", posixpath.join(posixpath.dirname(book), "styles.xml"))
    if "styles" not in parts:
        changed[links] = appended(changed[links], _STYLES_LINK)
        changed[TYPES_PART] = appended(changed[TYPES_PART], _STYLES_TYPE % styles.encode())
    return changed, styles


def _recalculating(book: bytes) -> bytes:
    """Formulas that use a filled cell must be worked out again on opening."""
    if not element(b"calcPr").search(book):
        book = _UP_TO_CALCULATION.sub(lambda f: f[0] + prefixed(b"<calcPr/>", f[1]), book, count=1)
    return element(b"calcPr").sub(
        lambda found: with_attributes(found[0], calcId=None, fullCalcOnLoad=b"1"), book
    )
