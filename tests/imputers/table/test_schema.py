from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from imputers import EMI, CellState, InputError, Mean, infer_schema
from imputers.table.cells import MarkedCells


@pytest.fixture
def frame():
    return pd.DataFrame({"x": [1.0, 2, 3, 4, 5, None], "y": [2.0, 4, None, 8, None, 12]})


def test_a_left_column_is_used_and_not_filled(frame):
    result = EMI(schema=infer_schema(frame).overruled(leave=["y"])).fit_impute(frame)
    assert result.table["y"].isna().sum() == 2
    assert result.table["x"][5] == 5  # by y, and not the mean of 3
    assert result.notes == ("Column 'y' is not filled (left on request); gaps left: 2.",)


def test_columns_are_matched_by_name(frame):
    schema = infer_schema(frame).overruled(leave=["y"])
    assert Mean(schema=schema).fit_impute(frame[["y", "x"]]).filled.sum().tolist() == [0, 1]
    with pytest.raises(InputError, match="no column 'z'"):
        Mean(schema=schema).fit(frame.assign(z=1))


def test_a_mark_follows_its_row_and_no_other(frame):
    states = np.array([0, 0, CellState.REMARK, 0, 0, 0], dtype=np.int8)
    schema = replace(infer_schema(frame), marks=(MarkedCells.of(frame, "y", states),))
    assert schema.cells(frame.iloc[[4, 2, 2]]).gaps[:, 1].tolist() == [True, False, False]
    assert schema.cells(frame.assign(x=frame.x + 10)).gaps[2, 1]
    assert Mean(schema=schema).fit_transform(frame)["y"].isna().tolist() == list(states > 0)


def test_an_ordered_dtype_keeps_its_order():
    sizes = pd.Categorical(["L", "S", None, "M"], ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"size": sizes})
    assert infer_schema(frame)["size"].order == ("S", "M", "L")
    assert Mean().fit(frame).encoding_.categories[0].labels == ("S", "M", "L")
