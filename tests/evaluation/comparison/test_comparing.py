import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numba import njit
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_info, threadpool_limits

from evaluation import METRICS, PRESETS, Combination, Grid, compare, inject, score, variants
from imputers import KNN, InputError, Median, progress
from imputers.base import estimator
from tests.tables import related, sample

FRAME = related()


def untimed(scores):
    return scores.drop(columns="seconds").reset_index(drop=True)


def test_a_row_for_each_method_combination_and_repeat():
    methods = ["KNN", variants("knn", k=np.arange(3, 5)), KNN(k=4), "knn(k = 3)"]
    scores = compare(FRAME, methods, ratios=[0.05, 0.1], repeats=2, workers=1)
    assert scores["method"].unique().tolist() == ["knn", "knn(k=3)", "knn(k=4)", "mean"]
    assert scores["k"].head(4).tolist() == [pd.NA, 3, 4, pd.NA]
    assert len(scores) == 4 * 2 * 2
    assert scores[[*METRICS, "seconds"]].notna().all(axis=None)
    assert (scores.loc[scores["base"] == "mean", "skill"] == 0).all()


def test_a_row_can_be_made_again_by_hand():
    row = compare(FRAME, "median", [0.1], ["medium"], ["ud"], ["mar"], repeats=2, seed=7).iloc[2]
    seed = Combination(0.1, "ud", "medium", "mar").seed(7, repeat=1)
    gaps = inject(FRAME, 0.1, "medium", "ud", "mar", seed)
    assert row[list(METRICS)].to_dict() == score(
        FRAME, Median().fit_transform(gaps.table), gaps.mask
    )


def test_masks_depend_on_seed_combination_and_repeat_only():
    small = compare(FRAME, [], ratios=[0.1], repeats=2)
    large = compare(FRAME, ["median"], [0.05, 0.1], ["simple", "free"], repeats=3)
    same = large.query("method == 'mean' and ratio == 0.1 and pattern == 'free' and repeat < 2")
    assert untimed(same).equals(untimed(small))
    other = compare(FRAME, [], ratios=[0.1], repeats=2, seed=1)
    assert len({*small["rmse"], *other["rmse"]}) == 4


def test_failures_and_impossible_combinations_are_recorded():
    methods = {"broken": FunctionTransformer(lambda _: 1 / 0), "greedy": "knn(k=999)"}
    scores = compare(FRAME, methods, [0.1, 0.5], ["simple"], repeats=1)
    assert scores["status"].tolist() == ["failed", "failed", "ok", *["skipped"] * 3]
    assert scores["reason"][0] == "ZeroDivisionError: division by zero"
    assert "Lower k" in scores["reason"][1]
    assert "highest possible is 20%" in scores["reason"][5]
    assert scores["rmse"].notna().sum() == 1


def test_fallbacks_are_counted_with_their_cause():
    row = compare(FRAME[["age"]], "knn", ratios=[0.1], repeats=1).iloc[0]
    assert row["fallbacks"] == 12
    assert "nothing else in the row" in row["fallback_causes"]


def test_target_and_ignore_reach_the_methods_which_stay_unfitted():
    seen = []

    @estimator
    class Targeted(Median):
        target: str | None = None

        def _fit(self, table):
            seen.append((self.target or self.encoding_.schema.class_column, table.n_columns))
            super()._fit(table)

    methods = [Targeted(), Targeted(target="age"), "median"]
    scores = compare(FRAME, methods, repeats=1, target="build", ignore="town", workers=1)
    assert seen == [("build", 4), ("age", 4)]
    assert scores["method"].tolist() == ["Targeted", "Targeted #2", "median", "mean"]
    assert (scores["status"] == "ok").all()
    assert not hasattr(methods[0], "encoding_")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": ["magic"]}, "no method 'magic'"),
        ({"methods": ["knn(j=1)"]}, "no setting 'j'"),
        ({"methods": ["knn(k=print(1))"]}, "Cannot read"),
        ({"methods": [3]}, "not a method"),
        ({"ratios": []}, "one or more"),
        ({"ratios": [10]}, "between 0 and 1"),
        ({"repeats": 0}, "from 1 to 1,000"),
        ({"ratios": np.linspace(0.1, 0.5, 300), "repeats": 1000}, "limit is 200,000"),
        ({"workers": 0}, "Workers"),
        ({"target": "nobody"}, "no class column"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        compare(FRAME, **settings)


def test_the_papers_grids():
    first, second = PRESETS["two-layer"], PRESETS["k-means"]
    assert (len(first.grid.combinations), len(second.methods)) == (32, 18)
    scores = compare(sample("auto_mpg"), [], grid=first.grid, repeats=1).query("ratio == 0.1")
    achieved = scores.groupby("pattern")["achieved"].mean().round(3).to_dict()
    assert achieved == {"simple": 0.06, "medium": 0.1, "complex": 0.1, "blended": 0.1}
    assert Grid(ratios=0.1, models="UD") == Grid(ratios=[0.1, 0.1], models=["ud"])


def test_progress_rises_to_one_and_can_cancel():
    shares = []
    with progress.watching(lambda done, _: shares.append(round(done, 9))):
        compare(FRAME, "knn", repeats=2)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)

    def cancel(done, _):
        if done > 0.3:
            raise progress.Cancelled

    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        compare(FRAME, "knn")


def test_compiling_is_not_counted_as_the_methods_time(monkeypatch):
    compiling, kernel = [], njit(lambda x: x + 1)
    compile_core = kernel._compiler.compile
    monkeypatch.setattr(
        kernel._compiler, "compile", lambda *a: compiling.append(100.0) or compile_core(*a)
    )
    monkeypatch.setattr("time.perf_counter", lambda: sum(compiling))
    method = FunctionTransformer(lambda table: table.fillna(kernel(1)))
    row = compare(FRAME[["age"]], method, repeats=1, workers=1).iloc[0]
    assert (compiling, row["status"], row["seconds"]) == ([100.0], "ok", pytest.approx(0))


def test_threads_do_not_disturb_each_other_or_the_blas_limit():
    barrier = threading.Barrier(3)

    def run(seed):
        return untimed(compare(FRAME, "knn", repeats=2, seed=seed, workers=1))

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as pool:
        before = threadpool_info()
        together = list(pool.map(lambda seed: (barrier.wait(), run(seed))[1], range(3)))
        assert threadpool_info() == before
    assert all(scores.equals(run(seed)) for seed, scores in enumerate(together))
