import pandas as pd
import pytest

from imputelab.charts.comparisons import intervals_by, ranking


def summary(means):
    rows = pd.DataFrame({"method": list(means), "mean": list(means.values()), "ratio": 0.1})
    return rows.assign(
        lower=rows["mean"] - 0.005, upper=rows["mean"] + 0.005, tied=False, fallbacks=0, failed=0
    )


@pytest.mark.parametrize("last", ["mean", "ci"])
@pytest.mark.parametrize(
    ("metric", "value", "left_out"),
    [("rmse", 0.9, True), ("rmse", 0.14, False), ("rmse", 0.001, False), ("skill", -4, True)],
)
def test_a_method_leaves_the_scale_only_when_it_is_far_behind(last, metric, value, left_out):
    rows = summary({"edi": 0.1, "emi": 0.11, last: value})
    by_level, ranked = intervals_by(rows, "ratio", metric), ranking(rows, metric)
    for low, high in (by_level.layout.yaxis.range, ranked.layout.xaxis.range):
        assert low < 0.095 < 0.115 < high
        assert (low < value < high) != left_out
    assert (f"({value})" in by_level.layout.xaxis.title.text) == left_out
    assert (f"far behind, at {value}" in str(ranked.data[-1].text)) == left_out


def test_one_wild_interval_does_not_squeeze_the_leaders():
    rows = summary({"edi": 0.1, "emi": 0.11, "ci": 0.12})
    rows.loc[2, ["lower", "upper"]] = -1, 1.24
    low, high = ranking(rows, "rmse").layout.xaxis.range
    assert high - low < 0.15


def test_settings_of_one_method_share_its_colour_and_differ_in_symbol():
    rows = summary({f"ci(k={k})": 0.1 for k in range(1, 21)})
    traces = intervals_by(rows, "ratio", "rmse").data
    assert len({trace.marker.symbol for trace in traces}) == 20
    assert len({trace.line.color for trace in traces}) == 1
