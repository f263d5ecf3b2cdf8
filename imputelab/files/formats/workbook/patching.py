"""Fills into a copy of a workbook, in which all else survives."""

import io
import posixpath
import re
from zipfile import ZIP_DEFLATED, ZipFile

from python_calamine import CalamineWorkbook, CellError

from imputelab.files.fills import Fills
from imputelab.files.formats.export import new_book
from imputelab.files.formats.workbook import package
from imputelab.files.formats.workbook.sheet_patching import SheetWriter
from imputelab.files.formats.workbook.sheets import refusing_damage, rows_of
from imputelab.files.formats.workbook.styles import Styles, element, prefixed, with_attributes
from imputelab.files.table import TableFile
from imputers import progress

_TYPES = "[Content_Types].xml"
_STYLES_LINK = (
    b'<Relationship Id="filledStyles" Target="styles.xml" '
    b'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/styles"/>'
)
_STYLES_TYPE = (
    b'<Override PartName="/%b" '
    b'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.styles+xml"/>'
)


def filled_workbook(table: TableFile, fills: Fills) -> bytes:
    with refusing_damage():
        book = CalamineWorkbook.from_filelike(io.BytesIO(table.origin.data))
        index = book.sheet_names.index(str(table.guesses.sheet))
        with progress.span(0.0, 0.1):
            data = _values_as_xlsx(book) if table.format in ("xls", "ods") else table.origin.data
        with progress.span(0.1, 1.0):
            return _edited(package.open_package(data), index, table, fills)


def _edited(source: ZipFile, index: int, table: TableFile, fills: Fills) -> bytes:
    sheet = package.sheet_part(source, index)
    changed, styles_part = _prepared(source)
    styles = Styles(source.read(styles_part) if styles_part in source.namelist() else None)
    writer = SheetWriter(table, fills, styles)
    with progress.span(0.0, 0.0):
        writer.learn_styles(package.pieces(source, sheet))
    output = io.BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED) as copy:
        for part in dict.fromkeys(source.namelist()):
            if part == sheet:
                with copy.open(part, "w") as file:
                    file.writelines(writer.rewritten(package.pieces(source, sheet)))
            elif part != styles_part and changed.get(part) != b"":
                with copy.open(part, "w") as file:
                    file.write(changed.get(part) or source.read(part))
        with copy.open(styles_part, "w") as file:
            file.write(styles.xml())
    return output.getvalue()


def _prepared(source: ZipFile) -> tuple[dict[str, bytes], str]:
    """The small parts that must change (empty if they go), and where the styles belong."""
    book = package.book_part(source)
    links, parts = package.links_part(book), dict(package.related(source, book).values())
    changed = {part: source.read(part) for part in (book, links, _TYPES)}
    # Formulas that use a filled cell must be worked out again, and one may have been replaced.
    changed[book] = element(b"calcPr").sub(
        lambda found: with_attributes(found[0], fullCalcOnLoad=b"1"), changed[book]
    )
    if "calcChain" in parts:
        changed[parts["calcChain"]] = b""
        for part in (links, _TYPES):
            changed[part] = re.sub(rb"<[^<>]*calcChain[^<>]*/>", b"", changed[part])
    styles = parts.get("styles", posixpath.join(posixpath.dirname(book), "styles.xml"))
    if "styles" not in parts:
        changed[links] = _appended(changed[links], _STYLES_LINK)
        changed[_TYPES] = _appended(changed[_TYPES], _STYLES_TYPE % styles.encode())
    return changed, styles


def _appended(xml: bytes, child: bytes) -> bytes:
    before, _, last = xml.rpartition(b"</")
    return before + prefixed(child, last[: last.find(b":") + 1]) + b"</" + last


def _values_as_xlsx(book: CalamineWorkbook) -> bytes:
    output = io.BytesIO()
    with new_book(output) as copy:
        taken = set()
        for number, about in enumerate(book.sheets_metadata, start=1):
            name = re.sub(r"[\[\]:*?/\\]", "_", about.name)[:31].strip("'")
            name = f"{name[:25]} ({number})" if name.lower() in taken else name
            taken.add(name.lower())
            sheet = copy.book.add_worksheet(name)
            source = book.get_sheet_by_name(about.name, load_merged_cells=False)
            for row, values in enumerate(rows_of(source)):
                progress.report(row / (source.total_height + 1))
                for column, value in enumerate(values):
                    shown = value.value if isinstance(value, CellError) else value
                    copy.write(sheet, row, column, shown)
    return output.getvalue()
