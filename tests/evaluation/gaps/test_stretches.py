import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation import MECHANISMS, MODELS, compare, inject, verdict
from evaluation.gaps.patterns import STRETCH_PATTERNS, patterns_for
from imputers import InputError, infer_schema
from tests.tables import related

VALUES = ["a", "b", "c"]


def panel(sites=20, days=40):
    """Random walks, with the rows shuffled."""
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(sites, days, 3)).cumsum(axis=1).reshape(-1, 3)
    frame = pd.DataFrame(walks, columns=VALUES).assign(
        site=np.repeat(np.arange(sites), days), day=np.tile(np.arange(days), sites)
    )
    return frame.sample(frac=1, random_state=0)


def hidden(pattern, ratio=0.1, **settings):
    """Sites × days × columns."""
    mask = inject(panel(), ratio, pattern, time="day", group="site", **settings).mask.sort_index()
    assert not mask[["site", "day"]].any(axis=None)
    return mask[VALUES].to_numpy().reshape(20, 40, 3)


def mean_run(mask):
    return mask.sum() / (np.diff(mask.astype(int), axis=1, prepend=0) == 1).sum()


@pytest.mark.parametrize("mechanism", ["mcar", "mnar"])
def test_runs_follow_time_in_each_column_apart(mechanism):
    mask = hidden("runs", mechanism=mechanism)
    assert mask.sum() == 240
    assert mean_run(mask) > 4 > 2 > mean_run(hidden("free"))
    assert mask.all(axis=2).sum() < 0.2 * mask.any(axis=2).sum()
    assert hidden("runs", model="ud").sum(axis=(0, 1)).tolist() == [80, 80, 80]


def test_an_outage_takes_whole_rows_in_runs():
    mask = hidden("outage")
    assert (mask.all(axis=2) == mask.any(axis=2)).all()
    assert (mask.sum(), mean_run(mask) > 4) == (240, True)


@pytest.mark.parametrize("ratio", [0.05, 0.8])
def test_a_dropout_never_comes_back_and_keeps_its_first_row(ratio):
    mask = hidden("dropout", ratio)
    assert mask.sum() == 2400 * ratio
    assert (np.diff(mask.astype(int), axis=1) >= 0).all()
    assert not mask[:, 0].any()


def test_a_whole_group_loses_a_column_or_nothing_of_it():
    mask = hidden("whole_group", 0.11)
    assert (mask.all(axis=1) == mask.any(axis=1)).all()
    assert mask.sum() == 7 * 40  # the nearest to 264


@pytest.mark.parametrize("pattern", STRETCH_PATTERNS)
def test_mnar_takes_high_stretches(pattern):
    values = panel().sort_index()[VALUES].to_numpy().reshape(20, 40, 3)
    masks = [hidden(pattern, mechanism="mnar", seed=seed) for seed in range(5)]
    assert np.mean([values[mask].mean() for mask in masks]) > values.mean() + 0.2 * values.std()


@settings(max_examples=80)
@given(
    st.integers(1, 6),
    st.integers(1, 12),
    st.floats(0.01, 0.95),
    st.tuples(*map(st.sampled_from, (STRETCH_PATTERNS, MODELS, MECHANISMS))),
)
def test_any_panel_is_refused_or_keeps_every_promise(sites, days, ratio, kind):
    frame = panel(sites, days)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.15)
    try:
        gaps = inject(frame, ratio, *kind, time="day", group="site")
    except InputError as refusal:
        assert "\n" not in str(refusal)
        return
    assert gaps.mask.any(axis=None)
    assert not (gaps.mask & frame.isna()).any(axis=None)
    assert gaps.table.notna().any().equals(frame.notna().any())


def test_without_time_the_rows_count_as_they_stand_and_groups_must_be_named():
    assert mean_run(inject(related(), 0.2, "outage").mask.to_numpy()[None]) > 4
    with pytest.raises(InputError, match="group column"):
        inject(related(), 0.2, "whole_group")
    assert not {*STRETCH_PATTERNS} & {*patterns_for(infer_schema(related()))}


def test_scattered_cells_flatter_interpolation():
    patterns = ["free", "runs", "dropout"]
    scores = compare(panel(), "interpolate", [0.1], patterns, repeats=3, time="day", group="site")
    errors = scores.query("method == 'interpolate'").groupby("pattern")["nrmse"].mean()
    assert errors["free"] < errors["runs"] < errors["dropout"]


def test_the_one_end_of_a_single_series_is_not_counted_ten_times():
    scores = compare(panel(1, 200), "locf", [0.1], ["dropout"], time="day", ignore="site")
    assert "on one mask" in verdict(scores).sentence
