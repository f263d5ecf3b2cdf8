import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from evaluation.missingness import summarise
from tests.tables import sample


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=70)))
def test_counts_agree_with_plain_arithmetic(missing):
    summary = summarise(pd.DataFrame(np.where(missing, np.nan, 1.0)))
    empty = missing.all(axis=0)  # such a column is left, since nothing in it can be learnt
    assert summary.left.tolist() == (empty * len(missing)).tolist()
    missing = missing & ~empty
    assert summary.gaps.tolist() == summary.own.sum(axis=1).tolist() == missing.sum(0).tolist()
    assert (summary.together == missing.T.astype(int) @ missing).all()
    assert summary.complete_rows == (~missing.any(axis=1)).sum()
    assert summary.rows_by_gaps.sum() == summary.n_rows == len(missing)
    assert summary.rows_by_column.sum(axis=1).tolist() == summary.gaps.tolist()
    patterns = [tuple(row) for row in missing if row.any()]
    assert summary.n_combinations == len(set(patterns))
    commonest = sorted(map(patterns.count, set(patterns)), reverse=True)[:8]
    assert [patterns.count(tuple(row)) for row in summary.combinations] == commonest
    assert summary.combination_rows.tolist() == commonest


def test_hidden_cells_are_told_from_the_tables_own_gaps():
    frame = sample("auto_mpg")
    hidden = pd.DataFrame(False, frame.index, frame.columns)
    hidden.iloc[:10, 0] = True
    summary = summarise(frame.mask(hidden), hidden)
    assert summary.columns.loc["mpg", ["gaps", "hidden"]].tolist() == [10, 10]
    assert summary.columns.loc["horsepower", ["gaps", "hidden"]].tolist() == [6, 0]
    assert summary.sentence.startswith("16 of 3,184 cells are missing (0.5%; 10 hidden on purpose)")


def test_one_gap_in_a_long_table_is_kept_in_its_band():
    frame = pd.DataFrame(np.zeros((100_000, 3)))
    frame.iloc[76_543, 1] = np.nan
    summary = summarise(frame)
    assert summary.own.shape == (3, 200)
    assert summary.gaps.tolist() == [0, 1, 0]
    assert np.argwhere(summary.own).tolist() == [[1, 76_543 // 500]]
