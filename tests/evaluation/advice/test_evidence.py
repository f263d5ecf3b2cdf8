import numpy as np
import pytest
from scipy.stats import t

from evaluation.advice.evidence import ratio_of


def test_against_a_constant_the_interval_is_students():
    losses = np.array([0.2, 0.9, 0.4, 0.1, 0.6])
    ratio = ratio_of(losses, np.ones(5))
    assert ratio.value == pytest.approx(0.44)
    assert ratio.low == pytest.approx(0.44 - t.ppf(0.975, 4) * losses.std(ddof=1) / 5**0.5)


def test_equal_methods_are_seldom_told_apart():
    rng = np.random.default_rng(0)
    p_values = [ratio_of(*rng.normal(size=(2, 100)) ** 2).p_value for _ in range(400)]
    assert np.mean(np.array(p_values) < 0.05) < 0.08


def test_one_lucky_row_proves_nothing():
    assert ratio_of(np.zeros(50), np.eye(50)[0]).p_value > 0.05
