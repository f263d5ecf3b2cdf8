"""The one table of formats."""

from collections.abc import Callable
from pathlib import Path

from imputelab.files.formats.arff import ARFF
from imputelab.files.formats.base import Format
from imputelab.files.formats.export import Export
from imputelab.files.formats.parquet import PARQUET
from imputelab.files.formats.statistical.sas import SAS, SAS_TRANSPORT
from imputelab.files.formats.statistical.spss import SPSS
from imputelab.files.formats.statistical.stata import STATA
from imputelab.files.formats.text.format import TEXT
from imputelab.files.formats.workbook.format import ODS, XLS, XLSM, XLSX
from imputers.errors import InputError

# The first that knows a file's content reads it, so text comes last.
FORMATS = {
    form.name: form
    for form in (
        PARQUET,
        XLSX,
        XLSM,
        XLS,
        ODS,
        SPSS,
        STATA,
        SAS,
        SAS_TRANSPORT,
        ARFF,
        TEXT,
    )
}
# The usual suffix of each format that any table can be written in, the commonest first.
CREATED = tuple(
    dict.fromkeys(form.suffixes[0] for form in (TEXT, XLSX, *FORMATS.values()) if form.create)
)


def format_of(data: bytes) -> Format:
    """By the content alone, since names mislead.

    >>> format_of(b"a,b\\n1,2\\n").name
    'text'
    """
    return next(form for form in FORMATS.values() if form.detect(data))


def creator_of(suffix: str) -> tuple[Format, Callable[[Export, str], bytes]]:
    """The format of a new file with this suffix, and what makes one."""
    for form in FORMATS.values():
        if form.create and suffix in form.suffixes:
            return form, form.create
    what = f"a {suffix!r} file" if suffix else "a file without an ending"
    raise InputError(
        f"Cannot write {what}; end the name in {', '.join(CREATED[:-1])} or {CREATED[-1]}."
    )


def filled_suffix(form: Format, name: str) -> str:
    """The suffix under which a file of this format and name is written back.

    >>> filled_suffix(TEXT, "log.out"), filled_suffix(TEXT, "fake.xls"), filled_suffix(XLS, "a.xls")
    ('.out', '.csv', '.xlsx')
    """
    suffix = Path(name).suffix.lower()
    is_foreign = any(suffix in other.suffixes for other in FORMATS.values())
    keeps_its_own = suffix in form.suffixes or (form is TEXT and suffix and not is_foreign)
    return form.saved_as or (suffix if keeps_its_own else form.suffixes[0])
