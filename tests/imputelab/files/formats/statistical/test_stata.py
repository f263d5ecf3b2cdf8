import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from imputelab.files import filled_bytes
from imputers import InputError
from tests.imputelab.files.formats.statistical.surveys import saved
from tests.imputelab.files.helpers import read

FRAME = pd.DataFrame(
    {
        "kids": pd.array([1, None, 3, 0], "Int8"),
        "grade": pd.Categorical(["low", "high", None, "low"]),
        "score": np.array([57.7, 61.4, 49, np.nan], np.float32),
        "town": ["Köln", "", "Gent", "Köln"],
        "month": pd.to_datetime(["2020-03-01", None, "1959-12-01", "2020-04-01"]),
    }
)
FILLS = {"kids": 2, "grade": "high", "score": 50.1, "town": "Köln"}
RELEASES = [(114, "<"), (114, ">"), (117, "<"), (118, "<"), (118, ">"), (119, "<")]


def dta(frame, version, order, **options):
    output = io.BytesIO()
    frame.to_stata(
        output,
        version=version,
        byteorder=order,
        write_index=False,
        convert_dates={"month": "tm"},
        variable_labels={"kids": "Children at home"},
        time_stamp=pd.Timestamp("2024-01-01"),
        **options,
    )
    return output.getvalue()


@pytest.mark.parametrize("release", RELEASES)
def test_the_filled_file_is_the_one_that_pandas_writes_for_the_filled_table(release):
    table = read(dta(FRAME, *release))
    assert table.frame["score"].tolist()[:3] == [57.7, 61.4, 49]
    assert table.frame["month"].dropna().tolist() == ["2020-03-01", "1959-12-01", "2020-04-01"]
    assert table.schema["kids"].description == "Children at home"
    expected = FRAME.replace({"town": {"": "Köln"}}).fillna(FILLS)
    assert filled_bytes(table, table.frame.fillna(FILLS)) == dta(expected, *release)


@pytest.mark.parametrize("release", RELEASES)
def test_types_widen_and_columns_are_added(release):
    table = read(dta(FRAME, *release, **({"convert_strl": ["town"]} if release[0] > 114 else {})))
    extra = pd.DataFrame({"90% bound": [0.5, None, 2, 3]})
    data = filled_bytes(table, table.frame.fillna(FILLS | {"kids": 1.5}), mark=True, extra=extra)
    for frame in (
        pd.read_stata(io.BytesIO(data)),
        pyreadstat.read_dta(io.BytesIO(data), apply_value_formats=True)[0],
    ):
        assert frame["kids"].tolist() == [1, 1.5, 3, 0]
        assert frame["grade"].tolist() == ["low", "high", "high", "low"]
        assert frame["town"].tolist() == ["Köln", "Köln", "Gent", "Köln"]
        assert frame["score_filled"].tolist() == [0, 0, 0, 1]
        assert frame["v90_bound"].equals(extra["90% bound"])


def test_lettered_missing_values_are_gaps_and_those_left_keep_their_letter():
    frame = pd.DataFrame({"x": [1, "a", "b", 4, "z", None], "y": [1.5, "a", 2.5, 1.5, 3.5, 1.0]})
    data = saved(
        pyreadstat.write_dta,
        frame,
        missing_user_values={"x": ["a", "b", "z"], "y": ["a"]},
        variable_value_labels={"x": {"b": "Not applicable"}},
    )
    table = read(data)
    assert table.missing_codes == {"x": {".a": 1, ".z": 1}, "y": {".a": 1}}
    result = filled_bytes(table, table.frame.fillna({"x": pd.Series({1: 2.5, 2: 2.5})}))
    after = pd.read_stata(io.BytesIO(result), convert_missing=True, convert_categoricals=False)
    assert list(map(str, after["x"])) == ["1.0", "2.5", ".b", "4.0", ".z", "."]
    assert str(after["y"][1]) == ".a"


def test_a_file_that_lacks_its_end_is_refused():
    with pytest.raises(InputError, match="cut short"):
        read(dta(FRAME, 118, "<")[:-30])
