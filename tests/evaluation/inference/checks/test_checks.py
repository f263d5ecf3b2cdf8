"""The tipping point, the diagnostics and the trial."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from evaluation import analyse, pool
from imputers import InputError
from tests.evaluation.inference.examples import hidden, regression, schools

TABLE = hidden(regression(), "x")


@pytest.fixture(scope="module")
def result():
    return analyse(TABLE, "y ~ z + x", draws=5)


def test_a_shift_moves_a_mean_by_the_share_of_gaps():
    curve = analyse(TABLE, "x ~ 1", draws=5).sensitivity().curve
    assert_allclose(np.diff(curve["estimate"]) / np.diff(curve["shift"]), TABLE.x.isna().mean())


def test_at_the_tipping_point_the_interval_touches_the_value_compared_with(result):
    found = result.sensitivity("x", "x", null=0.1)
    shifted = [d.assign(x=d.x + found.tipping_point * TABLE.x.isna()) for d in result.imputations()]
    fits = [smf.ols("y ~ z + x", drawn).fit() for drawn in shifted]
    pooled = pool([f.params.x for f in fits], [f.bse.x**2 for f in fits], complete_df=297)
    assert pooled.lower == pytest.approx(0.1, abs=0.003)
    assert f"were {-found.tipping_point:.3g} lower than drawn" in found.sentence
    assert result.sensitivity("x", "z").tipping_point is None


def test_the_odds_of_a_category_are_shifted_from_the_draws_themselves():
    table = regression(2000)[["site"]].assign(
        site=lambda t: t.site.where(t.site == "south", "other")
    )
    table.loc[:799, "site"] = None
    result, share = analyse(table, "site ~ 1", draws=10), (table.site.dropna() == "south").mean()
    curve = result.sensitivity(category="south").curve.set_index("shift")["estimate"]
    odds = curve.index * share / (1 - share)
    assert_allclose(curve, 0.6 * share + 0.4 * odds / (1 + odds), atol=0.01)
    assert curve[1.0] == pytest.approx(result.table["estimate"].item())


def test_draws_that_differ_overall_agree_at_equal_chances_of_a_gap():
    table = hidden(regression(1500), "x")
    check = analyse(table, "y ~ z + x", draws=5).diagnostics("x")
    means = check.points.groupby("kind").mean()
    assert means.loc["known", "value"] == pytest.approx(table.x.mean())
    assert (means.loc["drawn"] > means.loc["known"] + 0.1).all()
    assert "the difference comes from which rows have gaps" in check.sentence


def test_the_trial_shows_the_bias_of_the_simpler_approaches():
    table = hidden(regression(1000).drop(columns="site"), "x")
    trial = analyse(table, "y ~ x", draws=2).trial(repeats=20)
    bias, coverage = trial.table["bias"], trial.table["coverage"]
    assert (
        bias["Complete rows"]
        < -0.03
        < -0.02
        < bias["Pooled draws"]
        < 0.02
        < 0.05
        < bias["Single fill"]
    )
    assert coverage["Single fill"] < 0.5 < 0.85 <= coverage["Pooled draws"]
    assert "too seldom with" in trial.sentence
    assert "favours pooled draws" in " ".join(trial.assumptions)


def test_the_trial_resamples_whole_groups():
    result = analyse(hidden(schools(30, 8), "x"), "y ~ x + budget", draws=2, group="school")
    intervals = result.trial("budget", repeats=15).intervals.query("approach == 'No gaps'")
    assert intervals["estimate"].std() > 0.6 * result.table.loc["budget", "standard_error"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda result: result.sensitivity("z"), "No value of “z” was drawn"),
        (lambda result: result.sensitivity(term="w"), "no term “w”"),
        (lambda result: result.sensitivity(category="a"), "holds numbers"),
        (lambda result: result.diagnostics("w"), "no column 'w'"),
        (lambda result: result.trial(repeats=1), "10 to 5,000"),
        (lambda _: analyse(TABLE, "y ~ z").trial(), "no gaps"),
    ],
)
def test_refusals(result, call, cause):
    with pytest.raises(InputError, match=cause):
        call(result)
