import pytest

from imputelab.lessons.distortion import distortion_lesson
from imputelab.lessons.mechanisms import mechanism_lesson
from imputelab.lessons.pooled_r2 import pooled_r2_lesson
from imputelab.lessons.runs import runs_lesson
from imputelab.lessons.two_layers import CLASS, STEPS, layers_lesson
from imputelab.samples import SAMPLES
from tests.tables import related, sample


@pytest.mark.parametrize(
    ("mechanism", "biased"),
    [("mcar", [False, False, False]), ("mar", [True, True, False]), ("mnar", [True, True, True])],
)
def test_bias_follows_the_theory(mechanism, biased):
    """Deleting and the mean need MCAR; a regression that is right needs only MAR."""
    people = related(600)
    loosely_related = people.weight + people.age / 2
    lesson = mechanism_lesson(people.height, loosely_related, mechanism)
    assert lesson.estimates["biased"].tolist() == biased


def test_draws_keep_the_spread_at_root_two_times_the_error():
    people = related(2000)
    figures = distortion_lesson(people.height, people.weight, "The mean").figures
    best, drawn = figures.loc["Best guesses (EMI)"], figures.loc["Draws (EMI)"]
    assert figures.loc["The mean", "spread"] == pytest.approx(0, abs=1e-9)
    assert best.spread == pytest.approx(people.height.corr(people.weight), abs=0.02)
    assert drawn.spread == pytest.approx(1, abs=0.04)
    assert drawn.rmse / best.rmse == pytest.approx(2**0.5, rel=0.08)


def test_the_means_r2_comes_from_the_distance_between_columns():
    apart, together = (pooled_r2_lesson(sample("yeast"), share) for share in (1.0, 0.0))
    assert apart.r2 == pytest.approx(0.75, abs=0.06)
    assert together.r2 < 0.03
    assert apart.rmse == pytest.approx(together.rmse)


def test_the_papers_example_comes_out_as_in_the_paper():
    one, two = layers_lesson(STEPS[1]), layers_lesson(STEPS[3])
    assert (one.tree.nodes[0].rows, two.tree.nodes[0].rows) == (9, 15)
    assert (one.table[CLASS][5], two.table[CLASS][5]) == ("AP", "L")


def test_straight_lines_err_more_in_runs_and_both_pictures_show_the_same_weeks():
    table = SAMPLES["co2"].read()
    free, runs = (runs_lesson(table.frame, table.schema, "co2", p) for p in ("free", "runs"))
    assert free.rows["time"].equals(runs.rows["time"])
    assert runs.errors["runs"] > 3 * runs.errors["free"]
    assert f"{runs.errors['runs'] / runs.errors['free']:.1f} times" in runs.conclusion
    shown = (runs.rows["filled"] - runs.rows["true"]).pow(2).mean() ** 0.5
    assert shown == pytest.approx(runs.errors["runs"], rel=0.5)
