"""Stata: .dta.

No library writes back a whole file: storage types, the names of value labels, notes and the
settings of svyset and xtset would be lost. So the records are edited in place.
"""

import re
import struct
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from imputelab.files.formats.base import Contents, Format
from imputelab.files.formats.export import Export
from imputelab.files.formats.statistical.creating import ProgramLimits, cut, labelled, written
from imputelab.files.formats.statistical.reading import Reader
from imputelab.files.output.fills import Fills
from imputelab.files.settings import ReadSettings
from imputelab.files.table import TableFile
from imputers.errors import InputError

_READER = Reader("Stata", "read_dta")
_ALLOWED = ProgramLimits(
    "Stata", 32, 32_000, r"byte|double|float|if|in|int|long|str\d+|strL|using|with"
)
_TAGGED = b"<stata_dta>"
_LISTS = (b"varnames", b"formats", b"value_label_names", b"variable_labels")
# For each type of number: its code from release 117, its code before, and its largest value.
_NUMBERS: dict[str, tuple[Any, ...]] = {
    "i1": (65530, 251, 100),
    "i2": (65529, 252, 32_740),
    "i4": (65528, 253, 2_147_483_620),
    "f4": (65527, 254, 1.7e38),
    "f8": (65526, 255, 8.9e307),
}
_LONG_TEXT, _MISSING = 32_768, 2.0**1023


@dataclass
class _Dta:
    """A file taken apart as far as is needed to change its records and add variables."""

    release: int
    order: str
    head: bytearray  # up to the types, with the number of variables at `count_at`
    count_at: int
    lists: list[list[bytes]]  # as in _LISTS, with an entry of one width for each variable
    sorted_by: list[int]
    notes: bytes
    columns: list[np.ndarray]
    tail: bytes  # long texts and value labels

    @classmethod
    def of(cls, data: bytes, n_columns: int, n_rows: int) -> Self:
        tagged = data.startswith(_TAGGED)
        release = int(data[28:31]) if tagged else data[0]
        order = "<" if (data[52:55] == b"LSF" if tagged else data[1] == 2) else ">"
        at = data.index(b"</timestamp></header><map>") + 144 if tagged else 109
        head, wide = bytearray(data[:at]), release >= 118

        def section(name: bytes, size: int) -> bytes:
            nonlocal at
            start = at + (len(name) + 2) * tagged
            at = start + size + (len(name) + 3) * tagged
            return data[start : start + size]

        def entries(name: bytes, width: int) -> list[bytes]:
            whole = section(name, width * n_columns)
            return [whole[n : n + width] for n in range(0, len(whole), width)]

        code, counter = np.dtype(f"{order}u{1 + tagged}"), _counter(order, release)
        kinds = np.frombuffer(section(b"variable_types", code.itemsize * n_columns), code).tolist()
        lists = [entries(_LISTS[0], 129 if wide else 33)]
        sorted_by = np.frombuffer(section(b"sortlist", counter.itemsize * (n_columns + 1)), counter)
        widths = (57, 129, 321) if wide else (49 if release > 113 else 12, 33, 81)
        lists += [entries(name, width) for name, width in zip(_LISTS[1:], widths, strict=True)]
        start = at
        if tagged:
            at = struct.unpack_from(f"{order}14Q", head, len(head) - 118)[9]
        else:
            while (field := struct.unpack_from(f"{order}BI", data, at))[0]:
                at += 5 + field[1]
            at += 5
        notes = data[start:at]
        record = np.dtype([(str(n), _dtype(kind, order, tagged)) for n, kind in enumerate(kinds)])
        records = np.frombuffer(section(b"data", record.itemsize * n_rows), record, n_rows)
        columns = [records[str(n)] for n in range(n_columns)]
        keys = sorted_by[: sorted_by.tolist().index(0)].tolist() if 0 in sorted_by else []
        return cls(
            release, order, head, 70 if tagged else 4, lists, keys, notes, columns, data[at:]
        )

    def put(self, index: int, where: np.ndarray, values: list[Any], encoding: str) -> None:
        column = self.columns[index]
        if column.dtype.kind == "S":
            new = np.array([text.encode(encoding) for text in values])
            column = column.astype(max(column.dtype, new.dtype, key=lambda kind: kind.itemsize))
        else:
            new = np.array(values)
            column = column.copy() if _holds(column.dtype, new) else self._as_doubles(column)
        column[where] = new
        self.columns[index] = column
        if index + 1 in self.sorted_by:
            del self.sorted_by[self.sorted_by.index(index + 1) :]

    def add(self, name: str, label: str, values: pd.Series, encoding: str) -> None:
        if values.dtype.kind == "f" and values.isin([0, 1]).all():
            column, display = values.to_numpy(np.int8), "%8.0g"
        elif values.dtype.kind == "f":
            column, display = values.fillna(_MISSING).to_numpy(f"{self.order}f8"), "%10.0g"
        else:
            column = np.array([str(text).encode(encoding, "replace") for text in values], "S")
            display = f"%{column.itemsize}s"
        self.columns.append(column)
        for entries, text in zip(self.lists, (name, display, "", cut(label, 80)), strict=True):
            entries.append(text.encode(encoding, "replace").ljust(len(entries[0]), b"\0"))

    def to_bytes(self) -> bytes:
        tagged, count = self.release >= 117, len(self.columns)
        counter, head = _counter(self.order, self.release), self.head.copy()
        head[self.count_at : self.count_at + counter.itemsize] = np.array(count, counter).tobytes()
        record = np.dtype([(str(n), column.dtype) for n, column in enumerate(self.columns)])
        records = np.empty(len(self.columns[0]), record)
        for n, column in enumerate(self.columns):
            records[str(n)] = column
        kinds = [_code(column.dtype, tagged) for column in self.columns]
        keys = self.sorted_by + [0] * (count + 1 - len(self.sorted_by))

        def section(name: bytes, content: bytes) -> bytes:
            return b"<%b>%b</%b>" % (name, content, name) if tagged else content

        names, *others = map(section, _LISTS, map(b"".join, self.lists))
        parts = [
            section(b"variable_types", np.array(kinds, f"{self.order}u{1 + tagged}").tobytes()),
            names,
            section(b"sortlist", np.array(keys, counter).tobytes()),
            *others,
            self.notes,
            section(b"data", records.tobytes()),
        ]
        if tagged:
            old = struct.unpack_from(f"{self.order}14Q", head, len(head) - 118)
            starts = np.cumsum([len(head), *map(len, parts)]).tolist()
            rest = [place - old[10] + starts[-1] for place in old[11:]]
            struct.pack_into(f"{self.order}14Q", head, len(head) - 118, *old[:2], *starts, *rest)
        return b"".join([head, *parts, self.tail])

    def _as_doubles(self, column: np.ndarray) -> np.ndarray:
        """Above its largest value, each type has the missing values . and .a to .z, in steps."""
        doubles, kind = column.astype(np.float64), column.dtype.str[1:]
        first, step = (2.0**127, 2.0**115) if kind == "f4" else (_NUMBERS[kind][2] + 1, 1)
        missing = doubles >= first
        doubles[missing] = _MISSING + (doubles[missing] - first) / step * 2.0**1011
        return doubles.astype(f"{self.order}f8")


def _counter(order: str, release: int) -> np.dtype:
    return np.dtype(f"{order}u{4 if release in (119, 121) else 2}")


def _dtype(code: int, order: str, tagged: bool) -> str:
    numbers = {codes[not tagged]: order + kind for kind, codes in _NUMBERS.items()}
    return numbers.get(code) or ("V8" if code == _LONG_TEXT else f"S{code}")


def _code(kind: np.dtype, tagged: bool) -> int:
    if kind.kind in "SV":
        return kind.itemsize if kind.kind == "S" else _LONG_TEXT
    return _NUMBERS[kind.str[1:]][not tagged]


def _holds(kind: np.dtype, numbers: np.ndarray) -> bool:
    is_small = (np.abs(numbers) <= _NUMBERS[kind.str[1:]][2]).all()
    return kind.itemsize == 8 or bool(is_small and (kind.kind == "f" or (numbers % 1 == 0).all()))


def _read(data: bytes, settings: ReadSettings) -> Contents:
    if data.startswith(_TAGGED) and b"</stata_dta>" not in data[-100:]:
        raise InputError("The Stata file is cut short; save or download it again.")
    return _READER.read(data, settings)


def _check(table: TableFile) -> None:
    data = table.origin.data
    if not (int(data[28:31]) <= 119 if data.startswith(_TAGGED) else data[0] >= 113):
        raise InputError(
            "The file is from before Stata 8, or has alias variables, and cannot be written back; "
            "save it anew in Stata, or write .csv."
        )


def _write_back(table: TableFile, fills: Fills) -> bytes:
    stored = _READER.load(table.origin.data, table.settings)
    n_rows, n_columns = stored.frame.shape
    file = _Dta.of(table.origin.data, n_columns, n_rows)
    encoding = table.settings.encoding or ("utf-8" if file.release >= 118 else "cp1252")
    for index in fills.columns:
        variable, where = stored.variables[index], fills.where[:, index]
        if file.columns[index].dtype.kind == "V":
            file.columns[index] = _as_short_texts(variable.stored, encoding)
        values = variable.to_store(fills.column(index), table.origin.forms[index].spelling)
        file.put(index, where, values, encoding)
    further = fills.added.astype(
        dict.fromkeys(fills.added.select_dtypes(exclude=["number", "bool"]), "str")
    )
    if file.release < 118:
        further = further.rename(columns=lambda name: re.sub(r"[^\0-~]", "_", name))
    added = labelled(Export(further), _ALLOWED, taken=stored.frame.columns)
    for name, column in added.frame.items():
        file.add(str(name), added.column_labels.get(str(name), ""), column, encoding)
    return file.to_bytes()


def _as_short_texts(texts: pd.Series, encoding: str) -> np.ndarray:
    """A strL only points into a store of texts, so a column of them is filled as a str#."""
    column = np.array([text.encode(encoding) for text in texts.fillna("")], "S")
    if column.itemsize > 2045:
        raise InputError(f"Column {texts.name!r} holds texts too long to fill; leave it unfilled.")
    return column


def _create(export: Export, suffix: str) -> bytes:
    new = labelled(export, _ALLOWED)
    return written(
        "write_dta",
        _ALLOWED,
        new.frame,
        version=14,
        column_labels={name: label[:80] for name, label in new.column_labels.items()},
        variable_value_labels=new.value_labels,
    )


def _detect(data: bytes) -> bool:
    return data.startswith(_TAGGED) or bool(re.match(rb"[hilnoqrs][\x01\x02]\x01", data))


STATA = Format(
    name="stata",
    suffixes=(".dta",),
    detect=_detect,
    read=_read,
    write_back=_write_back,
    create=_create,
    check=_check,
    codes=_READER.codes,
)
