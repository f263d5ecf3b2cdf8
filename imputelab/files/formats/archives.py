"""A table that comes packed, in gzip or alone in a zip."""

import gzip
import io
import re
import zlib
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from imputelab.files.limits import LIMITS, MB
from imputelab.files.settings import listed
from imputers.errors import InputError

_SUFFIXES = (".gz", ".zip")
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_COMPANIONS = ("readme", "licence", "license", "index")
_COMPANION_SUFFIXES = (".md", ".pdf", ".doc", ".docx", ".rtf", ".htm", ".html", ".names")


def unpacked(data: bytes, name: str) -> tuple[bytes, str]:
    """The content and the name of the table's own file. A file that is not packed is its own.

    >>> unpacked(gzip.compress(b"a,b"), "table.csv.gz")
    (b'a,b', 'table.csv')
    """
    try:
        if data.startswith(b"\x1f\x8b"):
            stem = name[:-3] if name.lower().endswith(".gz") else name
            return _within_limit(gzip.GzipFile(fileobj=io.BytesIO(data))), stem
        if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = ZipFile(io.BytesIO(data))
            if not _WORKBOOK_PARTS & {name.lstrip("/\\") for name in archive.namelist()}:
                return _only_table(archive)
    except (BadZipFile, OSError, EOFError, zlib.error, NotImplementedError, UnicodeError):
        raise InputError("The file is damaged or cut short; save or download it again.") from None
    return data, name


def packed(data: bytes, packing: str, name: str) -> bytes:
    """In gzip, in a zip under this name, or as it is. One table gives one file, whenever made."""
    if packing != ".zip":
        return gzip.compress(data, compresslevel=6, mtime=0) if packing else data
    output = io.BytesIO()
    with ZipFile(output, "w") as archive:
        archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)
    return output.getvalue()


def split_name(name: str) -> tuple[str, str]:
    """A file's stem, and its suffix with that of any packing.

    >>> split_name("wave.2.csv.gz"), split_name("wave.2.zip"), split_name("wave.sav")
    (('wave.2', '.csv.gz'), ('wave.2', '.zip'), ('wave', '.sav'))
    """
    found = re.search(r"(?i)(?<=.)(?:(?:\.[a-z]\w{1,7})?\.(?:gz|zip)|\.[^.]+)$", name)
    return (name[: found.start()], found[0]) if found else (name, "")


def split_suffix(suffix: str) -> tuple[str, str]:
    """The format's suffix and the packing's, either of which may be empty.

    >>> split_suffix(".CSV.gz"), split_suffix("xlsx"), split_suffix(".zip")
    (('.csv', '.gz'), ('.xlsx', ''), ('', '.zip'))
    """
    suffix = suffix and "." + suffix.lower().removeprefix(".")
    packing = next(filter(suffix.endswith, _SUFFIXES), "")
    return suffix.removesuffix(packing), packing


def _only_table(archive: ZipFile) -> tuple[bytes, str]:
    files = {
        member: PurePosixPath(member.filename.replace("\\", "/"))
        for member in archive.infolist()
        if not member.is_dir()
    }
    # A Mac adds hidden files of its own to every archive.
    visible = [member for member, path in files.items() if not path.name.startswith(".")]
    tables = [member for member in visible if not _is_companion(files[member])] or visible
    if len(tables) != 1:
        held = listed([member.filename for member in tables], most=5) or "nothing"
        raise InputError(f"The archive must hold one table, but holds {held}; unpack it first.")
    if tables[0].flag_bits & 1:
        raise InputError("The archive has a password; unpack it first.")
    LIMITS.check_unpacked(tables[0].file_size)
    return _within_limit(archive.open(tables[0])), files[tables[0]].name


def _is_companion(path: PurePosixPath) -> bool:
    return path.stem.lower() in _COMPANIONS or path.suffix.lower() in _COMPANION_SUFFIXES


def _within_limit(file: IO[bytes] | gzip.GzipFile) -> bytes:
    """The size that an archive states may be false, so the size is watched as it grows."""
    content = io.BytesIO()
    with file:
        while piece := file.read(16 * MB):
            LIMITS.check_unpacked(content.tell() + len(piece))
            content.write(piece)
    return content.getvalue()
