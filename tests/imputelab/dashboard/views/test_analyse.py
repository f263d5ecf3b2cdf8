import pytest

from tests.evaluation.inference.examples import hidden, regression
from tests.imputelab.dashboard.visiting import Visit


@pytest.mark.parametrize("sample", ["auto_mpg", "pima", "co2", "gapminder"])
def test_the_first_model_can_be_fitted(sample):
    visit = Visit(sample, analyse_draws="5").open("Analyse")
    assert not visit.app.error
    assert len(visit.table("estimates"))
    assert not visit.awkward_phrases


def test_a_typed_formula_starts_from_the_picked_one_and_its_faults_are_said():
    visit = (
        Visit()
        .upload(regression())
        .open("Analyse", analyse_terms=["z", "x"], analyse_crossed=["z × x"])
    )
    assert visit.set(analyse_typed=True).app.text_input[0].value == "y ~ z + x + z:x"
    assert "has no column “w”" in visit.set(analyse_formula="y ~ w").text


def test_a_finished_trial_goes_into_the_report():
    visit = Visit().upload(hidden(regression(60)[["y", "x"]], "y", by="x"))
    visit.tab("Analyse", "Drawn and known")
    assert "The draws of “y” average" in visit.text
    assert "held the truth" in visit.set(analyse_tab="Trial").press("Run the trial").text
    report = visit.set(analyse_tab="Report").download("the report")[1]
    assert "A trial on this table" in report
    assert "--trial" in report
