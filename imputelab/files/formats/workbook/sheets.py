"""A workbook's sheet into a grid."""

import datetime as dt
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from imputelab.files.formats.base import Contents
from imputelab.files.formats.grid import BLOCK_ROWS, Grid, Kind, columns_of
from imputelab.files.formats.workbook import package
from imputelab.files.limits import LIMITS
from imputelab.files.settings import Guesses, ReadSettings, listed
from imputers import progress
from imputers.errors import InputError

_KINDS = {
    **dict.fromkeys((str, CellError), Kind.TEXT),
    **dict.fromkeys((int, float), Kind.NUMBER),
    **dict.fromkeys((dt.date, dt.datetime, dt.time, dt.timedelta), Kind.TIME),
    bool: Kind.TRUTH,
}
_DAMAGE = (
    CalamineError,
    BadZipFile,
    ParseError,
    ExpatError,
    zlib.error,
    EOFError,
    LookupError,
    UnicodeError,
    NotImplementedError,
)
_ABOUT_THE_DATA = re.compile(
    r"read ?me|notes?|about|cover|info|contents|summary|legend|metadata|codebook|instructions"
    r"|(data )?dictionary",
    re.IGNORECASE,
)
_FEWEST_ROWS = 8


def workbook_kind(data: bytes) -> str | None:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return "xls"
    if not data.startswith(b"PK\x03\x04"):
        return None
    with refusing_damage():
        parts = package.open_package(data)
        names = parts.namelist()
        if "content.xml" in names:
            return "ods"
        if any(name.endswith("workbook.xml") for name in names):
            return "xlsm" if b"macroEnabled.main" in parts.read("[Content_Types].xml") else "xlsx"
    raise InputError("The file is a document, but no xlsx or ods; save the table as xlsx.")


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise InputError("The workbook has a password; save a copy without one.") from None
    except BaseException as error:
        # A panic in calamine arrives as an exception whose class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise InputError("The file is damaged, or no workbook; save it again as xlsx.") from None


def read_workbook(form: str, data: bytes, settings: ReadSettings) -> Contents:
    wanted = settings.sheet
    with refusing_damage():
        with progress.span(0.0, 0.3):
            sheets = _Sheets(data, form)
            name = wanted or sheets.likeliest()
            sheet, survey = sheets.load(name)
        with progress.span(0.3, 1.0):
            grid = _grid(sheet, survey)
    notes = []
    if len(sheets.names) > 1 and not wanted:
        notes.append(f"Sheet {name!r} is read; the workbook has {listed(sheets.names)}.")
    if survey.failed_formulas:
        notes.append(
            f"Formulas that give an error count as gaps, so a fill replaces them: "
            f"{survey.failed_formulas:,}."
        )
    if form in ("xls", "ods"):
        notes.append(
            "It is written back as xlsx: every sheet's values, but no formulas or formats."
        )
    return Contents(grid, guesses=Guesses(sheet=name), sheets=sheets.names, notes=tuple(notes))


def rows_of(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """The rows from A1 on."""
    if sheet.start is None or sheet.end is None:
        return
    for row in sheet.iter_rows(preserve_errors=True):
        yield [""] * (sheet.end[1] + 1 - len(row)) + row


class _Sheets:
    def __init__(self, data: bytes, form: str) -> None:
        self.package = package.open_package(data) if form in ("xlsx", "xlsm") else None
        self.surveys = package.survey_ods(package.open_package(data)) if form == "ods" else {}
        self.book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        about = [s for s in self.book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.names = tuple(sheet.name for sheet in about)
        self.visible = [sheet.name for sheet in about if sheet.visible == SheetVisibleEnum.Visible]
        self.last: tuple[CalamineSheet, package.Survey] | None = None

    def likeliest(self) -> str:
        """The first sheet that is neither a cover nor all but empty; or else the largest."""
        sizes = {}
        for name in sorted(self.visible or self.names, key=_describes_the_data):
            sheet = self.load(name)[0]
            if sheet.width > 1 and sheet.height >= _FEWEST_ROWS:
                return name
            sizes[name] = sheet.width * sheet.height
        if not sizes:
            raise InputError("The workbook has no worksheet; choose one that holds a table.")
        return max(sizes, key=lambda name: sizes[name])

    def load(self, name: str) -> tuple[CalamineSheet, package.Survey]:
        if name not in self.names:
            raise InputError(f"The workbook has no sheet {name!r}; it has {listed(self.names)}.")
        if self.last is None or self.last[0].name != name:
            survey = self.surveys.get(name, package.Survey())
            if self.package:
                survey = package.survey_xlsx(self.package, self.book.sheet_names.index(name), name)
            merged = name not in self.surveys  # calamine finds them in all but OpenDocument
            sheet = self.book.get_sheet_by_name(name, load_merged_cells=merged)
            LIMITS.check_sheet(name, sheet.height, sheet.width)
            if merged:
                survey.merged = sheet.merged_cell_ranges
            self.last = sheet, survey
        return self.last


def _describes_the_data(name: str) -> bool:
    return bool(_ABOUT_THE_DATA.fullmatch(name))


def _grid(sheet: CalamineSheet, survey: package.Survey) -> Grid:
    height, width = (sheet.end[0] + 1, sheet.end[1] + 1) if sheet.end else (0, 0)
    kinds = np.zeros((height, width), dtype=np.int8)
    columns = columns_of(_blocks(sheet, survey, kinds))
    for row, column in survey.locked:
        if row < height and column < width:
            kinds[row, column] = Kind.LOCKED
    return Grid(columns, np.arange(1, height + 1), kinds=dict(enumerate(kinds.T)))


def _blocks(
    sheet: CalamineSheet, survey: package.Survey, kinds: NDArray[np.int8]
) -> Iterator[list[list[str]]]:
    rows = _unmerged(rows_of(sheet), survey)
    for part in progress.blocks(len(kinds), BLOCK_ROWS):
        block = list(islice(rows, BLOCK_ROWS))
        kinds[part] = [[_KINDS[type(value)] for value in row] for row in block]
        yield [[_text(value) for value in row] for row in block]


def _unmerged(rows: Iterator[list[Any]], survey: package.Survey) -> Iterator[list[Any]]:
    """A cell merged downwards holds its value for every row. What a merge covers is no gap."""
    starting: dict[int, list[tuple[package.Cell, package.Cell]]] = {}
    for span in survey.merged:
        starting.setdefault(span[0][0], []).append(span)
    spans: list[tuple[package.Cell, package.Cell, Any]] = []
    for at, row in enumerate(rows):
        spans = [span for span in spans if span[1][0] >= at]
        spans += [(a, b, row[a[1]]) for a, b in starting.get(at, []) if a[1] < len(row)]
        for (top, left), (_, right), value in spans if any(cell != "" for cell in row) else []:
            row[left] = value
            covered = left + (at == top or value != "")
            survey.locked += [(at, column) for column in range(covered, min(right + 1, len(row)))]
        yield row


def _text(value: Any) -> str:
    if type(value) is float:
        return repr(value).removesuffix(".0")
    if isinstance(value, CellError):
        return value.value
    return str(value).upper() if isinstance(value, bool) else str(value)
