import pytest

from imputers import InputError
from tests.imputelab.files.helpers import CLEAN, HEADER, ROWS, assert_clean, read, text

AROUND = {
    "title": text(above="Survey of March\n\n"),
    "title with commas": text(above="Survey of March, second wave\n"),
    "title with as many fields": text(above="Heights, incomes, and towns\n\n"),
    "padded title": text(above="Survey,,\n,,\n"),
    "export details": text(above="Exported,2024-03-01\nRows,8\nBy,Office\n\n"),
    "padded details": text(above="Rows,8,\nVersion,2,\n,,\n"),
    "details with no empty line": text(above="Rows,8\nExported,2024-03-01\n"),
    "long preamble": text(above="".join(f"# remark {n}\n" for n in range(60))),
    "comments": text(above="# made by a logger, version 2, in March\n# rate: 5\n"),
    "declared separator": text(separator="~", above="sep=~\n"),
    "group names": text(above="Place,Measures,\n"),
    "repeated group names": text(above="Place,Measures,Measures\n"),
    "units": text([["", "m", "EUR"], *ROWS]),
    "units in brackets": text([["[-]", "[metres]", "[a year]"], *ROWS]),
    "one unit": text([["", "cm", ""], *ROWS]),
    "questions": text([["Where do you live?", "How tall?", "What do you earn?"], *ROWS]),
    "rule": text([["----", "----", "----"], *ROWS]),
    "empty rows": text([*ROWS[:3], [""], ["", "", ""], *ROWS[3:]], below="\n,,\n \n"),
    "spaced out": text(end="\n\n"),
    "doubled returns": text(end="\r\r\n"),
    "total": text(below="Total,12.07,1404100\n"),
    "total of one column": text(below="TOTAL:,,1404100\n"),
    "stale total": text(below="Total,13,2000000\n"),
    "total in Japanese": text(below="合計,12.07,1404100\n"),
    "total in an unknown word": text(below="Yekun,12.07,1404100\n"),
    "unlabelled total": text(below=",12.07,1404100\n"),
    "statistics": text(below="\nMean,1.72,200585.71\nSD,0.13,469172\nMax,1.91,1264000\n"),
    "statistics, mean last": text(below="Min,1.55,-1200\nMax,1.91,1264000\nMean,1.72,200586\n"),
    "total on top": text([["Total", "12.07", "1404100"], *ROWS]),
    "subtotals": text(
        [*ROWS[:3], ["North total", "", "80900"], *ROWS[3:], ["South total", "", "1323200"]],
        below="Grand total,,1404100\n",
    ),
    "source": text(below="Source: the town hall\n"),
    "footnotes": text(
        below="\n* estimated\nFigures are provisional, unaudited, rounded, and old\n"
    ),
    "total and footnote": text(below="Total,12.07,1404100\n\nNote: rounded,,\n"),
    "sentence": text(below="Collected by the statistics office in March,,\n"),
    "row count": text(below="(8 rows)\n"),
    "details below": text(below="\nExported,2024-03-01\nRows,8\n"),
    "comment among rows": text([*ROWS[:4], ["# second day"], *ROWS[4:]]),
    "repeated header": text([*ROWS[:4], HEADER, *ROWS[4:]]),
    "second table": text(below="\nregion,people,area\nNorth,5,7\nSouth,6,8\n"),
    "offset": text([["", *row] for row in ROWS], header=["", *HEADER], above=",,,\n"),
    "trailing separators": text(end=",\n"),
    "trailing separators below the header": text([[*row, ""] for row in ROWS]),
    "short rows": text().replace("1.91,", "1.91"),
    "Markdown": text([["---"] * 3, *ROWS], separator=" | ", end=" |\n|", above="|"),
}


@pytest.mark.parametrize("content", AROUND.values(), ids=AROUND)
def test_what_surrounds_the_records_is_set_aside(content):
    assert_clean(read(content))


@pytest.mark.parametrize(
    "last",
    [
        ["Total", "1.75", "30000"],  # the oil company
        ["Max", "1.75", "30000"],
        ["Total Eclipse", "", ""],
        ["Bonn", "", ""],
        ["Rio de Janeiro", "", ""],
        ["Köln", "", ""],
        ["", "", "500"],
        ["Bonn", "tall", ""],
        ["NA", "NA", "NA"],
    ],
)
def test_an_odd_last_record_is_still_a_record(last):
    assert len(read(text([*ROWS, last])).frame) == len(ROWS) + 1


@pytest.mark.parametrize(
    "first",
    [["Köln", "", ""], ["Bonn", "", "about 40000"], ["Bonn", "n/a", "?"], ["", "", "7"]],
)
def test_an_odd_first_record_is_neither_header_nor_units(first):
    table = read(text([first, *ROWS]))
    assert list(table.frame) == HEADER
    assert len(table.frame) == len(ROWS) + 1


def test_a_remark_in_the_first_column_of_a_lone_cell_is_no_record():
    table = read("x,y\n1,2\n3,4\nsecond day,\n5,6\n7,8\n")
    assert table.frame["x"].tolist() == [1, 3, 5, 7]
    assert "line 4" in table.notes[0]


def test_average_as_a_label_is_a_value_even_where_it_is_the_mean():
    assert len(read("rating,n\nGood,4\nPoor,2\nAverage,3\nGood,3\nAverage,3\n").frame) == 5


def test_total_as_a_label_that_recurs_is_a_value():
    rows = [
        [kind, str(n)] for n, kind in enumerate(["Partial", "Total", "None"] * 4 + ["Total"], 3)
    ]
    assert len(read(text(rows, header=["eclipse", "minutes"])).frame) == 13


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("country,2019,2020\nPeru,4.5,7\nChad,3.5,9\nLaos,2,1\n", ["country", "2019", "2020"]),
        ("country,2019\nPeru,4.5\nChad,3.5\nLaos,2\n", ["country", "2019"]),
        ("0,1,2\n4.5,7.1,1\n3.5,9.2,2\n2,1,3\n", ["0", "1", "2"]),
        (",0,1\n0,7.5,1.5\n1,9.5,2.5\n2,1.5,3.5\n", ["column 1", "0", "1"]),
        ("400,410,420,430\n.5,.7,.2,.4\n.3,.1,.6,.2\n", ["400", "410", "420", "430"]),
        ("1940,1945,1950,1955\n22,44,59,73\n10,15,29,36\n", ["1940", "1945", "1950", "1955"]),
        ("id,5,10\n1,0.7,0.2\n2,0.1,0.6\n", ["id", "5", "10"]),
        ("site,2024-01-01,2024-02-01\nA,1,2\nB,3,4\n", ["site", "2024-01-01", "2024-02-01"]),
        ("a,,a,a (2),\n1,2,3,4,5\n", ["a", "column 2", "a (3)", "a (2)", "column 5"]),
        ("colour,size\nred,big\nred,small\nblue,big\n", ["colour", "size"]),
        ("Survey\n\ncolour,size\nred,big\nred,small\nblue,big\n", ["colour", "size"]),
        ("a,b\nb,a\na,b2\nb,a\nc,b2\nc,a\n", ["a", "b"]),
        ("y,week\ny,0\nn,2\ny,4\n", ["y", "week"]),
        ("m,s,g\n1,2,3\n4,5,6\n", ["m", "s", "g"]),
        ("m,s,g\ncm,ms,kg\n1,2,3\n4,5,6\n", ["m", "s", "g"]),
        ("na,k,none\n1,2,3\n4,5,6\n", ["na", "k", "none"]),
        ("a,b,,\n1,2,9,4\n5,3,7,8\n", ["a", "b", "column 3", "column 4"]),
        ('"body\nmass",age\n1,2\n', ["body mass", "age"]),
        ("weight\n1,5\n2,25\n", ["weight"]),
        ("town\nNew York\nSan José\nBonn\n", ["town"]),
        ("full name\nAnn Lee\nBo Li\nCy Ng\nDi Wu\nEd Ma\nFa Xi\n", ["full name"]),
        ("a,b,c,d,e\n1,,,,\n2,,,,\n3,,,,\n", ["a", "b", "c", "d", "e"]),
        ("a,b,c\n,,1\n,2,\n3,,\n", ["a", "b", "c"]),
    ],
)
def test_headers_of_every_kind_are_found(content, names):
    assert list(read(content).frame) == names


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        ROWS[1:],
        [["Bonn", "1.7", "5"], *ROWS],
        [["?", "?", "5"], *ROWS],
        [["", "", "5"], *ROWS],
        [["1", "2"], ["2", "1"], ["1", "3"], ["2", "2"]],
        [["1", "2", "3"], ["4", "5", "6"], ["7", "8", "9"]],
        [["5.1", "3.5", "1.4", "0.2"], ["6.3", "3.3", "6.0", "2.5"], ["5.8", "2.7", "5.1", "1.9"]],
        [["1999", "4.5"], ["2000", "3.5"], ["2001", "2.5"]],
        [["p", "x", "s"], ["e", "x", "y"], ["e", "b", "s"], ["p", "x", "y"], ["p", "b", "s"]],
        [["2024-01-01", "up"], ["2024-01-02", "down"], ["2024-01-03", "up"]],
    ],
)
def test_no_record_is_taken_for_a_header(rows):
    table = read(text(rows, header=None))
    assert (table.guesses.header_row, len(table.frame)) == (0, len(rows))


@pytest.mark.parametrize("header", [["", *HEADER], ["Unnamed: 0", *HEADER], HEADER])
def test_the_index_columns_of_pandas_and_r_pass_through(header):
    table = read(text([[str(n), *row] for n, row in enumerate(ROWS)], header=header))
    assert table.columns[0].role == "passed"
    assert table.frame.iloc[:, 1:].equals(CLEAN)


def test_the_header_row_can_be_named():
    assert list(read("a,b\nc,d\n1,2\n", header_row=2).frame) == ["c", "d"]
    assert len(read("a,b\nc,d\n1,2\n", header_row=0).frame) == 3
    with pytest.raises(InputError, match="Line 9"):
        read("a,b\n1,2\n", header_row=9)


def test_a_row_with_a_field_too_many_is_refused_by_line():
    with pytest.raises(InputError, match="Line 4 has 4 fields where 3"):
        read(text().replace("1.62", "1,62"))


@pytest.mark.parametrize(
    "names",
    [range(2000, 2004), range(2020, 2016, -1), [1990, 2000, 2015, 2020], range(202001, 202005)],
)
def test_periods_are_names_above_values_of_any_size(names):
    rows = [[f"Town {n}", *(str(9**n + step) for step in range(4))] for n in range(8)]
    assert read(text(rows, header=["town", *map(str, names)])).guesses.header_row == 1


def test_records_of_years_are_no_header():
    rows = [[str(1900 + n), str(1910 + n), str(1970 + 2 * n)] for n in range(8)]
    assert read(text(rows, header=None)).guesses.header_row == 0


@pytest.mark.parametrize(
    ("upper", "lower", "names"),
    [
        (",2023,,2024", "town,men,women,men", ["town", "2023: men", "2023: women", "2024: men"]),
        ("town,mass,mass,size", ",kg,lb,cm", ["town", "mass: kg", "mass: lb", "size: cm"]),
        ("Exported,today", "town,a,a,b", ["town", "a", "a (2)", "b"]),
    ],
)
def test_two_rows_name_the_columns_where_one_cannot(upper, lower, names):
    table = read(f"{upper}\n{lower}\n" + "Bonn,1,2.5,3\nGent,4,5,6.5\n" * 3)
    assert (list(table.frame), len(table.frame)) == (names, 6)


def test_questions_under_the_names_describe_the_columns():
    assert read(AROUND["questions"]).schema["height"].description == "How tall?"


@pytest.mark.parametrize(
    "odd", [["Bonn", "refused", "refused"], ["Bonn", "tall", "declined"], ["Bonn", "x", "x"]]
)
@pytest.mark.parametrize("before", [[], [*ROWS, [""]]])
def test_a_record_of_remarks_neither_heads_nor_ends_the_table(odd, before):
    assert read(text([*before, odd, *ROWS])).frame["town"].tolist().count("Bonn") == 1


@pytest.mark.parametrize(
    ("around", "records", "n_records"),
    [("units", "2-", 9), ("total", "2-", 9), ("second table", "2-9,12-", 10), ("title", "5-7", 3)],
)
def test_the_records_lines_overrule_any_guess(around, records, n_records):
    table = read(AROUND[around], records=records)
    assert (list(table.frame), len(table.frame)) == (HEADER, n_records)


@pytest.mark.parametrize(
    "settings",
    [{"records": "x"}, {"records": "9-3"}, {"records": "99-"}, {"records": "1-", "header_row": 1}],
)
def test_impossible_lines_are_refused(settings):
    with pytest.raises(InputError, match="records"):
        read(text(), **settings)


def test_years_are_names_above_values_that_could_be_years():
    rows = [[f"Town {n}", str(1900 + n), str(1910 + n), str(1950 + n)] for n in range(8)]
    assert read(text(rows, header=["town", "2018", "2019", "2020"])).guesses.header_row == 1


def test_a_survey_s_options_name_its_boxes_though_they_are_labels_too():
    heading = "Respondent ID,You use,,Anything else?,Age\n,Bus,Tram,Open-Ended Response,Response\n"
    rows = [
        f"{9000 + n},{'Bus' * (n % 2)},{'Tram' * (n < 5)},{'no' * (n % 3)},{20 + n}"
        for n in range(12)
    ]
    table = read(heading + "\n".join(rows))
    assert len(table.frame) == 12
    assert {c.name: c.reason for c in table.schema.columns[1:]} == {
        "You use: Bus": "unticked boxes",
        "You use: Tram": "unticked boxes",
        "Anything else?: Open-Ended Response": "remarks",
        "Age": "",
    }
