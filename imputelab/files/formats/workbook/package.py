"""The parts inside an xlsx or ods file, looked at without loading a whole sheet."""

import io
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import IO
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, ZipFile

from imputelab.files.formats.workbook.markup import (
    CELL,
    ROW,
    Span,
    attribute,
    cell_name,
    with_attributes,
)
from imputelab.files.limits import LIMITS
from imputers import progress

PIECE_BYTES = 2_000_000
TYPES_PART = "[Content_Types].xml"

_INNER_LINK = re.compile(rb"<(?![^>]*External)[^>]*>")
_UNNUMBERED = re.compile(rb"<(?:\w+:)?(?:c|row)(?! r=)(?:/?>|\s(?![^>]*\br=))")


class Package:
    """Some programs write backslashes in the names of parts, and the case of a name is free."""

    def __init__(self, data: bytes) -> None:
        self.archive = ZipFile(io.BytesIO(data))
        members = self.archive.infolist()
        LIMITS.check_unpacked(sum(member.file_size for member in members))
        self.members = {_plain(member.filename).lower(): member for member in members}
        self.names = [_plain(member.filename) for member in self.members.values()]
        self.is_regular = self.names == [member.orig_filename for member in members]

    def __contains__(self, part: str) -> bool:
        return part.lower() in self.members

    def read(self, part: str) -> bytes:
        content = self.archive.read(self.members[part.lower()])
        if part.endswith(".rels"):
            return _INNER_LINK.sub(lambda link: link[0].replace(b"\\", b"/"), content)
        return content

    def open(self, part: str) -> IO[bytes]:
        return self.archive.open(self.members[part.lower()])

    def size(self, part: str) -> int:
        return self.members[part.lower()].file_size

    def related(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that this one refers to, by id."""
        folder, links = posixpath.dirname(part), links_part(part)
        return {
            link.attrib["Id"]: (
                posixpath.basename(link.attrib["Type"]),
                _plain(posixpath.join("/", folder, link.attrib["Target"])),
            )
            for link in (ElementTree.fromstring(self.read(links)) if links in self else ())
        }

    @property
    def book_part(self) -> str:
        return dict(self.related("").values())["officeDocument"]

    @property
    def sheet_names(self) -> list[str]:
        sheets = ElementTree.fromstring(self.read(self.book_part)).findall("{*}sheets/{*}sheet")
        return [sheet.attrib["name"] for sheet in sheets]

    def sheet_part(self, index: int) -> str:
        book = self.book_part
        sheet = ElementTree.fromstring(self.read(book)).findall("{*}sheets/{*}sheet")[index]
        link = next(value for name, value in sheet.attrib.items() if name.endswith("}id"))
        return self.related(book)[link][1]

    def pieces(self, part: str) -> Iterator[bytes]:
        """A sheet's XML in pieces that end where a row does. Each row and cell states its place."""
        rest, numbering = b"", _Numbering()
        with self.open(part) as file:
            while more := file.read(max(PIECE_BYTES, len(rest))):
                progress.report(file.tell() / self.size(part))
                piece = rest + more
                end = re.match(rb"(?s).*</(?:\w+:)?row>|", piece).end()  # type: ignore[union-attr]
                yield numbering.of(piece[:end])
                rest = piece[end:]
        yield numbering.of(rest)

    def repacked(self, changed: Mapping[str, Iterable[bytes] | None]) -> bytes:
        """A copy in which these parts have new content, or are gone. They are written in order."""
        spelled = {name.lower(): name for name in self.names}
        new = {spelled.get(part.lower(), part): content for part, content in changed.items()}
        same = {name: self._lazily(name) for name in self.names if name not in new}
        output = io.BytesIO()
        with ZipFile(output, "w", ZIP_DEFLATED) as copy:
            # Programs that tell a file's type by its first bytes expect this part first.
            parts = sorted({**same, **new}.items(), key=lambda part: part[0] != TYPES_PART)
            for name, content in parts:
                if content is not None:
                    with copy.open(name, "w") as file:
                        file.writelines(content)
        return output.getvalue()

    def _lazily(self, part: str) -> Iterator[bytes]:
        yield self.read(part)


def links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _plain(name: str) -> str:
    path = name.replace("\\", "/")
    return posixpath.normpath(path).lstrip("/") + "/" * path.endswith("/")


class _Numbering:
    """A row or a cell without an `r` follows the one before it."""

    def __init__(self) -> None:
        self.line, self.column = 0, -1

    def of(self, piece: bytes) -> bytes:
        if _UNNUMBERED.search(piece):
            return ROW.sub(self._row, piece)
        if last := re.match(rb"(?s).*<(?:\w+:)?row\b([^>]*)", piece):
            self.line = int(attribute(last[1], b"r"))
        return piece

    def _row(self, row: re.Match[bytes]) -> bytes:
        self.line, self.column = int(attribute(row[2], b"r") or self.line + 1), -1
        return with_attributes(CELL.sub(self._cell, row[0]), r=b"%d" % self.line)

    def _cell(self, cell: re.Match[bytes]) -> bytes:
        name = attribute(cell[2], b"r")
        self.column = Span.of(name).left if name else self.column + 1
        return (
            cell[0] if name else with_attributes(cell[0], r=cell_name(self.line - 1, self.column))
        )
