import numpy as np

from imputers.numerics.randomness import RARE, sample_rows
from imputers.table.encoding import Encoded

ROWS = 50_000


def table_of(numbers, codes):
    codes = np.array(codes, dtype=np.int32).T.reshape(ROWS, -1)
    return Encoded(np.column_stack(numbers), codes, codes.max(axis=0, initial=0) + 1)


def test_a_plain_table_gives_a_plain_sample():
    rng = np.random.default_rng(0)
    table = table_of([rng.normal(size=ROWS)], [rng.integers(5, size=ROWS)])
    assert len(sample_rows(table, 2_000, seed=0)) == 2_000


def test_a_sample_keeps_what_is_rare():
    sparse, flag, labels = np.full(ROWS, np.nan), np.zeros(ROWS), np.zeros(ROWS)
    sparse[:25], flag[100:110], labels[200:400] = np.arange(25), 1, np.arange(200) // 20 + 1
    rows = set(sample_rows(table_of([sparse, flag], [labels]), 2_000, seed=0))
    assert rows >= {*range(25), *range(100, 110), *range(200, 400)}


def test_many_rare_labels_share_a_bounded_number_of_rows():
    labels = np.where(np.arange(ROWS) < 300 * RARE, np.arange(ROWS) // RARE + 1, 0)
    rows = sample_rows(table_of([np.arange(ROWS) + 0.0], [labels]), 2_000, seed=0)
    assert len(rows) == 3_000
    assert np.bincount(labels[rows]).min() >= 4
