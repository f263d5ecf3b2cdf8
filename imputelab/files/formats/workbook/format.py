"""The kinds of workbook as formats."""

from functools import partial

from imputelab.files.formats.base import Format
from imputelab.files.formats.workbook.creating import check_fits_a_sheet, new_workbook
from imputelab.files.formats.workbook.patching import filled_workbook
from imputelab.files.formats.workbook.sheets import read_workbook, workbook_kind


def _format(kind: str, saved_as: str | None = None) -> Format:
    return Format(
        name=kind,
        suffixes=(f".{kind}",),
        detect=lambda data: workbook_kind(data) == kind,
        read=partial(read_workbook, kind),
        write_back=filled_workbook,
        create=new_workbook if kind == "xlsx" else None,
        saved_as=saved_as,
        check_shape=check_fits_a_sheet,
    )


XLSX, XLSM = _format("xlsx"), _format("xlsm")
XLS, ODS = _format("xls", saved_as=".xlsx"), _format("ods", saved_as=".xlsx")
