from dataclasses import replace

from pandas.testing import assert_series_equal

from evaluation import Experiment
from imputelab.dashboard.views.compare import saved
from imputelab.files import ReadSettings
from tests.imputelab.dashboard.visiting import Visit


def compared(sample="iris", **choices):
    choices = {"own.methods": ["median"], "repeats": 2} | choices
    return Visit(sample, **choices).open("Compare").press("Run the comparison")


def saved_text(visit):
    return visit.download("Save this experiment")[1]


def with_codes(visit, *codes):
    settings = ReadSettings(column_missing=codes)
    visit.space.use(replace(visit.space.table.source, settings=settings).read())
    return visit


def test_the_saved_experiment_is_that_of_the_scores_on_screen():
    visit = compared().set(repeats=7, percent=20)
    experiment = Experiment.from_toml(saved_text(visit))
    assert (experiment.repeats, list(experiment.grid.ratios)) == (2, [0.1])
    scores = experiment.run(visit.space.table.frame, workers=1)
    assert_series_equal(scores["rmse"], visit.table("Scores")["rmse"])
    assert Experiment.from_toml(visit.download("settings now chosen")[1]).repeats == 7


def test_a_loaded_experiment_and_the_users_codes_leave_each_other_alone():
    first = compared("pima")
    visit = with_codes(Visit("pima"), ("glucose", "0"))
    saved.load(visit.space, saved_text(first))
    assert "It names Median" in visit.open("Compare").text
    assert "reads the table in its own way" in visit.text
    assert visit.space.table.frame["glucose"].isna().sum() == 5
    visit.press("Run the comparison")
    assert "other settings than" not in with_codes(visit, ("insulin", "0")).set().text
    assert_series_equal(visit.table("Scores")["rmse"], first.table("Scores")["rmse"])


def test_an_experiment_on_another_sample_offers_to_switch():
    visit = Visit("bupa")
    saved.load(visit.space, saved_text(compared(seed=5)))
    assert "made for another table" in visit.open("Compare").text
    assert "experiment on iris, with seed 5" in visit.text
    visit.press("Switch to Iris").press("Run the comparison")
    assert visit.space.table.title == "Iris"
    assert set(visit.table("Scores")["method"]) == {"median", "mean"}


def test_settings_made_on_impute_are_offered():
    visit = compared(method="ci", **{"ci.k": 8, "added": ["knn(k=-1)", "x(", 3]})
    assert "This comparison doesn't use them" in visit.text
    visit.press("Add CI (k=8)").press("Run the comparison")
    assert set(visit.table("Scores")["method"]) == {"median", "ci(k=8)", "mean"}


def test_earlier_comparisons_can_be_set_side_by_side_and_opened():
    visit = compared().set(repeats=3).press("Run the comparison").set(compare_tab="Side by side")
    assert len(visit.app.get("plotly_chart")) == 2
    assert visit.press("Open it").table("Scores")["repeat"].nunique() == 2
    for repeats in range(4, 9):
        visit.set(repeats=repeats).press("Run the comparison")
    assert [job.result.design.repeats for job in visit.space.slot("compare").results] == [
        *range(4, 9)
    ]


def test_skipped_runs_are_explained_on_every_tab():
    grid = {"design": "own", "percents": [5, 50], "patterns": ["simple"]}
    visit = compared(**grid)
    for tab in [tab.label for tab in visit.app.tabs]:
        assert "Skipped 50%" in visit.set(compare_tab=tab).text
        assert not visit.awkward_phrases, tab
    assert "skipped" in visit.set(compare_tab="Table").download("by_combination")[1].decode()
    assert "of 1 combination." in visit.text
