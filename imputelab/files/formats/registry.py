"""The one table of formats."""

from pathlib import Path

from imputelab.files.formats.base import Format
from imputelab.files.formats.parquet import PARQUET
from imputelab.files.formats.text.format import TEXT
from imputelab.files.formats.workbook.format import ODS, XLS, XLSM, XLSX

# The first that knows a file's content reads it, so text comes last.
FORMATS = {
    form.name: form
    for form in (
        PARQUET,
        XLSX,
        XLSM,
        XLS,
        ODS,
        TEXT,
    )
}


def format_of(data: bytes) -> Format:
    """By the content alone, since names mislead.

    >>> format_of(b"a,b\\n1,2\\n").name
    'text'
    """
    return next(form for form in FORMATS.values() if form.detect(data))


def filled_suffix(form: Format, name: str) -> str:
    """The suffix under which a file of this format and name is written back.

    >>> filled_suffix(TEXT, "log.out"), filled_suffix(TEXT, "fake.xls"), filled_suffix(XLS, "a.xls")
    ('.out', '.csv', '.xlsx')
    """
    suffix = Path(name).suffix.lower()
    is_foreign = any(suffix in other.suffixes for other in FORMATS.values())
    keeps_its_own = suffix in form.suffixes or (form is TEXT and suffix and not is_foreign)
    return form.saved_as or (suffix if keeps_its_own else form.suffixes[0])
