"""For each format: all but the filled cells comes back equal, as another library reads it."""

import csv
import datetime as dt
import io
from decimal import Decimal

import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.io import arff

from imputelab.files import filled_bytes
from tests.imputelab.files.formats.statistical.surveys import saved
from tests.imputelab.files.formats.workbook.books import opened
from tests.imputelab.files.helpers import read

WORDS = st.text("abé漢 ,;'\"<&%{=\\", min_size=1, max_size=9).map(lambda text: f"w{text}x")
VALUES = {
    "amount": st.floats(-1e12, 1e12, allow_subnormal=False).map(lambda x: float(f"{x:.15g}") + 0.0),
    "count": st.integers(0, 90),
    "label": st.sampled_from(["red", "green", "it's, so"]),
    "words": WORDS,
    "day": st.dates(dt.date(1900, 3, 1), dt.date(9999, 12, 31)),
}


@st.composite
def tables(draw, kinds=tuple(VALUES)):
    """Columns by name, each with a value in its first row. No row is empty, so all are records."""
    n_rows = draw(st.integers(3, 9))
    columns = {"anchor": [1.25 * row for row in range(n_rows)]}
    for place, kind in enumerate(draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=5))):
        rest = st.lists(st.none() | VALUES[kind], min_size=n_rows - 1, max_size=n_rows - 1)
        columns[f"{kind}_{'abcde'[place]}"] = [draw(VALUES[kind]), *draw(rest)]
    return columns


def through(write):
    write(output := io.BytesIO())
    return output.getvalue()


def rows_of(columns):
    return [list(columns), *zip(*columns.values(), strict=True)]


def csv_of(columns):
    csv.writer(output := io.StringIO()).writerows(rows_of(columns))
    return output.getvalue().encode()


def from_csv(data):
    return [
        list(column)
        for column in zip(*list(csv.reader(io.StringIO(data.decode())))[1:], strict=True)
    ]


def xlsx_of(columns):
    def write(output):
        with xlsxwriter.Workbook(output, {"default_date_format": "d mmm yy"}) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows_of(columns)):
                sheet.write_row(at, 0, row)
                sheet.write_formula(
                    at, len(row), f"=1/A{at + 1}", None, "#DIV/0!" if at else "ratio"
                )

    return through(write)


def from_xlsx(data):
    columns = opened(data).active.iter_cols(min_row=2)
    return [
        [cell.value and (cell.value, cell.number_format) for cell in cells] for cells in columns
    ]


def parquet_of(columns):
    odd = {
        "exact": pl.Series([Decimal("0.123456789012345678")] * len(columns["anchor"])),
        "long": pl.Series([2**63 - 1 - row for row in range(len(columns["anchor"]))]),
        "nested": pl.Series([[{"a": value}] for value in columns["anchor"]]),
    }
    return through(pl.DataFrame(columns | odd).write_parquet)


def from_parquet(data):
    return [[(value, c.dtype) for value in c.to_list()] for c in pl.read_parquet(io.BytesIO(data))]


def coded(columns):
    labels = {
        n: dict(enumerate(sorted(set(filter(None, c))), 5))
        for n, c in columns.items()
        if "label" in n
    }
    frame = pd.DataFrame(columns)
    for name, own in labels.items():
        frame[name] = frame[name].map({label: code for code, label in own.items()})
    return frame, labels


def sav_of(columns):
    frame, labels = coded(columns)
    return saved(pyreadstat.write_sav, frame, variable_value_labels=labels)


def from_sav(data):
    frame, about = pyreadstat.read_sav(io.BytesIO(data), apply_value_formats=True)
    return [[(str(v), about.original_variable_types[n]) for v in c] for n, c in frame.items()]


def dta_of(columns):
    frame, labels = coded(columns)
    return saved(pyreadstat.write_dta, frame, variable_value_labels=labels)


def from_dta(data):
    frame = pd.read_stata(io.BytesIO(data), convert_dates=False)
    return [list(map(str, column)) for _, column in frame.items()]


def arff_of(columns):
    kinds = {name: '{red,green,"it\'s, so"}' if "label" in name else "numeric" for name in columns}
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    frame = pd.DataFrame(columns).replace("it's, so", "green")
    return (
        f"@relation t\n{head}@data\n{frame.to_csv(index=False, header=False, na_rep='?')}".encode()
    )


def from_arff(data):
    records = arff.loadarff(io.StringIO(data.decode()))[0]
    return [list(map(str, records[name])) for name in records.dtype.names]


FORMATS = {
    "csv": (csv_of, from_csv, tables()),
    "xlsx": (xlsx_of, from_xlsx, tables()),
    "parquet": (parquet_of, from_parquet, tables()),
    "sav": (sav_of, from_sav, tables()),
    "dta": (dta_of, from_dta, tables()),
    "arff": (arff_of, from_arff, tables(["amount", "count", "label"])),
}


@pytest.mark.parametrize("name", FORMATS)
@settings(phases=[Phase.generate], max_examples=20)
@given(data=st.data(), mark=st.booleans())
def test_all_but_the_filled_cells_comes_back_equal(name, data, mark):
    save, load, strategy = FORMATS[name]
    file = save(data.draw(strategy))
    stated = {"header_row": 1, "records": "2-"} if name in ("csv", "xlsx") else {}
    table = read(file, **stated, **({"separator": ","} if name == "csv" else {}))
    gaps = table.schema.cells(table.frame).gaps
    filled = table.frame.mask(gaps, table.frame.ffill().bfill())
    before, after = load(file), load(filled_bytes(table, filled, mark=mark))
    assert len(after) == len(before) + mark * gaps.any(axis=0).sum()
    for place, (old, new) in enumerate(zip(before, after, strict=False)):
        for row, is_gap in enumerate(gaps[:, place]):
            if not is_gap:
                assert new[row] == old[row]
            elif name != "csv" or "amount" not in table.frame.columns[place]:
                assert new[row] == new[row - 1]  # the value above it, stored as that is
            else:
                assert float(new[row]) == float(new[row - 1])
