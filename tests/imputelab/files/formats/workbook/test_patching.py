import io
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from openpyxl.formula.translate import Translator
from openpyxl.worksheet.table import Table

from imputelab.files import filled_bytes
from imputelab.files.formats.workbook.formulas import moved
from imputers import InputError
from imputers.table.cells import CellState
from tests.imputelab.files.formats.workbook.books import opened, unzipped, workbook, zipped
from tests.imputelab.files.helpers import FILLS, read
from tests.tables import ROOT

SHEET = "xl/worksheets/sheet1.xml"


def given(name):
    return (ROOT / "tests" / "inputs" / name).read_bytes()


def edited(data, part, pattern, instead=b""):
    parts = unzipped(data)
    return zipped(parts | {part: re.sub(pattern, instead, parts[part])})


def filled(data, **options):
    table = read(data)
    return filled_bytes(table, table.frame.fillna(50), **options)


def values(data):
    return pd.read_excel(io.BytesIO(data), engine="openpyxl")


def formulas(data):
    return re.findall(rb"<f\b[^>]*>[^<]*", unzipped(data)[SHEET])


@pytest.mark.parametrize("name", ["shared_formula.xlsx", "array_formula.xlsx"])
@pytest.mark.parametrize("references", [True, False])
def test_no_formula_is_replaced_whatever_it_shows(name, references):
    data = given(name)
    if not references:
        data = edited(data, SHEET, rb' r="(?:\d+|C\d+)"')
    table = read(data)
    counts = table.schema.cells(table.frame).counts().iloc[2]
    assert counts[CellState.GAP] == 0 < counts[CellState.FORMULA]
    result = filled(data)
    assert formulas(result) == formulas(data)
    before, after = (values(file) for file in (given(name), result))
    pd.testing.assert_series_equal(before.iloc[:, 2], after.iloc[:, 2])
    assert after.iloc[:, 0].equals(before.iloc[:, 0].fillna(50))


def test_a_formula_is_spared_even_if_it_gives_a_code_for_missing():
    data = edited(given("shared_formula.xlsx"), SHEET, rb"570\.96", b"-999")
    assert read(data).kept.iloc[1, 2]
    assert formulas(filled(data)) == formulas(data)


def test_the_others_keep_their_formula_when_the_first_is_replaced_on_request():
    table = read(given("shared_formula.xlsx"))
    cells = pd.DataFrame(False, table.frame.index, table.frame.columns)
    cells.iloc[0, 2] = True
    sheet = opened(filled_bytes(table, table.frame.fillna(50), cells=cells)).active
    expected = [f'=IF(A{row}="","n/a",A{row}*B{row})' for row in range(3, 22)]
    assert [cell.value for cell in sheet["C"][1:]] == [50, *expected]


def test_a_part_of_an_array_cannot_be_replaced():
    table = read(given("array_formula.xlsx"))
    with pytest.raises(InputError, match="C2:C21"):
        filled_bytes(table, table.frame.fillna(50), cells=table.frame.isna())


@pytest.mark.parametrize(
    "formula",
    ["A2*$B2+B$2-$C$9", "SUM(A:B,2:3,'Q1 A2'!C4:D5)", 'LOG10(A2)&"A2"&1E5', "T1[A2]+Sheet2!A2"],
)
def test_a_formula_moves_as_openpyxl_moves_it(formula):
    assert "=" + moved(formula, 3, 2) == Translator("=" + formula, "A1").translate_formula("C4")


def test_added_columns_join_a_table_and_its_filter():
    sheet = opened(filled(given("excel_table.xlsx"), mark=True)).active
    table = sheet.tables["Table1"]
    assert table.ref == table.autoFilter.ref == sheet.dimensions != "A1:C21"
    assert table.column_names == [cell.value for cell in sheet[1]]


def marked(edit):
    table = read(workbook(edit=edit))
    data = filled_bytes(table, table.frame.fillna(FILLS), mark=True)
    sheet = opened(data).active
    return data, sheet, [c.column_letter for c in sheet[1] if str(c.value).endswith("_filled")]


def test_added_columns_join_a_sheets_filter():
    data, sheet, letters = marked(lambda sheet: setattr(sheet.auto_filter, "ref", "A1:C9"))
    assert (letters, sheet.auto_filter.ref) == (["D", "E", "F"], "A1:F9")
    assert b"$A$1:$F$9" in unzipped(data)["xl/workbook.xml"]


def test_added_columns_avoid_hidden_merged_and_formula_cells():
    def edit(sheet):
        sheet.column_dimensions["D"].hidden = True
        sheet.merge_cells("E3:F4")
        sheet["H5"] = "=B2"

    _, sheet, letters = marked(edit)
    assert (letters, sheet["H5"].value) == (["G", "I", "J"], "=B2")


def test_a_table_reaches_across_a_hidden_column_but_not_across_merged_cells():
    def hidden(sheet):
        sheet.add_table(Table(displayName="People", ref="A1:C9"))
        sheet.column_dimensions["D"].hidden = True

    _, sheet, letters = marked(hidden)
    assert (letters, sheet.tables["People"].ref) == (["E", "F", "G"], "A1:G9")
    assert sheet.tables["People"].column_names == [cell.value for cell in sheet[1]]
    with pytest.raises(InputError, match="column E is in the way"):
        marked(lambda sheet: (hidden(sheet), sheet.merge_cells("E3:E4")))


def test_a_workbook_without_settings_for_calculation_gets_them_in_their_place():
    data = edited(given("shared_formula.xlsx"), "xl/workbook.xml", rb"<calcPr[^>]*>")
    assert b'</sheets><calcPr fullCalcOnLoad="1"/>' in unzipped(filled(data))["xl/workbook.xml"]


@pytest.fixture
def through_libreoffice(tmp_path):
    """Opens workbooks with LibreOffice's default settings, and gives them back as it saves them."""
    program = shutil.which("soffice")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice is not on the PATH")

    def resave(*files):
        paths = [tmp_path / f"{number}.xlsx" for number in range(len(files))]
        for path, data in zip(paths, files, strict=True):
            path.write_bytes(data)
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        options = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "saved"]
        subprocess.run([program, profile, *options, *paths], check=True, capture_output=True)
        return [(tmp_path / "saved" / path.name).read_bytes() for path in paths]

    return resave


def test_libreoffice_keeps_the_formulas_and_works_them_out_again(through_libreoffice):
    shared = given("shared_formula.xlsx")
    without_settings = edited(shared, "xl/workbook.xml", rb"<calcPr[^>]*>")
    its_own = through_libreoffice(shared)[0]
    *products, quotients, table = through_libreoffice(
        *map(filled, (shared, without_settings, its_own, given("array_formula.xlsx"))),
        filled(given("excel_table.xlsx"), mark=True),
    )
    for data in products:
        assert [cell.value for cell in opened(data).active["C"][1:]] == [
            f'=IF(A{row}="","n/a",A{row}*B{row})' for row in range(2, 22)
        ]
        a, b, c = values(data).to_numpy().T
        assert (a[0], c) == (50, pytest.approx(a * b))
    assert opened(quotients).active["C2"].value.ref == "C2:C21"
    assert values(quotients).iloc[3, 2] == pytest.approx(50 / 102.2)
    sheet = opened(table).active
    assert sheet.tables["Table1"].ref == sheet.dimensions
