import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from imputers import METHODS, ROW_ORDER, infer_schema, make_imputer
from imputers.baselines import neighbouring

ORDERED = {"time": "day", "group": "site", "match_precision": False}


@pytest.fixture
def panel():
    """Four sites at uneven days, shuffled. The last site has no depth."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "site": np.repeat(list("abcd"), 30),
            "day": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(1, 9, 120).cumsum(), "D"),
            "depth": rng.normal(size=120).cumsum(),
            "state": rng.choice(["dry", "wet"], 120),
        }
    )
    frame[["depth", "state"]] = frame[["depth", "state"]].mask(rng.random((120, 2)) < 0.3)
    frame.loc[frame.site == "d", "depth"] = np.nan
    return frame.sample(frac=1, random_state=0)


def by_site(panel, fill):
    parts = [
        fill(rows.set_index("day")).set_axis(rows.index)
        for _, rows in panel.sort_values("day").groupby("site")
    ]
    return pd.concat(parts).loc[panel.index]


def test_interpolation_agrees_with_pandas(panel):
    result = make_imputer("interpolate", **ORDERED).fit_impute(panel)
    line = by_site(panel, lambda rows: rows.depth.interpolate("time", limit_direction="both"))
    assert_series_equal(result.table.depth, line.fillna(panel.depth.mean()))
    assert_series_equal(result.table.state, by_site(panel, lambda r: r.state.ffill().bfill()))
    assert result.fallbacks[neighbouring.EMPTY_SERIES] == 30


def test_locf_agrees_with_pandas(panel):
    filled = make_imputer("locf", **ORDERED).fit_transform(panel)
    last = by_site(panel, lambda rows: rows.depth.ffill().bfill())
    assert_series_equal(filled.depth, last.fillna(panel.depth.mean()))


def test_group_mean_agrees_with_pandas(panel):
    result = make_imputer("group_mean", **ORDERED).fit_impute(panel)
    means = panel.groupby("site").depth.transform("mean").fillna(panel.depth.mean())
    modes = panel.groupby("site").state.transform(lambda states: states.mode()[0])
    assert_frame_equal(result.table, panel.fillna({"depth": means, "state": modes}))
    assert result.fallbacks == {neighbouring.EMPTY_GROUP: 30}


def test_group_mean_remembers_its_groups_and_takes_new_ones_as_they_come(panel):
    new = pd.DataFrame({"site": ["b", "z", "z"], "day": panel.day.min(), "depth": [None, 1, None]})
    filled = make_imputer("group_mean", **ORDERED).fit(panel).transform(new.assign(state="dry"))
    assert filled.depth.tolist() == pytest.approx([panel.depth[panel.site == "b"].mean(), 1, 1])


@pytest.mark.parametrize("name", ["interpolate", "locf", "group_mean"])
def test_explanations_add_up_and_name_known_cells_of_the_group(panel, name):
    panel.iloc[0, 1] = pd.NaT
    fitted = make_imputer(name, **ORDERED).fit(panel)
    filled = fitted.transform(panel)
    for column in ("depth", "state"):
        for row in np.flatnonzero(panel[column].isna())[:15]:
            why = fitted.explain(panel, row, column)
            assert why.value == pytest.approx(filled[column].iloc[row])
            assert why.neighbours or why.fallback
            for neighbour in why.neighbours:
                assert panel.site.iloc[neighbour.row] == panel.site.iloc[row]
                assert neighbour.value == pytest.approx(panel[column].iloc[neighbour.row])


def test_without_time_the_mean_stands_in_and_is_counted():
    frame = pd.DataFrame({"x": [1, None, 3, 8]})
    result = make_imputer("interpolate").fit_impute(frame)
    assert (result.table.x[1], result.fallbacks) == (4, {neighbouring.NO_TIME: 1})
    assert make_imputer("interpolate", time=ROW_ORDER).fit_transform(frame).x[1] == 2


def test_cards_say_where_they_apply():
    plain = infer_schema(pd.DataFrame({"a": [1.0], "b": [2.0]}))

    def absent(schema):
        return {name for name, method in METHODS.items() if not method.card.applies_to(schema)}

    assert absent(plain) == {"interpolate", "locf", "group_mean"}
    assert absent(plain.overruled(time="a")) == {"group_mean"}
    assert absent(plain.overruled(group="a")) == {"interpolate", "locf"}
