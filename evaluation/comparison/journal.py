"""Scores on disk as they finish, a line of JSON each, so that a killed run can go on."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evaluation.comparison.ledger import DTYPES, Ledger
from evaluation.comparison.runs import KEY, Row
from imputers.errors import InputError


@contextmanager
def journalled(ledger: Ledger, path: Path, experiment: str) -> Iterator[None]:
    """Give the ledger the runs that the journal holds, and append those that it gets."""
    header = json.dumps({"imputelab_journal": 1, "experiment": experiment}).encode() + b"\n"
    try:
        file = path.open("a+b", buffering=0)
    except OSError as error:
        raise _unwritable(path, error) from None

    def append(line: bytes) -> None:
        try:
            while line:
                line = line[file.write(line) :]
        except OSError as error:
            raise _unwritable(path, error) from None

    with file:
        file.seek(0)
        start = file.read(len(header))
        if not header.startswith(start):
            raise InputError(
                f"{path} is not the journal of this experiment. Choose another file, or delete it."
            )
        *lines, torn = file.readall().split(b"\n")
        ledger.add([_row(line, path, number) for number, line in enumerate(lines, start=2)])
        if torn:
            file.truncate(file.tell() - len(torn))
        append(header[len(start) :])
        ledger.listener = lambda row: append(json.dumps(row).encode() + b"\n")
        yield


def _row(line: bytes, path: Path, number: int) -> Row:
    try:
        row = json.loads(line)
        hash(tuple(row[name] for name in (*KEY, "status", "fallbacks")))
        for name, value in row.items():
            if not (DTYPES[name] == "str" or isinstance(value, int | float | None)):
                raise ValueError(name)
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"Line {number} of {path} is damaged. Delete that line, and its run is made again."
        ) from None
    return row


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write the journal {path}: {error.strerror}. Choose another place.")
