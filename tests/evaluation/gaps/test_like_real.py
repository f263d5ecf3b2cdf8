import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from evaluation.gaps.like_real import RowPatterns, hide_like


def masks(missing, count=1, wanted=0):
    rng, tested = np.random.default_rng(0), np.zeros_like(missing)
    shapes = RowPatterns.of(missing, rng)
    for _ in range(count):
        hidden, scored = hide_like(shapes, missing, ~missing, tested, rng, wanted)
        tested |= scored
        yield hidden, scored


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=60)))
def test_only_known_cells_are_hidden_and_every_column_keeps_most(missing):
    for hidden, scored in masks(missing, 2, wanted=3):
        assert not (hidden & missing).any()
        assert not (scored & ~hidden).any()
        assert (hidden.sum(axis=0) <= (~missing).sum(axis=0) / 3).all()


def test_columns_that_go_missing_together_are_hidden_together():
    missing = np.random.default_rng(0).random((500, 20)) < 0.15
    missing[:, :3] = np.arange(500)[:, None] % 4 == 0
    missing[:, -1] = False
    [(hidden, _)] = masks(missing)
    assert hidden[:, 0].sum() > 20
    assert (hidden[:, 0] == hidden[:, 1]).all() and (hidden[:, 0] == hidden[:, 2]).all()
    assert not hidden[:, -1].any()


@pytest.mark.parametrize(("columns", "share"), [(5, 0.05), (8, 0.3), (40, 0.15)])
def test_a_hidden_cell_has_as_many_gaps_beside_it_as_a_real_one(columns, share):
    missing = np.random.default_rng(0).random((1000, columns)) < share
    beside = np.concatenate(
        [
            (missing | hidden).sum(axis=1)[scored.nonzero()[0]]
            for hidden, scored in masks(missing, 4)
        ]
    )
    assert beside.mean() - 1 == pytest.approx(share * (columns - 1), rel=0.25)


def test_later_masks_test_other_cells():
    missing = np.zeros((500, 3), dtype=bool)
    missing[:20, 0] = True
    assert sum(scored for _, scored in masks(missing, 3)).max() == 1
