import pandas as pd
import pytest

from imputelab.charts.comparisons import intervals_by


@pytest.mark.parametrize(
    ("metric", "of_the_mean", "drawn"),
    [("rmse", 0.9, False), ("rmse", 0.25, True), ("rmse", 0.001, True), ("skill", 0.9, True)],
)
def test_the_mean_leaves_the_scale_only_when_it_is_far_behind(metric, of_the_mean, drawn):
    rows = pd.DataFrame({"method": ["edi", "emi", "mean"], "mean": [0.1, 0.2, of_the_mean]})
    figure = intervals_by(rows.assign(upper=rows["mean"], ratio=0.1), "ratio", metric)
    assert ("Mean" in [trace.name for trace in figure.data]) == drawn
    notes = [note.text for note in figure.layout.annotations]
    assert notes == ([] if drawn else ["The plain mean is far behind, at 0.9"])
