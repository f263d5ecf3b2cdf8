from itertools import groupby

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from evaluation.missingness import diagnose
from evaluation.missingness.runs import GapRuns
from imputelab.charts.gap_layout import layout_map, run_lengths
from imputers.table.inference import schema_for


@given(st.lists(st.lists(st.booleans(), max_size=12), min_size=1, max_size=5))
def test_runs_agree_with_a_plain_count(groups):
    starts = np.cumsum([0, *map(len, groups)])
    runs = GapRuns.of(np.array([gap for group in groups for gap in group], dtype=bool), starts)
    expected = [len(list(run)) for group in groups for gap, run in groupby(group) if gap]
    assert runs.lengths.tolist() == expected


def test_the_charts_hold_each_gap_at_its_time_group_and_length():
    nan = np.nan
    frame = pd.DataFrame(
        {
            "site": np.repeat(["a", "b", "c"], 4),
            "year": [2001, 2002, 2003, 2004] * 3,
            "rain": [1, nan, 3, 4, 5, 6, nan, nan, nan, nan, nan, nan],
        }
    ).sample(frac=1, random_state=0)
    layout = diagnose(frame, schema=schema_for(frame, time="year", group="site")).layout
    figure = layout_map(layout, "rain")
    assert figure.layout.yaxis.ticktext == ("c", "b", "a")
    assert figure.data[0].z.tolist() == [[1, 1, 1, 1], [0, 0, 1, 1], [0, 1, 0, 0]]
    assert {bars.name: bars.y.tolist() for bars in run_lengths(layout).data} == {
        "Inside a series": [1, 0, 0],
        "At a start or an end": [0, 2, 0],
        "A whole group": [0, 0, 4],
    }
    assert "57% of the gaps lie in groups that lack a column altogether." in layout.sentence
