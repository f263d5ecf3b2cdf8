"""The parts inside an xlsx or ods file, looked at without loading a whole sheet."""

import io
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from imputelab.files.limits import LIMITS
from imputers import progress

Cell = tuple[int, int]  # row and column, from 0

_PIECE_BYTES = 2_000_000
_HAS_VALUE = rb""" r=["']%b["'][^>]*(?<!/)>(?!</)"""
_FORMULA = re.compile(
    rb"""<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b([^>]*?)(?:/>|>[^<]*</[^>]*>)"""
    rb"\s*(<(?:\w+:)?v\b[^>]*>[^<])?"
)


@dataclass
class Survey:
    """What a sheet holds that its values don't show."""

    locked: list[Cell] = field(default_factory=list)
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    failed_formulas: int = 0


def open_package(data: bytes) -> ZipFile:
    package = ZipFile(io.BytesIO(data))
    LIMITS.check_unpacked(sum(part.file_size for part in package.infolist()))
    return package


def related(package: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the path of each part that this one refers to, by id."""
    folder = posixpath.dirname(part)
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in ElementTree.fromstring(package.read(links_part(part)))
    }


def links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def book_part(package: ZipFile) -> str:
    return dict(related(package, "").values())["officeDocument"]


def sheet_part(package: ZipFile, index: int) -> str:
    book = book_part(package)
    sheet = ElementTree.fromstring(package.read(book)).findall("{*}sheets/{*}sheet")[index]
    link = next(value for name, value in sheet.attrib.items() if name.endswith("}id"))
    return related(package, book)[link][1]


def pieces(package: ZipFile, part: str) -> Iterator[bytes]:
    """A sheet's XML in pieces that end where a row does."""
    size, rest = package.getinfo(part).file_size, b""
    with package.open(part) as file:
        while more := file.read(max(_PIECE_BYTES, len(rest))):
            progress.report(file.tell() / size)
            piece = rest + more
            end = re.match(rb"(?s).*</(?:\w+:)?row>|", piece).end()  # type: ignore[union-attr]
            yield piece[:end]
            rest = piece[end:]
    yield rest


def attribute(tag: bytes, name: bytes) -> bytes:
    found = re.search(rb"""(?:^|\s)%b=["']([^"']*)""" % name, tag)
    return found[1] if found else b""


def column_number(letters: bytes) -> int:
    """
    >>> column_number(b"A"), column_number(b"XFD")
    (0, 16383)
    """
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1


def survey_xlsx(package: ZipFile, index: int, name: str) -> Survey:
    """Refuses a sheet that reaches too far, before room is taken for all its empty cells."""
    survey, rows, columns = Survey(), 0, 0
    for piece in pieces(package, sheet_part(package, index)):
        if letters := set(re.findall(_HAS_VALUE % rb"([A-Z]+)\d+", piece)):
            last = re.match(rb"(?s).*" + _HAS_VALUE % rb"[A-Z]+(\d+)", piece)
            rows = max(rows, int(last[1]) if last else 0)
            columns = max(columns, max(map(column_number, letters)) + 1)
            LIMITS.check_sheet(name, rows, columns)
        for cell, formula, value in (
            _FORMULA.findall(piece) if re.search(rb"[<:]f\b", piece) else []
        ):
            failed = attribute(cell, b"t") == b"e"
            # Other cells take their formula from one that names a range.
            locked = not value or (failed and attribute(formula, b"ref"))
            if locked and (place := re.fullmatch(rb"([A-Z]+)(\d+)", attribute(cell, b"r"))):
                survey.locked.append((int(place[2]) - 1, column_number(place[1])))
            survey.failed_formulas += failed and not locked
    return survey


def survey_ods(package: ZipFile) -> dict[str, Survey]:
    """The same for every sheet of an OpenDocument file, which is only ever loaded whole."""
    walker = _OdsWalker()
    parser = expat.ParserCreate()
    parser.StartElementHandler = walker.start
    size = package.getinfo("content.xml").file_size
    with package.open("content.xml") as file:
        while piece := file.read(_PIECE_BYTES):
            progress.report(file.tell() / size)
            parser.Parse(piece)
    return walker.surveys


class _OdsWalker:
    def __init__(self) -> None:
        self.surveys: dict[str, Survey] = {}
        self.name = ""
        self.row = self.rows = self.column = self.columns = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.name, self.rows, self.columns = attributes.get("table:name", ""), 0, 0
            self.surveys[self.name] = Survey()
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
                span = ((self.row, first), (self.row + down, first + across))
                self.surveys[self.name].merged.append(span)
