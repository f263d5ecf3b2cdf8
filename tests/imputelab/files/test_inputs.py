"""Awkward files that people really bring, each with its right reading."""

import csv
import io

import pandas as pd
import pytest

from imputelab.files import ReadSettings, filled_bytes, read_table
from imputers import CellState, InputError, infer_schema, make_imputer
from tests.tables import ROOT

INPUTS = ROOT / "tests" / "inputs"


def read(name, **settings):
    return read_table(next(INPUTS.glob(f"{name}.*")), ReadSettings(**settings))


def counted(table, column, state):
    return table.schema.cells(table.frame).counts().loc[column, state]


def written(table, method="emi"):
    """The filled file's cells, as text."""
    filled = make_imputer(method, schema=table.schema).fit_transform(table.frame)
    text = io.BytesIO(filled_bytes(table, filled))
    return pd.read_csv(text, sep=table.guesses.separator, dtype=str, keep_default_na=False)


def test_years_are_a_header():
    table = read("year_header")
    assert list(table.frame) == ["town", *map(str, range(2015, 2024))]
    assert set(written(table)["2023"]) == {""}
    assert list(read("wide_sizes").frame) == ["place", *map(str, range(2000, 2012))]


@pytest.mark.parametrize(
    ("name", "column", "gaps"), [("mostly_no", "stroke", 12), ("orders", "state", 13)]
)
def test_na_is_a_gap_beside_labels_that_are_countries_by_chance(name, column, gaps):
    assert counted(read(name), column, CellState.GAP) == gaps


def test_flagged_numbers_are_used_and_kept_as_written():
    table = read("flagged_numbers")
    before = pd.read_csv(INPUTS / "flagged_numbers.tsv", sep="\t", dtype=str).iloc[:, 1:]
    gaps = before.apply(lambda cells: cells.str.startswith(":")).to_numpy()
    assert table.frame.iloc[2, 1:4].tolist() == [11.8, 11.7, 11.9]
    assert (table.schema.cells(table.frame).gaps[:, 1:] == gaps).all()
    after = written(table).iloc[:, 1:].to_numpy()
    assert (after[~gaps] == before.to_numpy()[~gaps]).all()
    assert all(float(cell) > 0 for cell in after[gaps])


def test_lettered_missing_values_are_gaps():
    table = read("lettered_missing")
    assert [(c.role, c.gaps) for c in table.columns[2:]] == [("numerical", 23)] * 2


def test_a_sensor_s_code_is_a_gap_with_a_note():
    table = read("sensor_code")
    assert [column.gaps for column in table.columns] == [20, 20, 20]
    assert "-200" in table.notes[0]


def test_a_survey_s_codes_are_offered_and_meanwhile_unused():
    table = read("survey_codes")
    offered = [set(column.suspects) for column in table.columns]
    assert offered == [set(), set(), {"8", "9"}, {"77", "88"}, {"-2", "-7", "-8"}]
    assert counted(table, "happy", CellState.POSSIBLE_CODE) == 20
    happy = written(table)["happy"].astype(int)
    assert happy[table.frame["happy"].isna()].between(2, 8).all()
    assert happy.isin([77, 88]).sum() == 20
    settled = read("survey_codes", column_missing=(("happy", "77"),), keep=(("happy", "88"),))
    assert (settled.columns[3].gaps, settled.columns[3].suspects) == (27, {})
    assert not counted(settled, "happy", CellState.POSSIBLE_CODE)


def test_lists_of_choices_are_labels():
    table = read("multi_select_codes")
    assert set(written(table)["rooms_used"]) == set(table.frame["rooms_used"].cat.categories)
    assert "1,4" in table.frame["rooms_used"].cat.categories
    assert "list of choices" in table.notes[0]


def test_many_values_below_a_limit_leave_a_column_numerical():
    table = read("detection_limit")
    assert table.schema["cadmium"].kind == "number"
    assert counted(table, "cadmium", CellState.BELOW_LIMIT) == 67
    assert {limit for marks in table.schema.marks for limit in marks.limits} == {0.5}
    assert (written(table)["cadmium"] == "<0.5").sum() >= 67


def test_names_come_from_both_header_rows():
    plain, survey = read("two_header_plain"), read("two_header_survey")
    assert list(plain.frame) == [
        "Respondent ID",
        "Do you cook?",
        "Do you bake?",
        "What do you drink?",
    ]
    rated = [f"Rate the canteen: {what}" for what in ("Food", "Price", "Staff")]
    assert list(survey.frame) == ["Respondent ID", "Would you come again?", *rated, "Age"]
    assert len(plain.frame) == len(survey.frame) == 80
    assert survey.schema[rated[0]].order == ("Poor", "Fair", "Good", "Very good", "Superb")


def test_a_row_of_dashes_is_no_record():
    table = read("dashes_row")
    assert len(table.frame) == 24
    assert written(table).iloc[0].tolist() == ["", "", "", "", "-", "-", "-", ""]


@pytest.mark.parametrize("name", ["blank_line", "first_refused"])
def test_a_record_of_remarks_is_a_record(name):
    table = read(name)
    assert len(table.frame) == 61
    assert counted(table, "age", CellState.REMARK) == 1


def test_a_stray_quote_is_refused_by_its_line():
    with pytest.raises(InputError, match="line 2"):
        read("stray_quote")


def test_an_inch_mark_is_quoted():
    table = read("inch_marks")
    filled = make_imputer("mean", schema=table.schema).fit_transform(table.frame)
    text = filled_bytes(table, filled).decode()
    assert text.count('"12"" pizza"') == 16
    assert len(list(csv.reader(io.StringIO(text), strict=True))) == 21


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        (
            "tick_boxes",
            dict.fromkeys(["uses_bus", "uses_bicycle", "uses_ferry", "member"], "unticked boxes"),
        ),
        ("sparse_comments", {"comment": "remarks"}),
        (
            "repeated_comments",
            {"customer_id": "identifiers", "signup_date": "dates or times", "comment": "remarks"},
        ),
        ("missing_key", {"customer_id": "identifiers"}),
        ("orders", {"order_no": "identifiers", "delivered": "dates or times"}),
    ],
)
def test_what_should_not_be_filled_is_left_in_files_and_frames(name, reasons):
    table, frame = read(name), pd.read_csv(INPUTS / f"{name}.csv")
    for schema in (table.schema, infer_schema(frame)):
        assert {c.name: c.reason for c in schema.columns if not c.filled} == reasons
    blanks = (written(table) == "").sum()
    for column in reasons:
        assert (
            blanks[column]
            == frame[column].isna().sum()
            == counted(table, column, CellState.COLUMN_LEFT)
        )
    assert not blanks.drop(list(reasons)).any()


def test_files_that_need_guessing_read_as_documented():
    assert read("european").frame.iloc[0].tolist() == ["Köln", 189.4, 89.54]
    assert (read("na_is_a_value").frame["country"] == "NA").sum() == 7
    assert [c.role for c in read("codes").columns[:5]] == [
        *["passed", "categorical", "passed", "numerical", "numerical"]
    ]
    assert read("no_header").guesses.header_row == 0
    assert list(read("odd_names").frame)[:2] == ["Sepal.Length", "w[kg]"]
