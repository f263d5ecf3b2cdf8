"""Putting bytes on disk: whole or not at all, and never over the input."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from imputers.errors import InputError

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat")


def check_destination(path: Path | str, source: Path | str | None = None) -> None:
    """Refuse, before any long work, a place where the filled table could not be written."""
    path = Path(path)
    check_place(path, source)
    known = {*TEXT_SUFFIXES, ".xlsx", ".parquet"}
    if source is not None:
        known |= {Path(source).suffix.lower()} - {".xls", ".ods", ""}
    if path.suffix.lower() not in known:
        raise InputError(f"Cannot write {path.name!r}; end its name in .csv, .xlsx or .parquet.")


def check_place(path: Path, source: Path | str | None = None) -> None:
    """The same for a file of any kind, such as a report."""
    try:
        if source is not None and path.exists() and Path(source).exists() and path.samefile(source):
            raise InputError(
                f"{str(path)!r} is the input, which is never overwritten; name another."
            )
        if path.exists() and not path.is_file():
            raise InputError(f"{str(path)!r} is a folder or a device; name a file.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"The folder {str(path.parent)!r} does not exist; create it first.")
        if not os.access(path.resolve().parent, os.W_OK):
            raise InputError(f"The folder {str(path.parent)!r} is read-only; name another.")
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.") from None


def write_whole(path: Path | str, data: bytes, *, never: Path | str | None = None) -> None:
    """Afterwards the file holds all of `data`, or is as it was, even if the process is killed."""
    check_place(Path(path), never)
    target = Path(path).resolve()
    spare = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        nameless = _nameless_file(target.parent)
        with spare.open("xb") if nameless is None else os.fdopen(nameless, "wb") as file:
            if target.exists() and hasattr(os, "fchmod"):
                os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            if nameless is not None:
                _name(nameless, spare if target.exists() else target)
        if spare.exists():
            spare.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            spare.unlink()


def _nameless_file(folder: Path) -> int | None:
    """On Linux, a file that vanishes with the process until it is given a name."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):  # not every file system has them
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _name(descriptor: int, path: Path) -> None:
    # Naming a directory descriptor makes Python call linkat, which follows the link.
    os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor, follow_symlinks=True)
