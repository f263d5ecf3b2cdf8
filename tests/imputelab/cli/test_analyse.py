"""`imputelab analyse`, and that the page, the command and the report agree."""

import html
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from tests.evaluation.inference.examples import hidden, regression
from tests.imputelab.dashboard.visiting import Visit

TABLE = hidden(hidden(regression(150).round(2), "x"), "site", seed=1).rename(
    columns={"x": "x [kg]"}
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("mine.csv", index=False, sep=";", decimal=",")


def test_page_command_and_report_give_one_answer(run):
    visit = Visit().upload(Path("mine.csv").read_bytes())
    visit.open(
        "Analyse", analyse_terms=["x [kg]", "site"], analyse_squared=["x [kg]"], analyse_draws="5"
    )
    figures = visit.table("estimates")
    visit.set(analyse_tab="Tipping point", analyse_shift="site", analyse_category="north")
    tipping = visit.text
    visit.set(analyse_tab="Report")
    report, long = visit.download("the report")[1], visit.download("all draws")[1]
    command, python = (html.unescape(text) for text in re.findall("<pre>(.*?)</pre>", report, re.S))
    said = json.loads(
        run(f"{command.removeprefix('imputelab')} --json --report r.html --long d.csv").out
    )
    assert said["formula"] == "y ~ `x [kg]` + site + I(`x [kg]`^2)"
    pd.testing.assert_frame_equal(pd.DataFrame(said["comparison"]), figures)
    assert said["conclusion"] in tipping
    assert said["sensitivity"]["sentence"] in tipping
    assert Path("r.html").read_text(encoding="utf-8") == report
    assert Path("d.csv").read_bytes() == long
    exec(python, names := {})
    assert names["result"].to_dict()["table"] == said["table"]


def test_the_long_file_spells_a_missing_category_as_r_does(run):
    run("analyse mine.csv 'y ~ site' --draws 2 --long d.csv")
    long = pd.read_csv("d.csv", keep_default_na=False)
    assert list(long) == [".imp", ".id", *TABLE]
    assert (long.site == "NA").groupby(long[".imp"]).sum().tolist() == [
        TABLE.site.isna().sum(),
        0,
        0,
    ]


def test_a_logistic_regression_shows_odds_ratios(run):
    said = run("analyse penguins 'sex ~ body_mass_g + species' --draws 3").out
    assert "Odds ratio" in said
    assert "A logistic regression of “sex[male]”" in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("'y ~ x [kg]'", "Did you mean `x [kg]`"),
        ("'y ~ site' --draws 1", "at least 2"),
        ("'y ~ site' --draws 2 --shift z", "No value of “z”"),
        ("'y ~ site' --long d.xlsx", "CSV"),
        ("'y ~ site' --long mine.csv", "never overwritten"),
    ],
)
def test_bad_input_is_one_line(run, arguments, cause):
    said = run(f"analyse mine.csv {arguments}", status=2)
    assert cause in said.err
    assert (said.out, said.err.count("\n")) == ("", 1)
