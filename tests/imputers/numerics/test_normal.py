import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from imputers.numerics.normal import Normal, fit_normal


def correlated(rows, columns, seed=0, share=0.0):
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)) + np.arange(columns)
    return np.where(rng.random(numbers.shape) < share, np.nan, numbers)


def textbook_step(numbers, mean, covariance):
    """The filled rows, and the sum of their conditional covariances."""
    filled, spread = numbers.copy(), np.zeros_like(covariance)
    for row in filled:
        gaps = np.isnan(row)
        across = covariance[np.ix_(~gaps, gaps)]
        slopes = np.linalg.solve(covariance[np.ix_(~gaps, ~gaps)], across)
        row[gaps] = mean[gaps] + (row[~gaps] - mean[~gaps]) @ slopes
        spread[np.ix_(gaps, gaps)] += covariance[np.ix_(gaps, gaps)] - across.T @ slopes
    return filled, spread


def test_complete_rows_give_the_sample_moments():
    numbers = correlated(50, 3)
    normal = fit_normal(numbers, ridge=0)
    assert_allclose(normal.mean, numbers.mean(axis=0))
    assert_allclose(normal.covariance, np.cov(numbers.T, ddof=0))


def test_matches_andersons_closed_form_for_one_incomplete_column():
    x, y = correlated(200, 2).T
    seen = x < 0.5
    slope, intercept = np.polyfit(x[seen], y[seen], 1)
    residual = np.var(y[seen] - slope * x[seen])
    normal = fit_normal(np.column_stack([x, np.where(seen, y, np.nan)]))
    assert normal.mean[1] == pytest.approx(intercept + slope * x.mean(), abs=2e-3)
    assert normal.covariance[0, 1] == pytest.approx(slope * x.var(), abs=2e-3)
    assert normal.covariance[1, 1] == pytest.approx(residual + slope**2 * x.var(), abs=2e-3)


@given(columns=st.integers(1, 12), share=st.floats(0, 0.4), seed=st.integers(0, 99))
def test_is_a_fixed_point_of_the_textbook_step(columns, share, seed):
    numbers = correlated(150, columns, seed, share)
    normal = fit_normal(numbers)
    filled, spread = textbook_step(numbers, normal.mean, normal.covariance)
    assert_allclose(normal.fill(numbers), filled, atol=1e-9)
    assert_allclose(normal.mean, filled.mean(axis=0), atol=1e-3)
    assert_allclose(normal.covariance, np.cov(filled.T, ddof=0) + spread / 150, atol=1e-3)


def test_follows_a_change_of_units():
    numbers, units = correlated(80, 3, share=0.2), np.array([1e9, 1e-3, 1])
    plain, scaled = fit_normal(numbers), fit_normal(numbers * units)
    assert_allclose(scaled.mean / units, plain.mean)
    assert_allclose(scaled.covariance / np.outer(units, units), plain.covariance)


def test_a_worked_conditional_mean():
    normal = Normal(np.array([10.0, 20.0]), np.array([[4.0, 3.0], [3.0, 9.0]]))
    rows = np.array([[14, np.nan], [np.nan, 23], [np.nan, np.nan]])
    assert_allclose(normal.fill(rows), [[14, 23], [11, 23], [10, 20]])


def test_a_nearly_empty_column_gets_the_regression_of_the_rows_that_have_it():
    """With one incomplete column, that is the likeliest normal in closed form (Anderson, 1957)."""
    numbers = correlated(30_000, 4)
    numbers[60:, 3] = np.nan
    expected = np.linalg.lstsq(np.column_stack([numbers[:60, :3], np.ones(60)]), numbers[:60, 3])[0]
    assert_allclose(fit_normal(numbers).slopes(3, np.arange(3)), expected[:3], atol=0.005)


def test_nearly_empty_columns_that_never_meet():
    truth = correlated(20_000, 6)
    numbers = np.where(np.random.default_rng(1).random(truth.shape) < 0.05, np.nan, truth)
    numbers[60:, 4], numbers[:19_000, 5] = np.nan, np.nan
    errors = (fit_normal(numbers).fill(numbers) - truth)[100:19_000, 4:]
    assert (np.sqrt(np.mean(errors**2, axis=0)) < 1.2).all()  # 1.10 at best; 1.41 for the mean
