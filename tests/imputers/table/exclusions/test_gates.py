import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from evaluation import inject
from imputers import CellState, infer_schema
from imputers.table.exclusions.by_design import NotApplicable
from imputers.table.exclusions.gates import _log_chance
from tests.tables import sample


def survey(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(5, 80, rows).astype(float),
            "work": rng.choice(["employed", "retired", "student", "own firm"], rows),
            "savings": np.where(rng.random(rows) < 0.3, 0, rng.gamma(2, 900, rows).round()),
            "answer": rng.normal(50, 10, rows).round(1),
        }
    )


def set_aside(frame, column="answer", **told):
    states = infer_schema(frame, **told).cells(frame).states
    return states[:, frame.columns.get_loc(column)] == CellState.NOT_APPLICABLE


SKIPS = {
    "a label": lambda t: t.work == "retired",
    "two labels": lambda t: t.work.isin(["retired", "student"]),
    "a zero": lambda t: t.savings == 0,
    "below": lambda t: t.age < 18,
    "above": lambda t: t.age > 64,
    "two gates": lambda t: (t.age < 18) | (t.work == "retired"),
}


@given(st.sampled_from(list(SKIPS)), st.integers(0, 999))
def test_a_planted_skip_is_found_among_true_gaps(skip, seed):
    frame = survey(seed=seed)
    skipped, lost = SKIPS[skip](frame), np.random.default_rng(seed + 1).random(400) < 0.05
    frame.loc[skipped | lost, "answer"] = np.nan
    found = set_aside(frame)
    assert found[skipped].all()
    assert found[~skipped].sum() <= 3  # an age at the threshold may happen to be blank


def test_a_slip_of_the_pen_does_not_hide_a_skip():
    frame = survey(1200)
    retired = np.flatnonzero(frame.work == "retired")
    frame.loc[retired[1:], "answer"] = np.nan
    (found,) = infer_schema(frame).active(NotApplicable)
    assert found.evidence == (
        f"“answer” is blank in all but 1 of the {len(retired)} rows where “work” is “retired”, "
        "so that is taken to be by design."
    )


@pytest.mark.parametrize("mechanism", ["mcar", "mar", "mnar"])
@pytest.mark.parametrize("name", ["auto_mpg", "ecoli", "iris"])
def test_nothing_is_found_in_random_gaps(name, mechanism):
    for seed, ratio in enumerate([0.02, 0.1, 0.3]):
        gaps = inject(sample(name), ratio, mechanism=mechanism, seed=seed)
        assert not list(infer_schema(gaps.table).active(NotApplicable))


def test_columns_that_go_missing_together_are_true_gaps():
    frame = survey()
    frame.loc[::4, ["answer", "savings"]] = np.nan
    assert not set_aside(frame).any()


@pytest.mark.parametrize(("name", "told"), [("clinic", {}), ("ward", {"group": "ward"})])
def test_a_whole_group_without_a_column_has_true_gaps(name, told):
    frame = survey().rename(columns={"work": name})
    frame.loc[frame[name] == "retired", "answer"] = np.nan
    assert not set_aside(frame, **told).any()


def test_an_outage_at_the_end_of_a_trend_is_a_true_gap():
    frame = survey().assign(meter=np.arange(400) + np.random.default_rng(0).normal(0, 3, 400))
    frame.loc[340:, "answer"] = np.nan
    assert not set_aside(frame).any()


def test_a_file_sorted_by_its_gate():
    frame = survey().sort_values("age", ignore_index=True)
    frame.loc[frame.age < 18, "answer"] = np.nan
    assert (set_aside(frame) == (frame.age < 18)).all()


def test_the_chance_bounds_the_hypergeometric_tail():
    assert _log_chance(20, 0, 50, 150) == pytest.approx(hypergeom.logsf(19, 200, 50, 20))
    assert 0 < _log_chance(100, 1, 150, 350) - hypergeom.logsf(99, 500, 150, 101) < np.log(2)


def test_a_nearly_empty_column_is_judged_without_its_blanks_by_design():
    frame = survey()
    frame["sparse"] = frame.answer.where(np.random.default_rng(1).random(400) < 0.2)
    frame.loc[frame.age < 68, "answer"] = np.nan
    schema = infer_schema(frame)
    assert (schema["answer"].filled, schema["sparse"].reason) == (True, "nearly empty")
    assert schema.overruled(fill=["answer", "sparse"]).cells(frame).left.sum() == 0
