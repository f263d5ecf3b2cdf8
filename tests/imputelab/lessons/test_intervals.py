import pytest

from imputelab.lessons.intervals import interval_lesson


def test_the_lowest_error_gives_the_worst_interval():
    figures = interval_lesson(0.4).figures
    assert figures["rmse"].idxmin() == figures["coverage"].idxmin() == "Best guesses"
    # x given y has half of x's variance; a draw adds as much again.
    assert figures["rmse"].tolist() == pytest.approx([1, 0.5**0.5, 1], abs=0.05)
    # Best guesses take 0.4 × 0.5 off the variance of x, and leave its covariance with y.
    assert figures.loc["Best guesses", "bias"] == pytest.approx(1 / 0.8 - 1, abs=0.04)
    assert figures.loc["Pooled draws", "coverage"] >= 0.9
