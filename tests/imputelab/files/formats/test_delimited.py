from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imputelab.files import ReadSettings, filled_bytes, read_table
from imputelab.files.formats.text import dialect, parsing, patching
from imputelab.files.formats.text.lines import Lines
from imputers import InputError
from tests.imputelab.files.helpers import FILLS, HEADER, ROWS, assert_clean, read, text

SAMPLES = Path(__file__).parents[4] / "sample_data"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ", "])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_separators_and_line_ends(encoding, separator, end):
    table = read(text(separator=separator, end=end).encode(encoding))
    assert_clean(table)
    assert table.guesses.separator == separator[0]
    assert table.guesses.encoding == encoding.removesuffix("-sig")


@pytest.mark.parametrize("label", ["−", "€", "µg/m³", "虎加", "\x1b[31mé\x1b[0m", "👩‍🔬"])
def test_one_odd_character_leaves_utf8_readable(label):
    assert read(f"a,b\n1,x{label}\n2,y\n").frame["b"][0] == f"x{label}"


def test_another_encoding_can_be_named():
    data = "город;рост\nОмск;1,8\n".encode("cp1251")
    assert list(read(data, encoding="cp1251").frame) == ["город", "рост"]
    assert "Windows-1252" in read(data).notes[0]


def test_columns_parted_by_runs_of_spaces():
    rows = [[f'"{town}"' if town else "NA", h or "NA", i or "NA"] for town, h, i in ROWS]
    assert_clean(read("".join(f"  {a:<12} {b:>6}\t{c:>8} \n" for a, b, c in [HEADER, *rows])))


def test_a_short_row_between_spaces_is_ambiguous():
    with pytest.raises(InputError, match="Line 3 has 2 fields"):
        read("a b c\n1 2 3\n4 5\n6 7 8\n9 1 2\n")


@pytest.mark.parametrize(
    ("content", "separator"),
    [
        ("1,5;2,5\n3,5;4,5\n", ";"),
        ("a;b;c\nA;A;61,5\nA;B;68,2\nB;B;64,0\n", ";"),
        ("a,b\n1,x;y\n2,y;z\n", ","),
        ("name;note\nLee, Ann;one, two\nLi, Bo;three, four\n", ";"),
        ("day time,value\n2024-01-01 10:00,5\n2024-01-02 11:00,6\n", ","),
        ("first name\tlast name\nAnn Marie\tvan Lee\nBo Bo\tde Li\n", "\t"),
        ("size (cm, outer);mass\n1;2\n3;4\n", ";"),
    ],
)
def test_marks_inside_values_are_not_the_separator(content, separator):
    assert read(content).guesses.separator == separator


def test_quotes_line_breaks_and_stray_quotes():
    table = read('a,b\n1,"x,\n""y"""\n2,5" pipe\n3,"Big" Joe\n')
    assert table.frame["b"].tolist() == ['x,\n"y"', '5" pipe', "Big Joe"]


@given(st.text(' ",a\n'), st.sampled_from(",\t"))
def test_raw_fields_agree_with_the_csv_reader(record, separator):
    record = record.replace(",", separator).replace("\n", "")
    fields = dialect.raw_fields(record, separator)
    if not record.count('"') % 2 and all(field.count('"') % 2 == 0 for field in fields):
        assert separator.join(fields) == record
        assert len(fields) == max(len(next(dialect.reader([record], separator, strict=False))), 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \n\n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"a,b,c\n", "header but no rows"),
        (b"Title\n\na,b,c\n,,\n", "header but no rows"),
        (bytes(range(256)) * 9, "not text"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not text"),
        (b"<!DOCTYPE html><table></table>", "web page"),
        (b"\x1f\x8b\x08\0", "cut short"),
        (b'a,b\n1,2\n3,"x\n5,6\n', "line 3 never closes"),
        (b'a,b\n1,"x\n3,"y"\n5,6\n', "line 2 never closes"),
        (b'a,b\n1,"x\n' + b"5,6\n" * 50_000, "line 2 never closes"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unreadable_file_gets_one_line_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"encoding": "klingon"}, "klingon"),
        ({"encoding": "hex"}, "hex"),
        ({"encoding": "ascii"}, "ascii"),
        ({"sheet": "Two"}, "Two"),
        ({"separator": "::"}, "::"),
        ({"decimal": ";"}, ";"),
        ({"ignore": ("age",)}, "age"),
        ({"keep": (("age", "NA"),)}, "age"),
        ({"numerical": ("town",)}, "town"),
    ],
)
def test_a_wrong_setting_is_named(settings, named):
    with pytest.raises(InputError, match=named):
        read(text(), **settings)


def test_a_path_that_cannot_be_read(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Cannot read"):
            read_table(path)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.csv")), ids=lambda path: path.stem)
def test_the_samples_read_as_pandas_reads_them(path):
    expected = pd.read_csv(path)
    table = read_table(path)
    assert set(table.ignore) <= {"date"}
    pd.testing.assert_frame_equal(table.frame.astype(expected.dtypes), expected)
    assert [c.role == "numerical" for c in table.columns] == [t != "str" for t in expected.dtypes]


def test_the_zeros_in_pima_are_offered_and_not_assumed():
    table = read_table(SAMPLES / "pima.csv")
    offered = [c.name for c in table.columns if {"0", "0.0"} & set(c.suspects)]
    assert offered == ["glucose", "blood_pressure", "skin_thickness", "insulin", "bmi"]
    assert table.frame.notna().all(axis=None)
    table = read_table(SAMPLES / "pima.csv", ReadSettings(column_missing=(("bmi", "0"),)))
    assert table.frame.isna().sum().to_dict() == dict.fromkeys(table.frame, 0) | {"bmi": 11}


def test_a_cell_of_several_lines_is_no_stray_quote():
    table = read('id,address,n\n1,"12 High St,\nLondon, UK",4\n2,Bonn,5\n3,Gent,6\n')
    assert table.frame["n"].tolist() == [4, 5, 6]
    swallowed = 'id,item,n\n1,"Pipe,4\n2,Rod 12",7\n3,Nut,5\n'
    with pytest.raises(InputError, match="line 2 makes one cell of the records down to line 3"):
        read(swallowed)
    assert len(read(swallowed, records="2-").frame) == 2


@given(st.text('ab ,"\n\r', min_size=1, max_size=14))
def test_arrow_reads_a_regular_block_as_the_csv_reader_does(content):
    lines = Lines(content.encode(), "utf-8")
    if columns := parsing.regular_columns(lines, 0, len(lines), ","):
        rows, starts, _ = parsing.parsed_rows(lines, 0, len(lines), ",")
        assert starts == list(range(len(lines)))
        found = zip(*(column.to_pylist() for column in columns), strict=True)
        for row, expected in zip(found, rows, strict=True):
            assert [c.strip() for c in row] == [c.strip() for c in expected or [""] * len(row)]


def test_regular_and_irregular_blocks_make_one_table(monkeypatch):
    rows = [[town.replace("ão P", "ão\nP"), *rest] for town, *rest in ROWS] * 5
    content = text([[f'"{town}"', *rest] for town, *rest in rows], above="Survey\n\n")
    content = content.replace("1.91,", "1.91")
    whole = read(content)
    expected = filled_bytes(whole, whole.frame.fillna(FILLS), mark=True)
    monkeypatch.setattr(parsing, "_BLOCK_LINES", 2)
    monkeypatch.setattr(patching, "_BLOCK_CELLS", 20)
    table = read(content)
    pd.testing.assert_frame_equal(table.frame, whole.frame)
    assert filled_bytes(table, table.frame.fillna(FILLS), mark=True) == expected
