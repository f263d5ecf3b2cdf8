"""On a clock of the test's own, so that nothing depends on the machine's speed."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer

from evaluation import estimate_seconds
from imputers import progress


@pytest.fixture
def spent(monkeypatch):
    seconds = []
    monkeypatch.setattr("time.perf_counter", lambda: sum(seconds))
    return seconds


def costing(spent, fixed, per_row):
    def fill(table):
        for _ in progress.each(range(100)):
            spent.append((fixed + per_row * len(table)) / 100)
        return table.fillna(0)

    return FunctionTransformer(fill)


def table(rows):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 4)))


@pytest.mark.parametrize("rows", [30, 5_000, 300_000])
@pytest.mark.parametrize(("fixed", "per_row"), [(0.02, 1e-5), (0, 1e-3)])
def test_a_linear_cost_is_found_in_little_time(spent, rows, fixed, per_row):
    estimate = estimate_seconds(table(rows), costing(spent, fixed, per_row), runs=10)
    assert estimate == pytest.approx(10 * (fixed + per_row * rows))
    assert sum(spent) < 2


def test_a_slow_start_is_not_multiplied(spent):
    def fill(table):
        spent.append(1.0)
        return costing(spent, 2.0, 0).func(table)

    assert estimate_seconds(table(30), FunctionTransformer(fill)) == pytest.approx(3.0)


def test_an_estimate_does_not_move_the_progress_of_the_work_it_precedes(spent):
    shares = set()
    with progress.watching(lambda done, _: shares.add(done)):
        estimate_seconds(table(30), ["mean", "median", "knn"])
    assert shares == {0}


def test_methods_add_up_and_a_failing_one_is_no_error(spent):
    methods = [costing(spent, 0.1, 0), costing(spent, 0.1, 0), "knn(k=999)"]
    assert estimate_seconds(table(30), methods) == pytest.approx(0.2)
