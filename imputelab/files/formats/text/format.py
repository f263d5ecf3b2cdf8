"""Delimited text as a format: what a file is taken for if it is nothing else."""

from imputelab.files.formats.base import Contents, Format
from imputelab.files.formats.export import new_text
from imputelab.files.formats.text.delimited import read_delimited
from imputelab.files.formats.text.patching import filled_text
from imputelab.files.settings import Guesses, ReadSettings


def _read(data: bytes, settings: ReadSettings) -> Contents:
    text = read_delimited(data, settings)
    unsure = text.encoding == "cp1252" and not settings.encoding
    notes = ("Read as Windows-1252; if letters look wrong, name the encoding.",) * unsure
    return Contents(text.grid, guesses=Guesses(text.encoding, text.separator), notes=notes)


TEXT = Format(
    name="text",
    suffixes=(".csv", ".tsv", ".tab", ".txt", ".data", ".dat"),
    detect=lambda data: True,
    read=_read,
    write_back=filled_text,
    create=new_text,
)
