import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from evaluation.gaps.like_real import RowPatterns
from evaluation.gaps.like_real_runs import ColumnRuns, Stretches
from evaluation.missingness.runs import GapRuns, Reach


def hidden_like(gaps, starts):
    rng = np.random.default_rng(0)
    linked = RowPatterns.of(gaps, rng).linked
    real = [ColumnRuns.of(gaps, starts, at, linked[at], rng) for at in range(gaps.shape[1])]
    stretches = Stretches(~gaps, np.zeros_like(gaps), starts, starts, rng)
    return stretches.hide_like(real, gaps.any(axis=0)).hidden


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)), st.integers(1, 40))
def test_only_known_cells_are_hidden_and_every_column_keeps_some(gaps, size):
    hidden = hidden_like(gaps, np.append(np.arange(0, len(gaps), size), len(gaps)))
    assert not (hidden & gaps).any()
    assert (hidden.sum(axis=0) <= 0.6 * (~gaps).sum(axis=0)).all()


def test_runs_are_as_long_as_the_real_ones_and_outages_take_the_same_columns():
    gaps, starts = np.zeros((3000, 3), dtype=bool), np.array([0, 3000])
    gaps[:, :2] = (np.arange(3000) % 500 // 25 == 7)[:, None]
    hidden = hidden_like(gaps, starts)
    lengths = GapRuns.of((gaps | hidden)[:, 0], starts).lengths
    assert set(lengths) == {25} and len(lengths) > 12
    assert (hidden[:, 0] == hidden[:, 1]).all() and not hidden[:, 2].any()


def test_ends_and_whole_groups_are_copied_to_other_groups():
    gaps, starts = np.zeros((60, 10, 2), dtype=bool), np.arange(0, 601, 10)
    gaps[:8, 7:, 0], gaps[20:26, :, 1] = True, True
    hidden = hidden_like(gaps.reshape(600, 2), starts)
    ends, wholes = (GapRuns.of(column, starts) for column in hidden.T)
    assert (set(ends.reaches), set(ends.lengths)) == ({Reach.END}, {3})
    assert set(wholes.reaches) == {Reach.WHOLE}
