import csv
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imputelab.files import filled_bytes, frame_bytes, read_table
from imputers import InputError, progress
from tests.imputelab.files.helpers import CLEAN, FILLS, ROWS, read, text

FORMS = {
    "European": (
        "Messungen März\r\n\r\nStadt;Größe\r\nKöln;189,4\r\nBonn;<|170,0>\r\n<|Köln>;54,0\r\n;\r\n",
        "cp1252",
    ),
    "quoted": ('\ufeff"a","b"\n"Köln","1.50"\n<""|"Köln">,"2.00"\n"x",<""|"170.00">', "utf-8"),
    "R": ('"","a","b"\n"1","Köln",1.5\n"2",<NA|"Köln">,<NA|170.0>\n"3","x",2.5\n', "utf-8"),
    "padded": ("a, b\r Köln , 007\rx, 12\rx, 140\rx, 9\rx, 15\rx,< ?| 170>\r", "utf-8"),
    "big-endian": ("\ufeffa\tb\nKöln\t1\r\n<|Köln>\t2\nx\t<|170>\n", "utf-16-be"),
    "aligned": ("a        b\nKöln   1.5\nx    <    ?|170.0>\nx      2.5  \n", "utf-8"),
    "short row": ("a,b\nKöln,1\nx<|,170>\nx,3\n", "utf-8"),
    "line breaks": ('a,b\n"one\r\ntwo",<|170>\nKöln,2\n"x,\n",<n/a|170>\n', "utf-8"),
    "units and total": ("a,b\n,kg\nKöln,1\nx,<|170>\nx,2\nTotal,3\n\nSource: us\n", "utf-8"),
    "repeated names": ("a,a,\nKöln,1,2\nx,<|170>,3\n", "utf-8"),
}


def sides(template):
    """<gap|fill> stands for what a cell holds before and after."""
    return [re.sub(r"<(.*?)\|(.*?)>", rf"\{side}", template) for side in (1, 2)]


@pytest.mark.parametrize(("template", "encoding"), FORMS.values(), ids=FORMS)
def test_only_the_gaps_change(template, encoding):
    before, after = (side.encode(encoding) for side in sides(template))
    table = read(before)
    fills = {c.name: 170 if c.role == "numerical" else "Köln" for c in table.columns if c.gaps}
    assert filled_bytes(table, table.frame) == before
    assert filled_bytes(table, table.frame.fillna(fills)) == after


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "p,q", 'say "x"', "one\ntwo", "é;"]), st.booleans()),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_the_result_is_what_the_csv_module_writes_for_the_filled_rows(cells, separator, quoting):
    def written(gap_label, gap_number):
        rows = [[n, a or gap_label, "2.50" if b else gap_number] for n, (a, b) in enumerate(cells)]
        output = io.StringIO()
        writer = csv.writer(output, delimiter=separator, quoting=quoting)
        writer.writerows([["id", "a", "b"], *[[99, "p,q", "1.25"], [98, "z", "1.75"]] * 9, *rows])
        return output.getvalue().encode()

    table = read(written("", ""))
    assert filled_bytes(table, table.frame.fillna({"a": "p,q", "b": 2})) == written("p,q", "2.00")


def test_observed_cells_change_only_if_named():
    table = read("a,b\n1.0,x\n2.0,y\n")
    other = table.frame.assign(a=7.0)
    hidden = pd.DataFrame({"a": [False, True], "b": False})
    assert filled_bytes(table, other) == b"a,b\n1.0,x\n2.0,y\n"
    assert filled_bytes(table, other, cells=hidden) == b"a,b\n1.0,x\n7.0,y\n"


def test_marks_and_further_columns():
    table = read("Title\n\n=a;b\n1,5;x\n;y\n2,5\n")
    extra = pd.DataFrame({"b": [np.nan, 1.25, np.nan], "why": ["", "=1", ""]})
    assert filled_bytes(table, table.frame.fillna({"=a": 2}), mark=True, extra=extra) == (
        b"Title\n\n=a;b;'=a_filled;b_;why\n1,5;x;0;;\n2,0;y;1;1,25;'=1\n2,5;;0;;\n"
    )


@pytest.mark.parametrize(
    "content",
    [
        '"a" "b"\n"r1" 1 2\n"r2" NA 3\n',
        ",a,b\n0,1,2\n1,,3\n",
        "a,b\n1,2,\n,3,\n",
        "a,b,\n1,2\n,3\n",
    ],
)
def test_marks_stand_under_their_names(content):
    table = read(content)
    again = read(filled_bytes(table, table.frame.fillna({"a": 5}), mark=True))
    assert again.frame[["a", "b", "a_filled"]].to_numpy().tolist() == [[1, 2, 0], [5, 3, 1]]


@pytest.mark.parametrize(
    ("suffix", "reader"),
    [
        (".xlsx", lambda file: pd.read_excel(file, engine="openpyxl")),
        (".parquet", pd.read_parquet),
        (".tsv", lambda file: pd.read_csv(file, sep="\t")),
    ],
)
def test_another_suffix_converts(suffix, reader):
    table = read(text(separator=";", above="Title\n\n").replace(".", ","))
    result = reader(io.BytesIO(filled_bytes(table, table.frame.fillna(FILLS), suffix=suffix)))
    assert result.to_dict("list") == CLEAN.fillna(FILLS).to_dict("list")


def test_conversion_keeps_codes_and_remarks_and_highlights_fills():
    rows = [
        [f"00{n}", town, "=tall" if n == 2 else height] for n, (town, height, _) in enumerate(ROWS)
    ]
    table = read(text(rows, header=["id", "town", "height"]))
    filled = table.frame.fillna({"height": 1.8})
    sheet = openpyxl.load_workbook(io.BytesIO(filled_bytes(table, filled, suffix=".xlsx"))).active
    assert [sheet[cell].value for cell in ("A2", "C2", "C3", "C4")] == ["000", 1.85, 1.8, "=tall"]
    assert sheet["C4"].data_type == "s"
    assert [cell.coordinate for cell in sheet["C"] if cell.fill.patternType] == ["C3"]
    stored = pd.read_parquet(io.BytesIO(filled_bytes(table, filled, suffix=".parquet")))
    assert stored["height"].tolist()[:3] == ["1.85", "1.8", "=tall"]


def test_numbers_in_other_roles_convert_as_numbers():
    table = read("id;size;y\n1;4;1,50\n2;6;2,25\n", categorical=("size",), ignore=("y",))
    stored = pd.read_parquet(io.BytesIO(filled_bytes(table, table.frame, suffix=".parquet")))
    assert stored.to_dict("list") == {"id": [1, 2], "size": [4, 6], "y": [1.5, 2.25]}


def test_exports_neutralise_formulas_and_leave_numbers():
    frame = pd.DataFrame({"=n": [-1.5, 2], "t": ["@x", "-3"], "c": pd.Categorical(["+ve", "\t=1"])})
    assert frame_bytes(frame, ".csv") == b"'=n,t,c\r\n-1.5,'@x,'+ve\r\n2.0,-3,'\t=1\r\n"


@pytest.mark.parametrize("label", ["=1+1", "{=A1}", "<r>a</r>", "http://a.example", "007"])
def test_text_is_a_text_cell_in_a_workbook(label):
    data = frame_bytes(pd.DataFrame({label: [label]}), ".xlsx")
    cells = openpyxl.load_workbook(io.BytesIO(data)).active["A"]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(label, "s", None)] * 2


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_exports_take_any_frame(suffix):
    frame = pd.DataFrame(
        {
            ("n", "low"): [np.inf, 1.0],
            ("when", ""): pd.to_datetime(["2024-01-31", None]),
            ("mixed", ""): [1, "a"],
            ("tied", ""): [("a", "b"), ()],
            ("count", ""): pd.array([None, 2], "Int64"),
        },
        index=pd.Index(["é", "b"], name="method"),
    )
    table = read_table(frame_bytes(frame, suffix))
    assert list(table.frame) == ["method", "n low", "when", "mixed", "tied", "count"]
    assert table.frame.notna().sum().tolist() == [2, 2, 1, 2, 2, 1]
    assert frame_bytes(frame.iloc[:0], suffix)


def test_wrong_requests_are_refused():
    table = read(text())
    with pytest.raises(InputError, match="docx"):
        filled_bytes(table, table.frame, suffix=".docx")
    with pytest.raises(InputError, match="rows and columns"):
        filled_bytes(table, table.frame[1:])


def test_reading_and_writing_report_progress():
    shares = []
    with progress.watching(lambda done, stage: shares.append(done)):
        table = read(text(ROWS * 1000))
        assert shares == sorted(shares)
        assert len(set(shares)) > 5
        shares.clear()
        filled_bytes(table, table.frame.fillna(FILLS))
    assert shares


def test_the_schema_says_which_cells_a_fill_may_replace():
    rows = [f"{n},{n / 10}" for n in range(6, 20)]
    content = "\n".join(["a,lead", *rows, "1,<0.5", "2,about 3", "3,"])
    table = read(content)
    filled = table.frame.fillna(0.3)

    def last(table, **options):
        return [
            line[2:] for line in filled_bytes(table, filled, **options).decode().split("\n")[-3:]
        ]

    assert last(table) == last(read(content, leave=("lead",))) == ["<0.5", "about 3", "0.3"]
    assert last(read(content, fill=("lead",))) == ["0.3", "about 3", "0.3"]
    assert last(table, cells=table.frame.isna()) == ["0.3"] * 3
