"""SPSS: .sav and .zsav."""

import struct

import pandas as pd

from imputelab.files.formats.base import Contents, Format
from imputelab.files.formats.export import Export
from imputelab.files.formats.statistical.creating import ProgramLimits, labelled, written
from imputelab.files.formats.statistical.reading import Reader
from imputelab.files.limits import LIMITS
from imputelab.files.output.fills import Fills
from imputelab.files.settings import ReadSettings
from imputelab.files.table import TableFile
from imputers.errors import InputError

_READER = Reader("SPSS", "read_sav")
_ALLOWED = ProgramLimits("SPSS", 64, 120, "(?i:ALL|AND|BY|EQ|GE|GT|LE|LT|NE|NOT|OR|TO|WITH)")
_WEIGHT_AT, _HEADER_BYTES = 76, 176


def _read(data: bytes, settings: ReadSettings) -> Contents:
    if data[8:17] == b"ENCRYPTED":
        raise InputError("The SPSS file has a password; save a copy without one.")
    if data.startswith(b"$FL3") and len(data) > _HEADER_BYTES:
        # The file ends with its last block's place and size, unpacked and packed.
        start, packed_start, size, _ = struct.unpack(_byte_order(data) + "qqii", data[-24:])
        LIMITS.check_unpacked(start + size if 0 < packed_start < len(data) else 0)
    return _READER.read(data, settings)


def _write_back(table: TableFile, fills: Fills) -> bytes:
    stored = _READER.load(table.origin.data, table.settings)
    frame, about = stored.frame, stored.about
    formats = {name: form for name, form in about.original_variable_types.items() if form}
    for index, variable in enumerate(stored.variables):
        column = variable.stored.astype(object if variable.storage == "string" else float)
        if index in fills.columns:
            spelling = table.origin.forms[index].spelling
            column[fills.where[:, index]] = variable.to_store(fills.column(index), spelling)
        if variable.storage == "string":
            column, formats[variable.name] = _at_its_width(column, variable.display)
        frame.isetitem(index, column)
    added = labelled(Export(fills.added), _ALLOWED, taken=frame.columns)
    data = written(
        "write_sav",
        _ALLOWED,
        pd.concat([frame, added.frame], axis="columns"),
        file_label=about.file_label or "",
        note=about.notes or None,
        column_labels=about.column_names_to_labels | added.column_labels,
        variable_value_labels=about.variable_value_labels | added.value_labels,
        missing_ranges=about.missing_ranges,
        variable_display_width=about.variable_display_width,
        variable_measure=about.variable_measure | added.measures,
        variable_format=formats | _whole_number_formats(added.frame),
        **_compression(table.suffix),
    )
    return _weighted_like(table.origin.data, data)


def _create(export: Export, suffix: str) -> bytes:
    new = labelled(export, _ALLOWED)
    return written(
        "write_sav",
        _ALLOWED,
        new.frame,
        column_labels=new.column_labels,
        variable_value_labels=new.value_labels,
        variable_measure=new.measures,
        variable_format=_whole_number_formats(new.frame),
        **_compression(suffix),
    )


def _compression(suffix: str) -> dict[str, bool]:
    return {"compress" if suffix == ".zsav" else "row_compress": True}


def _whole_number_formats(frame: pd.DataFrame) -> dict[str, str]:
    numbers = {name: column.dropna() for name, column in frame.select_dtypes("number").items()}
    return {
        str(name): f"F{max(8, len(f'{known.abs().max():.0f}') + 1)}.0"
        for name, known in numbers.items()
        if len(known) and (known % 1 == 0).all() and known.abs().max() < 1e15
    }


def _at_its_width(column: pd.Series, display: str) -> tuple[pd.Series, str]:
    """pyreadstat takes a text's width from its longest value. SPSS pads all of them with spaces."""
    column = column.fillna("").astype(object)
    stated = int(display[1:]) if display[1:].isdigit() else 1
    width = max(stated, *(len(text.encode()) for text in column.unique()))
    column.iloc[0] += " " * (width - len(column.iloc[0].encode()))
    return column, f"A{width}"


def _weighted_like(source: bytes, copy: bytes) -> bytes:
    """pyreadstat drops WEIGHT BY, without which every result of a survey would change."""
    (slot,) = struct.unpack_from(_byte_order(source) + "i", source, _WEIGHT_AT)
    if slot not in (slots := _numeric_slots(source) if slot else []):
        return copy
    weight = struct.pack(_byte_order(copy) + "i", _numeric_slots(copy)[slots.index(slot)])
    return copy[:_WEIGHT_AT] + weight + copy[_WEIGHT_AT + 4 :]


def _numeric_slots(data: bytes) -> list[int]:
    """Where in a record each numeric variable lies, in slots of eight bytes, from 1."""
    order, at, widths = _byte_order(data), _HEADER_BYTES, []
    while (record := struct.unpack_from(order + "4i", data, at))[0] == 2:
        _, width, has_label, n_missing = record
        at += 32
        if has_label:
            at += 4 + (struct.unpack_from(order + "i", data, at)[0] + 3) // 4 * 4
        at += 8 * abs(n_missing)
        widths.append(width)
    return [slot for slot, width in enumerate(widths, start=1) if width == 0]


def _byte_order(data: bytes) -> str:
    return "<" if data[64] else ">"


SPSS = Format(
    name="spss",
    suffixes=(".sav", ".zsav"),
    detect=lambda data: data[:4] in (b"$FL2", b"$FL3") or data[8:20] == b"ENCRYPTEDSAV",
    read=_read,
    write_back=_write_back,
    create=_create,
    codes=_READER.codes,
)
