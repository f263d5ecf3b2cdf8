import numpy as np
import pandas as pd
import pytest

from imputelab.charts.timeline import MOST_POINTS, SPANS, ColumnOverTime, timeline_chart
from imputers import infer_schema, make_imputer
from imputers.table.ordering import Ordering


def line_of(table, column, group=0, **more):
    schema = infer_schema(table).overruled(time="day", group="site" if "site" in table else None)
    imputer = make_imputer("interpolate", schema=schema)
    imputation = imputer.fit_impute(table)
    line = ColumnOverTime.of(imputation, schema, Ordering.of(table, schema), column, group, **more)
    return line, imputer


def traces(figure):
    return {trace.name: trace for trace in figure.data}


def test_one_groups_values_fills_band_truth_and_neighbours_are_drawn_in_order_of_time():
    truth = pd.DataFrame(
        {"site": [*"abbbab"], "day": [1, 9, 1, 3, 2, 10], "depth": [0.0, 50, 10, 27, 0, 60]}
    )
    table = truth.assign(depth=truth.depth.mask(truth.index == 3))
    intervals = pd.DataFrame({"row": [3], "column": "depth", "lower": 15.0, "upper": 30.0})
    line, imputer = line_of(table, "depth", 1, truth=truth, intervals=intervals)
    drawn = traces(timeline_chart(line, 3, imputer.explain(table, 3, "depth").neighbours))
    np.testing.assert_array_equal(drawn["known"].x, [1, 3, 9, 10])
    np.testing.assert_array_equal(drawn["known"].y, [10, np.nan, 50, 60])
    assert (list(drawn["filled"].y), list(drawn["filled"].customdata)) == ([20], [3])
    assert list(drawn["truth"].y) == [27]
    assert list(drawn["90% band"].y) == [10, 15, 50, 60, 60, 50, 30, 10]
    assert list(drawn["neighbours"].x) == [1, 9]


def test_ordered_labels_are_drawn_in_their_order():
    level = pd.Categorical(["low", None, "high", "mid"], ["low", "mid", "high"], ordered=True)
    figure = timeline_chart(line_of(pd.DataFrame({"day": range(4), "level": level}), "level")[0])
    assert figure.layout.yaxis.ticktext == ("low", "mid", "high")


@pytest.fixture(scope="module")
def long_line():
    rng = np.random.default_rng(0)
    level = rng.uniform(0, 1, 100_000).round(3)
    level[rng.random(len(level)) < 0.1] = np.nan
    level[[12_345, 54_321]] = 1.5, -0.5
    level[[69_999, 71_000]], level[70_000:71_000] = 0.5, np.nan
    return line_of(pd.DataFrame({"day": range(len(level)), "level": level}), "level")[0]


def test_a_long_series_keeps_its_extremes_and_its_outage(long_line):
    drawn = traces(timeline_chart(long_line))
    assert len(drawn["known"].x) + len(drawn["filled"].x) <= MOST_POINTS + SPANS
    x, y = drawn["known"].x, drawn["known"].y
    assert (np.nanmin(y), np.nanmax(y)) == (-0.5, 1.5)
    assert 70_000 <= x[np.isnan(y)].min() < x[np.isnan(y)].max() < 71_000


def test_a_close_up_has_every_row_of_the_gap_and_its_sides(long_line):
    assert long_line.deepest_row == 70_500
    near = long_line.around(70_500)
    assert near.points.index[0] < 70_000 < 71_000 < near.points.index[-1]
    assert not near.thinned
