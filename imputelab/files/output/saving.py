"""Putting a run's files on disk: all of them whole or none, and never over one that matters."""

import json
import os
import secrets
import stat
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from imputers.errors import InputError

Place = Path | str


class Outputs:
    """The files that one run writes. Make it before the work, which it may save by refusing.

    What is written inside `with` takes its place when the block ends. After an error, or if the
    process is killed, either all the files are new or all are as they were.

    Parameters
    ----------
    *named : path or None
        Files that the user named, and which may therefore be replaced.
    derived : iterable of paths
        Files whose names the program made up. One that exists is refused, unless `force`.
    inputs : iterable of paths or None
        Files that are never written over.
    force : bool

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     draws = [Path(folder, f"wave_{n}.csv") for n in (1, 2)]
    ...     with Outputs(derived=draws) as outputs:
    ...         for path in draws:
    ...             outputs.write(path, b"age")
    ...     [path.read_text() for path in draws]
    ['age', 'age']
    """

    def __init__(
        self,
        *named: Place | None,
        derived: Iterable[Place] = (),
        inputs: Iterable[Place | None] = (),
        force: bool = False,
    ) -> None:
        self._inputs = list(filter(None, inputs))
        made_up = [Path(path) for path in derived]
        seen = set()
        for path in [*map(Path, filter(None, named)), *made_up]:
            check_place(path, *self._inputs)
            # Windows and macOS take Out.csv and out.csv for one file.
            if (key := str(path.resolve()).casefold()) in seen:
                raise InputError(f"{str(path)!r} is given for two outputs; use different names.")
            seen.add(key)
        if not force and (taken := next((path for path in made_up if path.exists()), None)):
            raise InputError(
                f"{str(taken)!r} exists and would be replaced; choose another name, or add --force."
            )
        self._drafts: list[_Draft] = []
        self._tidying = ExitStack()

    def __enter__(self) -> Self:
        return self

    def write(self, path: Place, content: bytes | Callable[[], bytes]) -> None:
        """Give a function as `content` if making it may need the disk too."""
        check_place(Path(path), *self._inputs)
        with _naming(path):
            data = content if isinstance(content, bytes) else content()
            self._drafts.append(_Draft(Path(path).resolve(), data, self._tidying))

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        drafts, self._drafts = self._drafts, []
        with self._tidying:
            if error is None and drafts:
                with _naming(drafts[0].target):
                    _put_in_place(drafts)


def write_whole(path: Place, data: bytes, *, never: Place | None = None) -> None:
    """Afterwards the file holds all of `data`, or is as it was, even if the process is killed.

    Parameters
    ----------
    path : path
    data : bytes
    never : path, optional
        An input, which is not written over.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_whole(Path(folder, "note.txt"), b"done")
    ...     Path(folder, "note.txt").read_text()
    'done'
    """
    with Outputs(path, inputs=[never]) as outputs:
        outputs.write(path, data)


def check_place(path: Place, *inputs: Place | None) -> None:
    """Refuse, before any long work, a place where a file could not or must not be written.

    Parameters
    ----------
    path : path
    *inputs : path or None
        Files that are never written over.

    Examples
    --------
    >>> check_place("no-such-folder/report.html")
    Traceback (most recent call last):
    imputers.errors.InputError: The folder 'no-such-folder' does not exist; create it first.
    """
    path = Path(path)
    with _naming(path):
        if path.exists():
            _check_replaceable(path, [Path(source) for source in inputs if source])
        if not path.resolve().parent.is_dir():
            raise InputError(f"The folder {str(path.parent)!r} does not exist; create it first.")
        if not os.access(path.resolve().parent, os.W_OK):
            raise InputError(f"The folder {str(path.parent)!r} is read-only; name another.")


def _check_replaceable(path: Path, inputs: list[Path]) -> None:
    shown = repr(str(path))
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{shown} is the input, which is never overwritten; name another.")
    if not path.is_file():
        raise InputError(f"{shown} is a folder or a device; name a file.")
    # Replacing needs no right to the file itself, and an administrator has every right.
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{shown} is write-protected; name another, or lift the protection.")
    # Windows locks an open file. Elsewhere, Excel and LibreOffice put a marker beside it.
    try:
        path.open("r+b").close()
    except PermissionError:
        raise InputError(f"{shown} is open in another program; close it there first.") from None
    for marker in (f"~${path.name}", f".~lock.{path.name}#"):
        if os.path.lexists(path.resolve().with_name(marker)):
            raise InputError(
                f"{shown} is open in another program; close it there first. "
                f"If it is not, delete {marker!r}."
            )


@contextmanager
def _naming(path: Place) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from None


class _Draft:
    """A file's new content, on disk beside it. On Linux it has no name until it is needed."""

    def __init__(self, target: Path, data: bytes, tidying: ExitStack) -> None:
        self.target, self.path = target, target.with_name(f".{secrets.token_hex(8)}.part")
        tidying.callback(self.path.unlink, missing_ok=True)
        self.nameless = _nameless_file(target.parent)
        if self.nameless is not None:
            tidying.callback(os.close, self.nameless)
        with (
            self.path.open("xb")
            if self.nameless is None
            else os.fdopen(os.dup(self.nameless), "wb") as file
        ):
            if target.exists() and hasattr(os, "fchmod"):
                os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def named(self) -> Path:
        if (descriptor := self.nameless) is not None:
            # Naming a directory descriptor makes Python call linkat, which follows the link.
            link = f"/proc/self/fd/{descriptor}"
            os.link(link, self.path, src_dir_fd=descriptor, follow_symlinks=True)
        return self.path


def _nameless_file(folder: Path) -> int | None:
    """On Linux, a file that vanishes with the process until it is given a name."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):  # not every file system has them
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _put_in_place(drafts: list[_Draft]) -> None:
    if len(drafts) == 1:
        drafts[0].named().replace(drafts[0].target)
        return
    with subprocess.Popen(
        [sys.executable, "-I", "-S", Path(__file__).with_name("replacing.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as mover:
        moves = [(str(draft.named()), str(draft.target)) for draft in drafts]
        failure = mover.communicate(json.dumps(moves).encode())[0]
    if failure:
        code, cause, place = json.loads(failure)
        with _naming(place):
            raise OSError(code, cause)
    if mover.returncode:
        raise OSError("it could not be moved into place")
