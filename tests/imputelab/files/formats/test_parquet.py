import datetime as dt
import io
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from imputelab.files import filled_bytes
from imputers import make_imputer
from tests.imputelab.files.helpers import CLEAN, assert_clean, read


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
