"""The one loop for draws."""

import pytest
from pandas.testing import assert_frame_equal

from evaluation.inference.draws import draw_imputations, multiple_imputations
from imputers import InputError, infer_schema, make_imputer, progress
from tests.tables import related, with_gaps


@pytest.mark.parametrize(
    ("method", "draws", "seed", "cause"),
    [
        ("mosaic", 1, 0, "at least 2"),
        ("mosaic", 2.5, 0, "at least 2"),
        ("mosaic", 2, -1, "seed"),
        ("mean", 2, 0, "no draws"),
        ("emi", 2, 0, "no multiple imputations"),
    ],
)
def test_refusals_come_before_any_draw_is_asked_for(method, draws, seed, cause):
    with pytest.raises(InputError, match=cause):
        draw_imputations(make_imputer(method), related(), draws, seed)


def test_draws_differ_in_the_gaps_only_and_repeat_by_seed():
    table, done = with_gaps(related()), []
    with progress.watching(lambda share, stage: done.append(share)):
        first, second = multiple_imputations(table, 2, seed=3)
    assert done == sorted(done)
    assert done[-1] > 0.75
    assert_frame_equal(first.mask(table.isna()), table)
    assert not first.equals(second)
    assert_frame_equal(multiple_imputations(table, 3, seed=3)[1], second)


def test_a_draw_is_made_when_asked_for_and_obeys_the_schema():
    table, imputer = with_gaps(related()), make_imputer("mosaic")
    schema = infer_schema(table).overruled(leave=["age"])
    drawn = draw_imputations(imputer, table, 1000, schema=schema)
    assert not hasattr(imputer, "model_")
    gaps = next(drawn).table.isna().sum()
    assert gaps["age"] == gaps.sum() == table["age"].isna().sum() > 0
