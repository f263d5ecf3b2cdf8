import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imputelab.files import filled_bytes
from imputelab.files.values.spelling import Spelling
from imputers import CellState, make_imputer
from imputers.table.inference import schema_for
from tests.imputelab.files.helpers import column, read

AGES = ["34", "51", "27", "45", "62", "19", "38", "41", "56", "23", "70", "30"]
NUMBERS = [
    # cells, their values, a fill, its spelling
    (["1.50", "2.25"], [1.5, 2.25], 3.0, "3.00"),
    (["1.5", "2", "2.25"], [1.5, 2, 2.25], 3.0, "3"),
    (["18.0", "2.25"], [18, 2.25], 3.0, "3.0"),
    (["1,234.5", "12.0"], [1234.5, 12], 98765.4, "98,765.4"),
    (["1.234,5", "12,0"], [1234.5, 12], 98765.4, "98.765,4"),
    (["1,234", "12,500", "2,000", "987"], [1234, 12500, 2000, 987], 4321, "4,321"),
    (["1.234", "12.500", "2.000", "987"], [1234, 12500, 2000, 987], 4321, "4.321"),
    (["0.125", "1.250", "2.500"], [0.125, 1.25, 2.5], 2, "2.000"),
    (["1\u202f234,5", "12,0"], [1234.5, 12], 4321, "4\u202f321,0"),
    (["1’234.50", "12.00"], [1234.5, 12], 4321, "4’321.00"),
    (["12,34,567", "1,500"], [1234567, 1500], 7654321, "76,54,321"),
    (["$1,200.00", "-$5.50", "$7.00"], [1200, -5.5, 7], -3, "-$3.00"),
    (["$ 1,200", "$ (350)", "$ 7"], [1200, -350, 7], -3, "$ (3)"),
    (["12,50 €", "7,00 €"], [12.5, 7], 3, "3,00 €"),
    (["$12", "$-"], [12, 0], 3, "$3"),
    (["CHF 12.50", "CHF 7.00"], [12.5, 7], 3, "CHF 3.00"),
    (["12.5%", "7.0%"], [12.5, 7], 3, "3.0%"),
    (["70 kg", "81 kg"], [70, 81], 75, "75 kg"),
    (["12-", "7"], [-12, 7], -3, "3-"),
    (["−12", "7"], [-12, 7], -3, "−3"),
    (["+12", "-7"], [12, -7], 3, "3"),
    (["1.50E+03", "2.25E-02"], [1500, 0.0225], 31, "3.10E+01"),
    (["7.03E-08", "1.20E-07"], [7.03e-8, 1.2e-7], 9.996123e-8, "9.996123E-08"),
    (["1e-05", "3e-05", "0.5"], [1e-5, 3e-5, 0.5], 0.12345, "1.2345e-01"),
    (["1,5e3", "2,5e2"], [1500, 250], 31, "3,1e+01"),
    (["0.00001", "0.00003"], [1e-5, 3e-5], 2e-5, "0.00002"),
    (["١٢٫٥", "٧٫٠"], [12.5, 7], 3, "٣٫٠"),
    (["１２", "７"], [12, 7], 30, "３０"),
    (["१२", "७"], [12, 7], 30, "३०"),
    (["1.5", "2.5", "3,5"], [1.5, 2.5, 3.5], 3, "3.0"),
]


@pytest.mark.parametrize(("cells", "values", "fill", "spelled"), NUMBERS)
def test_numbers_are_read_and_fills_spelled_alike(cells, values, fill, spelled):
    table = column(*cells, "")
    assert table.frame["x"][:-1].tolist() == values
    last = filled_bytes(table, table.frame.fillna({"x": fill})).decode().splitlines()[-1]
    assert last.split("\t")[0] == f'"{spelled}"'


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=9),
    st.sampled_from([(".", ""), (".", ","), (",", "."), (",", " "), (".", "'")]),
    st.sampled_from([("", ""), ("$", ""), ("", " €"), ("", "%")]),
)
def test_what_is_spelled_reads_back(cents, marks, unit):
    spelling = Spelling(marks[0], 2, marks[1], positive=unit, negative=("-" + unit[0], unit[1]))
    values = [number / 100 for number in cents]
    table = column(*map(spelling.spell, values), numerical=("x",))
    assert table.frame["x"].dropna().tolist() == values or table.columns[0].missing_codes


def test_other_columns_settle_a_doubtful_mark():
    assert read("a;b\n1.234;0,5\n2.500;1,25\n").frame["a"].tolist() == [1234, 2500]
    assert read("a;b\n1,234;0,5\n2,500;1,25\n").frame["a"].tolist() == [1.234, 2.5]
    assert read('a,b\n"1,234",0.5\n"2,500",1.25\n').frame["a"].tolist() == [1234, 2500]


def test_a_mark_that_nothing_settles_is_told_and_can_be_set():
    assert "'1,234'" in column("1,234", "2,500").notes[0]
    table = column("1,234", "2,500", decimal=",")
    assert (table.frame["x"].tolist(), table.notes) == ([1.234, 2.5], ())


@pytest.mark.parametrize(
    "token",
    ["NA", "n/a", "NaN", "null", "None", "?", "-", ".", "..", "#N/A", "#DIV/0!", "#WERT!", "-999"],
)
def test_tokens_among_numbers_are_gaps_and_the_user_is_told(token):
    table = column(*AGES, token)
    assert (table.columns[0].gaps, table.columns[0].missing_codes) == (1, {token: 1})
    assert token in table.notes[0]


@pytest.mark.parametrize(
    ("others", "token", "is_gap"),
    [
        (["ZA", "BW"], "NA", False),
        (["EMEA", "APAC"], "NA", False),
        (["NY", "TX"], "NA", True),
        (["red", "blue"], "NA", True),
        (["K", "Cl"], "Na", False),
        (["Single", "Double"], "None", False),
        (["+", "++"], "-", False),
        (["yes", "no"], "?", True),
        (["yes", "no"], "#N/A", True),
    ],
)
def test_a_token_among_labels_depends_on_its_company(others, token, is_gap):
    assert column(*others, token).frame["x"].isna().tolist() == [False, False, is_gap]


@pytest.mark.parametrize("code", ["999", "9999", "-1"])
def test_an_ambiguous_code_is_offered(code):
    told = column(*AGES, code).columns[0]
    assert (told.gaps, told.suspects) == (0, {code: 1})
    assert column(*AGES, code, missing=(code,)).columns[0].gaps == 1


def test_a_code_within_the_range_of_its_column_is_a_value():
    told = column("-1500", "-999", "-99", "40", "999", "1200").columns[0]
    assert (told.gaps, told.suspects) == (0, {})


def test_a_guessed_gap_can_be_kept():
    assert column(*AGES, "-999", keep=(("x", "-999"),)).frame["x"].min() == -999
    assert column("red", "NA", keep=(("x", "NA"),)).frame["x"].tolist() == ["red", "NA"]


@pytest.mark.parametrize("remark", ["about 40", "<5", "40 lb", "40k", "4-5"])
def test_a_remark_among_numbers_stays_as_written(remark):
    table = column(*AGES, remark, "")
    assert (table.columns[0].role, table.columns[0].unused) == ("numerical", 1)
    assert table.kept["x"].tolist() == [False] * 12 + [True, False]
    filled = make_imputer("median").fit_transform(table.frame)
    assert filled_bytes(table, filled).decode().endswith(f'"{remark}"\ta\n"40"\tb')


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("x", ["1", "2", "1", "2", "1"], "numerical"),
        ("x", [str(n) for n in range(1, 30)], "numerical"),
        ("year", [str(n) for n in range(1990, 2020)], "numerical"),
        ("acid", AGES, "numerical"),
        ("number", AGES, "numerical"),
        ("day", AGES, "numerical"),
        ("x", [str(10**9 + 7 * n) for n in range(30)], "numerical"),
        ("x", ["007", *AGES, "120"], "numerical"),
        ("x", ["inf", *AGES], "numerical"),
        ("PatientID", AGES, "passed"),
        ("No.", ["1", "2", "3", "5"], "passed"),
        ("x", [f"{n:04}" for n in range(30)], "passed"),
        ("x", [str(4 * 10**15 + n) for n in range(5)], "passed"),
        ("x", [f"P{n}" for n in range(30)], "passed"),
        ("x", [f"label {n % 301}" for n in range(1000)], "passed"),
        ("x", ["3 Jan 2024", "4 Feb 2024", "3 Jan 2024"], "passed"),
        ("x", ["10:30", "11:45", "10:30"], "passed"),
        ("x", ["20240131", "20240201"], "passed"),
        ("date", ["45292", "45293"], "passed"),
        ("x", ["", ""], "passed"),
        ("zip", ["10115", "80331", "10115"], "categorical"),
        ("x", ["02139", "10001", "02139"], "categorical"),
        ("x", ["2019", "2020", "x"] * 5, "categorical"),
        ("x", ["0", "1", "2", "3+"] * 5, "categorical"),
        ("x", ["1st", "2nd", "3rd"], "categorical"),
        ("x", ["18-25", "26-35", "18-25"], "categorical"),
        ("x", ["May", "June", "May"], "categorical"),
        ("x", ["TRUE", "FALSE"], "categorical"),
    ],
)
def test_the_role_told_is_the_role_that_applies(name, cells, role):
    table = column(*cells, name=name)
    assert table.columns[0].role == role
    assert schema_for(table.frame, ignore=table.ignore)[name].role == role


def test_the_user_sets_roles():
    assert column("4", "10", "4", categorical=("x",)).frame["x"].cat.categories.tolist() == [
        "4",
        "10",
    ]
    assert column("007", "008", numerical=("x",)).frame["x"].tolist() == [7, 8]
    assert column("1.50", "2", ignore=("x",)).frame["x"].tolist() == ["1.50", "2"]
    refused = column(*AGES, categorical=("x",))
    assert refused.ignore == ("x",)
    assert "cannot be categorical" in refused.notes[0]


def test_spellings_of_a_label_are_one_label_and_go_back_as_they_were():
    table = column("Café", "Café", "Cafe\u0301", "CAFÉ", " Café ", "tea")
    assert table.frame["x"].value_counts().to_dict() == {"Café": 5, "tea": 1}
    assert "CAFÉ" in filled_bytes(table, table.frame, suffix=".csv").decode()
    assert column("Café", "Café", "CAFÉ", keep=(("x", "CAFÉ"),)).frame["x"].nunique() == 2


def test_labels_that_differ_on_purpose_stay_apart():
    for labels in (["a", "A"], ["AA", "Aa", "aa"], ["m2", "m3"], ["1.1", "1.10", "x"]):
        assert column(*labels * 3).frame["x"].nunique() == len(labels)


def test_infinity_is_kept_and_counted():
    table = column("1", "-Inf", "3")
    pd.testing.assert_series_equal(table.frame["x"], pd.Series([1, -np.inf, 3], name="x"))
    assert (table.columns[0].gaps, table.columns[0].unused) == (0, 1)


@pytest.mark.parametrize(
    ("name", "others", "is_gap"),
    [
        ("x", ["IL", "CA", "GA"], True),
        ("country", ["IL", "CA", "GA"], False),
        ("x", ["NO"], True),
        ("x", ["SI", "NO"], True),
        ("x", ["AM", "PM"], True),
        ("x", ["AG", "GG"], True),
        ("x", ["No"] * 20 + ["Yes"], True),
    ],
)
def test_na_is_a_place_only_among_places(name, others, is_gap):
    assert column(*others, "NA", name=name).frame[name].isna().iloc[-1] == is_gap


def test_the_narrower_setting_wins():
    data = "children,height\n0,0\n2,170\n1,165\n"
    table = read(data, missing=("0",), keep=(("children", "0"),))
    assert table.frame.iloc[0].isna().tolist() == [False, True]
    assert filled_bytes(table, table.frame.fillna(168)).decode().splitlines()[1] == "0,168"


@pytest.mark.parametrize(
    ("cell", "state", "limit"),
    [
        ("<0.5", CellState.BELOW_LIMIT, 0.5),
        ("≤ 5", CellState.BELOW_LIMIT, 5),
        (">1,000", CellState.ABOVE_LIMIT, 1000),
        ("<LOD", CellState.BELOW_LIMIT, np.nan),
        ("Not applicable", CellState.NOT_APPLICABLE, np.nan),
        (": z", CellState.NOT_APPLICABLE, np.nan),
        ("refused", CellState.REMARK, np.nan),
    ],
)
def test_a_cell_that_is_kept_says_why(cell, state, limit):
    (marks,) = column(*AGES, *[cell] * 5).schema.marks
    assert set(marks.states) == {state}
    np.testing.assert_array_equal(marks.limits, [limit] * 5)
    assert column(*AGES, cell, missing=(cell,)).columns[0].gaps == 1


@pytest.mark.parametrize("cell", ["13.1 p", "13.1 bp", "13.1*", "13.1 (e)", "13.1 [a]"])
def test_a_flagged_number_is_a_number(cell):
    assert column(cell, "12.5", cell).frame["x"].tolist() == [13.1, 12.5, 13.1]


def test_a_letter_beside_another_unit_is_no_flag():
    assert column(*(f"{age} h" for age in AGES), "3 d").kept["x"].iloc[-1]


@pytest.mark.parametrize(
    "cells",
    [
        ["5 b", "5 c", "6 b"],
        ["0", "1", "2", ">2"],
        ["<5", ">5"],
        [".py", ".c", ".h"],
        ["1,2,4", "2", "1,3"],
    ],
)
def test_labels_that_look_like_annotated_numbers_stay_labels(cells):
    assert set(column(*cells * 5).frame["x"]) == set(cells)


def test_a_code_that_is_plain_in_one_column_is_a_gap_in_the_others():
    rows = [f"{n},{90 * n}" for n in range(1, 20)]
    assert read("\n".join(["a,b", *rows, *["-200,-200"] * 3])).frame.isna().sum().tolist() == [3, 3]
    assert read("\n".join(["a,b", *rows, *["5,-200"] * 3])).frame["b"].min() == -200


def test_decimal_commas_between_commas_are_numbers_and_the_doubt_is_named():
    table = read('a,b\n1,"1,5"\n2,"2,2"\n3,"3,0"\n')
    assert table.frame["b"].tolist() == [1.5, 2.2, 3]
    assert "list of choices" in table.notes[0]


def test_like_notes_are_joined_and_the_weightiest_comes_first():
    rows = [",".join([age] * 23) for age in AGES]
    header = ",".join(f"c{n}" for n in range(23))
    notes = read("\n".join([header, *rows, "NA," * 22 + "-999"])).notes
    assert len(notes) == 2
    assert "'-999' in 'c22'" in notes[0]
    assert "'NA' in 22 columns" in notes[1]


@given(
    st.lists(st.floats(width=64).map(lambda value: float(f"{value:.15g}"))),
    st.sampled_from(".,"),
    st.integers(0, 4),
)
def test_many_values_are_spelled_as_each_alone(values, decimal, decimals):
    spelling, values = Spelling(decimal, decimals), [*values, 1.5, -20.0, 0.00012, 0.1 + 0.2]
    assert spelling.spell_all(np.array(values)).to_pylist() == list(map(spelling.spell, values))
