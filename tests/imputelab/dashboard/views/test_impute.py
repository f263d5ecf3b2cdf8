import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from imputelab.dashboard.views.impute.downloads import EXPERIMENT
from imputers.table.rules import parse_rule
from tests.imputelab.dashboard.visiting import Visit
from tests.tables import related, with_gaps

MINE = with_gaps(related().round(1), 0.05)


def archive_of(visit):
    name, data = visit.press("Draw and pool").download("draws")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return name, {file: pd.read_csv(archive.open(file)) for file in archive.namelist()}


def test_the_users_own_file_is_the_same_whatever_is_hidden():
    visit = Visit().upload(MINE).tab("Impute", "Download")
    unhidden = visit.download("Download the filled file")
    assert visit.press("Hide 10%").download("Download the filled file") == unhidden
    assert visit.space.gaps.ratio


def test_the_experiment_is_named_so_and_holds_the_fills_on_the_screen():
    visit = Visit().upload(MINE).tab("Impute", "Download", hide=True, version=EXPERIMENT)
    assert visit.download("Download the experiment")[0] == "experiment_mine_filled.csv"
    on_screen = visit.space.finished["fill"].result.imputation.table
    assert_frame_equal(
        visit.table("the experiment"),
        on_screen.astype(dict.fromkeys(on_screen.select_dtypes("category"), str)),
        check_dtype=False,
    )


def test_draws_of_the_users_file_keep_every_known_cell():
    visit = Visit().upload(MINE).tab("Impute", "Multiple imputation", hide=True, draws=2)
    name, draws = archive_of(visit)
    assert (name, list(draws)) == ("draws.zip", ["mine_filled_1.csv", "mine_filled_2.csv"])
    for draw in draws.values():
        assert draw.notna().all(axis=None)
        assert (draw == MINE)[MINE.notna()].all(axis=None)
    assert "2 draws of your file" in visit.set(version=EXPERIMENT, draws=3).text
    name, draws = archive_of(visit)
    assert {file.partition("_")[0] for file in (name, *draws)} == {"experiment"}


def test_impute_can_unhide():
    visit = Visit("penguins").open("Impute").press("Unhide")
    assert not visit.space.gaps.ratio
    assert "Hide 10% of the cells" in visit.text


def test_the_papers_four_scores_come_first():
    app = Visit("iris").tab("Impute", "Scores").app
    assert [metric.label for metric in app.metric][:4] == ["R²", "d₂", "RMSE", "MAE"]


def test_a_column_that_nobody_ignored_is_not_called_so():
    names = pd.Series([f"Customer {n}" for n in range(len(MINE))]).mask(lambda s: s.index < 3)
    text = Visit().upload(MINE.assign(name=names)).open("Impute").text
    assert "3 cells in “name”" in text
    assert "ignored" not in text


def test_a_computed_cell_is_explained_by_its_rule():
    rent, food = np.random.default_rng(0).integers(100, 900, (2, 80))
    table = pd.DataFrame({"rent": rent, "food": food, "total": rent + food}, dtype="Int64")
    table.loc[4, "total"] = None
    visit, rule = Visit().upload(table), parse_rule("total = rent + food", table.columns)
    visit.space.use_schema(replace(visit.space.table.schema, findings=(rule,)))
    text = visit.open("Impute").text
    assert f"Row 5: total is filled with {rent[4] + food[4]:,}." in text
    assert "by the rule: total = rent + food" in text


def test_a_cell_has_one_90_percent_range():
    visit = Visit("iris", method="mosaic", column="petal_length").open("Impute")
    row, low, high = re.search(
        r"Row (\d+): .*?runs from (\S+) to (\S+)\. ", visit.text, re.S
    ).groups()
    cells = (
        visit.set(impute_tab="Uncertainty").table("uncertainty.csv").set_index(["row", "column"])
    )
    assert cells.loc[(int(row), "petal_length"), ["lower", "upper"]].tolist() == [
        float(low),
        float(high),
    ]


def test_ordered_categories_are_charted_in_their_order():
    order = ["disagree", "neutral", "agree"]
    answers = np.repeat(["agree", "neutral", "disagree"], len(MINE) // 3)
    visit = Visit().upload(MINE.assign(answer=answers))
    schema = visit.space.table.schema.with_column("answer", kind="ordered", order=tuple(order))
    visit.space.use_schema(schema)
    for tab in ("Distributions", "Categories"):
        visit.tab("Impute", tab, hide=True, column="answer", category="answer")
        spec = visit.app.get("plotly_chart")[0].proto.spec
        assert re.findall("disagree|neutral|agree", spec)[:3] == order


@pytest.mark.parametrize("percent", [1, 60])
@pytest.mark.parametrize("method", ["mean", "ci", "dmi"])
def test_sentences_hold_at_the_ends_of_the_controls(method, percent):
    visit = Visit("iris", method=method, percent=percent, pattern="free").open("Impute")
    for tab in [tab.label for tab in visit.app.tabs]:
        assert not visit.set(impute_tab=tab).awkward_phrases, tab
    assert not visit.tab("Trees", "Why two layers?").awkward_phrases
