import io

import pandas as pd

from tests.imputelab.dashboard.visiting import Visit


def workbook():
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet, name, title_rows in (("North", "mass", 2), ("South", "size", 0)):
            frame = pd.DataFrame({name: range(12), "town": ["Bonn", "Gent"] * 6})
            frame.to_excel(writer, sheet_name=sheet, startrow=title_rows, index=False)
    return book.getvalue()


def test_each_sheet_keeps_its_own_settings():
    visit = Visit().upload(workbook(), "towns.xlsx").tab("Data", "Missing codes")
    visit.app.text_input(key="code_text").set_value("7")
    visit.app.selectbox(key="code_column").set_value("mass")
    assert visit.press("Add the code").space.table.own_gaps == 1

    visit.tab("Data", "File format").app.number_input(key="format_header_row").set_value(4)
    visit.set().app.number_input(key="format_header_row").set_value(3)
    visit.set().space.use_schema(visit.space.table.schema.overruled(leave=["town"]))
    visit.set().app.selectbox(key="format_sheet").set_value("South")
    south = visit.set().space.table
    assert (list(south.frame), len(south.frame), south.own_gaps) == (["size", "town"], 12, 0)
    assert south.schema["town"].filled

    visit.app.selectbox(key="format_sheet").set_value("North")
    north = visit.set().space.table
    assert (north.file.settings.header_row, north.own_gaps) == (3, 1)
    assert not north.schema["town"].filled


def test_lines_that_make_no_sense_get_a_sentence():
    visit = Visit("iris").tab("Data", "File format")
    visit.app.text_input(key="format_records").set_value("from two")
    assert "Give the records" in visit.set().text
