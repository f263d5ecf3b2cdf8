import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from evaluation import METRICS, compare
from tests.tables import related, sample

FRAME = related().assign(id=[f"P{n}" for n in range(120)], tall=lambda t: t["height"] > 175)


def beside_the_mean(method, frame=FRAME):
    return compare(frame, [method], ratios=[0.1], repeats=1, workers=1).iloc


@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME.set_axis(list("aabbcde"), axis=1), sample("penguins"), sample("auto_mpg")],
)
@pytest.mark.parametrize(
    "method",
    [
        SimpleImputer(),
        SimpleImputer(add_indicator=True),
        make_pipeline(StandardScaler(), SimpleImputer()).set_output(transform="pandas"),
    ],
)
def test_scikit_learns_mean_scores_what_ours_does(method, frame):
    theirs, ours = beside_the_mean(method, frame)[0:2][list(METRICS)].to_dict("records")
    assert theirs == pytest.approx(ours, nan_ok=True)


def test_a_transformer_that_picks_columns_by_name_gets_them():
    method = make_column_transformer(
        (SimpleImputer(strategy="most_frequent"), ["town", "build"]),
        (SimpleImputer(), ["age", "weight", "height"]),
    )
    rows = beside_the_mean(method, related())
    assert rows[0]["status"] == "ok"
    assert (rows[0]["rmse"], rows[0]["accuracy"]) == pytest.approx(
        (rows[1]["rmse"], rows[1]["accuracy"])
    )


def test_a_numeric_transformer_predicts_categories_from_the_other_columns():
    rows = beside_the_mean(KNNImputer(), sample("iris"))
    assert rows[0]["method"] == "KNNImputer"
    assert rows[0]["accuracy"] > 0.8 > rows[1]["accuracy"]
    assert rows[0]["fallbacks"] == rows[0]["cells"] == 75
    assert "0/1 column" in rows[0]["fallback_causes"]
    assert beside_the_mean(KNNImputer(), sample("iris").iloc[:, :4])[0]["fallbacks"] == 0


def test_an_unseeded_transformer_is_seeded():
    method = make_pipeline(IterativeImputer(sample_posterior=True, max_iter=1))
    assert beside_the_mean(method)[0]["rmse"] == beside_the_mean(method)[0]["rmse"]


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda table: table, "left gaps in column 'height'"),
        (pd.DataFrame.dropna, "returned the shape"),
        (lambda table: table.fillna(0) ** 3, "changed the observed values of column 'height'"),
    ],
)
def test_what_is_no_fill_is_a_failure(function, reason):
    assert reason in beside_the_mean(FunctionTransformer(function))[0]["reason"]
