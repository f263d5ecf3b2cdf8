import datetime as dt
import io
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from imputelab.files import check_destination, filled_bytes
from imputers import InputError, make_imputer
from tests.imputelab.files.helpers import CLEAN, assert_clean, read
from tests.tables import ROOT


def stored(table):
    output = io.BytesIO()
    pq.write_table(table, output)
    return output.getvalue()


def test_a_frame_comes_back():
    assert_clean(read(CLEAN.to_parquet()))


def test_fills_keep_every_type():
    def typed(gap):
        def three(value, kind):
            return pa.array([value, value, gap and value], kind)

        return pa.table(
            {
                "small": three(7, pa.int8()),
                "single": three(0.1, pa.float32()),
                "money": three(Decimal("1.10"), pa.decimal128(6, 2)),
                "truth": three(True, pa.bool_()),
                "text": three("a", pa.string()),
                "digits": three("1.50", pa.string()),
                "day": pa.array([dt.date(2024, 1, 1), None, None]),
                "span": pa.array([dt.timedelta(1), None, None]),
                "zoned": pa.array([0, 1, None], pa.timestamp("ms", "Europe/Paris")),
                "list": pa.array([[1], [1], None]),
                "blob": pa.array([b"\xff", None, None]),
                "nothing": pa.nulls(3),
                "key": pa.array([2**62 + 1, 2**62 + 3, None]),
            }
        )

    table = read(stored(typed(None)))
    assert table.ignore == ("day", "span", "zoned", "list", "blob", "nothing", "key")
    filled = make_imputer("median", ignore=table.ignore).fit_transform(table.frame)
    result = pq.read_table(io.BytesIO(filled_bytes(table, filled)))
    assert result.equals(pq.read_table(io.BytesIO(stored(typed(True)))))
    for suffix in (".csv", ".xlsx"):
        assert read(filled_bytes(table, filled, suffix=suffix)).frame["key"][1] == str(2**62 + 3)


def test_the_index_and_categories_of_pandas_survive():
    size = pd.Categorical(["low", None, "low"], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"size": size, "n": pd.array([1, None, 1], "Int64")}, index=[7, 3, 5])
    table = read(frame.to_parquet())
    filled = make_imputer("mean", ignore=table.ignore).fit_transform(table.frame)
    result = pd.read_parquet(io.BytesIO(filled_bytes(table, filled, mark=True)))
    pd.testing.assert_frame_equal(result[["size", "n"]], frame.fillna({"size": "low", "n": 1}))
    assert result["n_filled"].tolist() == [0, 1, 0]


def refilled(data, fills, **options):
    table = read(data)
    return filled_bytes(table, table.frame.fillna(fills), **options)


def test_old_timestamps_come_back_whatever_their_year():
    data = (ROOT / "tests/inputs/int96.parquet").read_bytes()
    result = refilled(data, {"x": 0.5, "y": 0.5})
    before, after = (
        pq.ParquetFile(io.BytesIO(file), coerce_int96_timestamp_unit="us")
        for file in (data, result)
    )
    assert after.read()["valid_to"].equals(before.read()["valid_to"])
    assert after.read()["valid_to"][0].as_py().date() == dt.date(9999, 12, 31)
    assert after.schema.column(2).physical_type == "INT96"
    assert b"9999-12-31" in refilled(data, {"x": 0.5}, suffix=".csv")


def test_old_timestamps_keep_their_nanoseconds():
    output, times = io.BytesIO(), pa.array([1, 2, 10**18 + 7], pa.timestamp("ns"))
    table = pa.table({"x": [1.0, None, 2.0], "at": times, "all": [[t] for t in times]})
    pq.write_table(table, output, use_deprecated_int96_timestamps=True, store_schema=False)
    result = pq.read_table(io.BytesIO(refilled(output.getvalue(), {"x": 1})))
    assert result["at"].equals(table["at"])
    assert result["all"].combine_chunks().flatten().equals(times)


def test_views_decimals_and_infinite_dates():
    def typed(label, amount):
        return pa.table(
            {
                "label": pa.array(["a", "b", label], pa.string_view()),
                "amount": pa.array([Decimal("1.5"), 2, amount], pa.decimal128(38, 18)),
                "until": pa.array([2**31 - 1, 0, 1 - 2**31], pa.date32()),
                "ends": pa.array([2**63 - 1, 0, None], pa.timestamp("us", "UTC")),
                "dates": pa.array([[2**31 - 1], [], None], pa.list_(pa.date32())),
            }
        )

    data, fills = stored(typed(None, None)), {"label": "a", "amount": 3.71}
    expected = pq.read_table(io.BytesIO(stored(typed("a", Decimal("3.71")))))
    assert pq.read_table(io.BytesIO(refilled(data, fills))).equals(expected)
    for suffix in (".csv", ".xlsx"):
        until = read(refilled(data, fills, suffix=suffix), header_row=1).frame["until"]
        assert until[:2].tolist() == ["infinity", "1970-01-01"]


@pytest.mark.parametrize("fill", [-3, 2.5, 300])
def test_a_fill_that_the_type_cannot_hold_widens_it(fill):
    data = pd.DataFrame({"n": pd.array([1, None], "UInt8")}).to_parquet()
    assert pd.read_parquet(io.BytesIO(refilled(data, fill)))["n"].tolist() == [1, fill]


def test_intervals_are_refused_before_the_work_and_convert(tmp_path):
    table = read((ROOT / "tests/inputs/interval.parquet").read_bytes())
    with pytest.raises(InputError, match=r"'wait' cannot be written to Parquet unchanged"):
        check_destination(tmp_path / "out.parquet", table)
    assert b"1.5,P1M2DT3S" in filled_bytes(table, table.frame, suffix=".csv")


@pytest.mark.parametrize(
    ("names", "mark"),
    [
        ([0, 1], "0_filled"),
        (pd.MultiIndex.from_product([["pay"], [2023, 2024]]), ("pay", "2023_filled")),
    ],
)
def test_pandas_opens_a_marked_file_whatever_the_names(names, mark):
    data = pd.DataFrame([[1.5, 2], [None, 4]], columns=names).to_parquet()
    result = pd.read_parquet(io.BytesIO(refilled(data, 3, mark=True)))
    assert (result.to_numpy().tolist(), result.columns[-1]) == ([[1.5, 2, 0], [3, 4, 1]], mark)


def test_an_ordered_category_keeps_its_order():
    size = pd.Categorical(["M", "S", None, "XL"], ["S", "M", "XL"], ordered=True)
    assert read(pd.DataFrame({"x": size}).to_parquet()).schema["x"].order == ("S", "M", "XL")
