import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from evaluation.missingness import diagnose, little_test
from tests.tables import related, sample, with_gaps


def pima():
    frame = sample("pima").drop(columns="diabetes")
    impossible = ["glucose", "blood_pressure", "skin_thickness", "insulin", "bmi"]
    return frame.replace(dict.fromkeys(impossible, 0), np.nan)


@pytest.mark.parametrize(
    ("frame", "statistic", "df", "patterns"),
    [(sample("auto_mpg"), 3.226292147, 4, 2), (pima(), 156.3630953, 59, 11)],
)
def test_littles_test_agrees_with_naniar(frame, statistic, df, patterns):
    """The values are those of `mcar_test` in R's naniar 1.1.0, on the numerical columns."""
    test = little_test(frame)
    assert (test.df, test.patterns) == (df, patterns)
    assert test.statistic == pytest.approx(statistic, rel=1e-3)


def test_littles_test_ignores_units_and_constants():
    frame = with_gaps(related())
    changed = frame.assign(height=frame["height"] * 1e9, constant=4.0)
    assert little_test(changed).statistic == pytest.approx(little_test(frame).statistic)


def test_the_predictor_of_a_columns_gaps_is_named():
    frame = related(400)
    frame.loc[(frame["age"] > 48) & (frame.index % 2 == 0), "weight"] = np.nan
    diagnosis = diagnose(frame)
    assert diagnosis.verdict == "not random"
    assert diagnosis.predictors.loc["weight", "where"].startswith("“age” is above 4")
    assert "MNAR" in diagnosis.sentences[-1]


def test_a_single_comparison_is_fishers_test():
    frame = pd.DataFrame({"site": ["a"] * 20 + ["b"] * 20, "dose": np.arange(40.0)})
    frame.loc[[*range(9), 39], "dose"] = np.nan
    row = diagnose(frame).predictors.loc["dose"]
    assert row["p_value"] == pytest.approx(fisher_exact([[9, 11], [1, 19]]).pvalue)
    assert row[["where", "share_there", "share_elsewhere"]].tolist() == [
        "“site” is “a”",
        0.45,
        0.05,
    ]


def test_random_gaps_seldom_raise_an_alarm_even_on_skewed_columns():
    frame = sample("yeast")
    verdicts = [diagnose(with_gaps(frame, 0.05, seed)).verdict for seed in range(40)]
    assert verdicts.count("not random") <= 4


def test_a_large_table_is_sampled_and_says_so():
    diagnosis = diagnose(with_gaps(related(12_000)))
    assert diagnosis.rows == 10_000
    assert "The tests used a random 10,000 of the 12,000 rows." in diagnosis.sentences


@pytest.mark.parametrize(
    ("frame", "verdict"),
    [
        (related(), "no gaps"),
        (related().head(0), "no gaps"),
        (with_gaps(related()[["age"]]), "untested"),
        (with_gaps(related()[["build", "town"]]), "random"),
        (with_gaps(related(4), 0.3), "random"),
        (with_gaps(pd.DataFrame(np.random.default_rng(0).normal(size=(40, 200)))), "random"),
    ],
)
def test_awkward_tables(frame, verdict):
    assert diagnose(frame).verdict == verdict
