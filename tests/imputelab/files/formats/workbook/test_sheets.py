import datetime as dt
import io
import re
import tracemalloc

import pandas as pd
import pytest
import xlsxwriter
from openpyxl.styles import Font

from imputelab.files import filled_bytes
from imputers import InputError
from tests.imputelab.files.formats.workbook.books import (
    RECORDS,
    ods,
    opened,
    unzipped,
    workbook,
    zipped,
)
from tests.imputelab.files.helpers import CLEAN, FILLS, HEADER, assert_clean, read


@pytest.fixture
def report():
    """A cover, a merged title, a table away from A1, formats, formulas, a chart and a total."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output) as book:
        book.add_worksheet("Cover").write("A1", "Survey")
        sheet = book.add_worksheet("Data")
        sheet.merge_range("B1:D1", "Heights and incomes", book.add_format({"bold": True}))
        sheet.write_row("B3", [*HEADER, "seen"])
        two, day = (book.add_format({"num_format": form}) for form in ("0.00", "dd/mm/yyyy"))
        for row, (town, height, income) in enumerate(RECORDS, start=3):
            sheet.write_row(row, 1, [town, None, income])
            sheet.write(row, 2, height, two if height else None)
            sheet.write_datetime(row, 4, dt.date(2024, 1, row), day)
        sheet.write_formula("D8", "=NA()", None, "#N/A")
        sheet.write("B12", "Total")
        sheet.write_formula("D12", "=SUM(D4:D11)", None, 1404100)
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$C$4:$C$11"})
        sheet.insert_chart("H3", chart)
    return output.getvalue()


def test_the_table_is_found_in_a_report(report):
    table = read(report)
    assert (table.sheets, table.guesses.sheet) == (("Cover", "Data"), "Data")
    assert table.guesses.header_row == 3
    assert table.frame[HEADER].equals(CLEAN)
    assert table.ignore == ("seen",)
    with pytest.raises(InputError, match=r"no sheet 'Dta'.*'Data'"):
        read(report, sheet="Dta")


def test_fills_are_highlighted_and_all_else_survives(report):
    table = read(report)
    data = filled_bytes(table, table.frame.fillna(FILLS), mark=True)
    before, after = opened(report)["Data"], opened(data)["Data"]
    changed = {
        cell.coordinate: cell.value
        for row in after["A1:E12"]
        for cell in row
        if cell.value != before[cell.coordinate].value or cell.fill.patternType
    }
    assert changed == {"C5": 1.8, "B7": "Köln"}
    assert after["D8"].value == "=NA()"
    assert all(after[cell].fill.patternType == "solid" for cell in changed)
    assert after["C5"].number_format == "0.00"
    assert [after[cell].value for cell in ("G3", "G4", "G5")] == ["height_filled", 0, 1]
    old, new = unzipped(report), unzipped(data)
    assert {name for name in old if old[name] != new[name]} <= {
        "xl/worksheets/sheet2.xml",
        "xl/styles.xml",
        "xl/workbook.xml",
        "docProps/app.xml",
    }


def test_conversion_keeps_dates(report):
    table = read(report)
    stored = pd.read_parquet(io.BytesIO(filled_bytes(table, table.frame, suffix=".parquet")))
    assert stored["seen"][0] == dt.date(2024, 1, 3)
    assert b"1.85,41200,2024-01-03\r\n" in filled_bytes(table, table.frame, suffix=".csv")


def test_a_formula_without_a_value_is_never_overwritten():
    table = read(workbook([["a", "b"], [1, 2], [2, "=A3*2"], [3, None]]))
    assert table.kept["b"].tolist() == [False, True, False]
    sheet = opened(filled_bytes(table, table.frame.fillna(9))).active
    assert [cell.value for cell in sheet["B"]] == ["b", 2, "=A3*2", 9]


def test_fills_are_stored_as_their_column_is():
    rows = [["code", "ok", "text", "label"], [4, True, "1,50", "<&>"], [6, False, "2,25", "=x"]]

    def edit(sheet):
        sheet["D3"].data_type = "s"
        sheet["A4"], sheet["A4"].font = "n/a", Font(italic=True)

    table = read(workbook(rows, edit), categorical=("code",))
    filled = table.frame.fillna({"code": "4", "ok": "TRUE", "text": 2, "label": "=x"})
    row = opened(filled_bytes(table, filled)).active[4]
    assert [(c.value, c.data_type) for c in row] == [
        (4, "n"),
        (True, "b"),
        ("2,00", "s"),
        ("=x", "s"),
    ]
    assert row[0].font.italic


def test_stored_numbers_ignore_the_decimal_mark_of_text():
    table = read(workbook([["a", "b"], [1.234, "0,5"], ["2,5", "1,5"], [12.125, "2,5"]]))
    assert table.frame["a"].tolist() == [1.234, 2.5, 12.125]


def test_merged_cells_hold_their_value_and_are_no_gaps():
    rows = [
        ["site", "size", None],
        [None, "low", "high"],
        ["A", 1, 2],
        [None, 3, 4],
        ["B", 5, None],
    ]

    def edit(sheet):
        for cells in ("A1:A2", "B1:C1", "A3:A4", "B5:C5"):
            sheet.merge_cells(cells)

    table = read(workbook(rows, edit))
    assert list(table.frame) == ["site", "low", "high"]
    assert table.frame["site"].tolist() == ["A", "A", "B"]
    assert [column.gaps for column in table.columns] == [0, 0, 0]


@pytest.mark.parametrize("quirk", ["prefixes", "no references", "no styles", "backslashes"])
def test_the_xml_of_other_programs(quirk):
    parts = unzipped(workbook([["a", "b"], [1, 2], [3, "n/a"], [5, 6]]))
    name = "xl/worksheets/sheet1.xml"
    if quirk == "prefixes":
        for part in (name, "xl/styles.xml"):
            parts[part] = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", parts[part]).replace(
                b"xmlns=", b"xmlns:x="
            )
    elif quirk == "no references":
        parts[name] = re.sub(rb' r="\w+"', b"", parts[name])
    elif quirk == "backslashes":
        links = "xl/_rels/workbook.xml.rels"
        parts[links] = parts[links].replace(b"/xl/worksheets/", b"worksheets\\")
        parts = {name.replace("/", "\\"): content for name, content in parts.items()}
    else:
        del parts["xl/styles.xml"]
        for part in ("xl/_rels/workbook.xml.rels", "[Content_Types].xml"):
            parts[part] = re.sub(rb"<[^<]*styles[^>]*>", b"", parts[part])
    table = read(zipped(parts))
    sheet = opened(filled_bytes(table, table.frame.fillna(4))).active
    assert list(sheet.values) == [("a", "b"), (1, 2), (3, 4), (5, 6)]
    assert sheet["B3"].fill.patternType == "solid"


def test_opendocument_goes_back_as_xlsx():
    table = read(ods(["Survey"], [None], HEADER, *RECORDS))
    assert_clean(table)
    assert (table.format, table.suffix) == ("ods", ".xlsx")
    sheet = opened(filled_bytes(table, table.frame.fillna(FILLS)))["Data"]
    assert (sheet["A1"].value, sheet["B5"].value) == ("Survey", 1.8)


def test_a_far_away_value_is_refused_and_a_far_away_format_is_not():
    def far_value(sheet):
        sheet["XFD1048576"] = 1

    def far_format(sheet):
        sheet["XFD1048576"].font = Font(bold=True)

    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read(workbook(edit=far_value))
    assert_clean(read(workbook(edit=far_format)))
    empty = '<table:table-row table:number-rows-repeated="1000000"></table:table-row>'
    with pytest.raises(InputError, match="row 1,000,002"):
        read(ods(HEADER, empty, [1] * 100))


@pytest.mark.parametrize("value", ["oops", 1])
@pytest.mark.parametrize("far", ["AB1048576", "BXX15000", "B900", "H12"])
def test_a_stray_cell_is_no_record_and_costs_no_more_than_any_other(far, value):
    def edit(sheet):
        sheet[far] = value
        sheet["C6"] = '=IF(B6,"n/a")'
        sheet.merge_cells("A4:A5")

    tracemalloc.start()
    table = read(workbook(edit=edit))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(table.frame) == HEADER
    assert peak < 20_000_000
    assert table.frame[["height", "income"]].equals(CLEAN[["height", "income"]])
    assert (table.frame["town"][3], table.kept["income"][4]) == ("Köln", True)
    sheet = opened(filled_bytes(table, table.frame.fillna(FILLS), mark=True)).active
    assert [sheet[cell].value for cell in (far, "B3", "D1")] == [value, 1.8, "height_filled"]


def test_an_empty_sheet_and_a_foreign_archive():
    with pytest.raises(InputError, match="empty"):
        read(workbook([]))
    with pytest.raises(InputError, match="archive"):
        read(zipped({"one.csv": "a,b\n1,2\n", "two.csv": "a,b\n1,2\n"}))
