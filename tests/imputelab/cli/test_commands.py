import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evaluation import compare
from imputelab.cli import compare as compare_command
from imputelab.files import ReadSettings, read_table
from imputelab.samples import SAMPLES
from imputelab.workflows.recipes import Recipe
from imputers import progress
from tests import messy
from tests.tables import related, with_gaps


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("messy.csv").write_bytes(messy.european())


def test_impute_keeps_the_form_and_defaults_to_mosaic(run):
    said = run("impute messy.csv -o out.csv")
    fills = messy.only_gaps_differ(messy.european(), Path("out.csv").read_bytes())
    assert len(fills) == 12
    assert all(re.fullmatch(r"\d+,\d\d?", fill) for fill in fills)
    assert said.out.startswith("Mosaic filled 12 cells in 40 rows")


def test_the_mean_by_hand(run):
    Path("t.csv").write_text("a,b,c\n1.0,7,1\n-1,8,\n2.0,?,3\n6.0,9,2\n")
    said = run("impute t.csv -o out.csv --method mean --missing -1 --ignore c --mark")
    assert pd.read_csv("out.csv").iloc[:, :3].fillna(0).to_numpy().tolist() == [
        [1, 7, 1],
        [3, 8, 0],
        [2, 8, 3],
        [6, 9, 2],
    ]
    assert pd.read_csv("out.csv")["a_filled"].tolist() == [0, 1, 0, 0]
    assert "left 1 gap" in said.out


def test_intervals_stand_beside_filled_cells_only(run):
    run("impute penguins -o out.csv --intervals")
    given, filled = pd.read_csv(SAMPLES["penguins"].path), pd.read_csv("out.csv")
    gaps = given["body_mass_g"].isna()
    assert filled["body_mass_g_lower"].notna().equals(gaps)
    assert (
        filled["body_mass_g"]
        .between(filled["body_mass_g_lower"], filled["body_mass_g_upper"])
        .equals(gaps)
    )
    assert filled["sex_probability"].notna().equals(given["sex"].isna())


def test_draws_differ_in_the_gaps_alone(run):
    run("impute messy.csv -o out.csv --draws 3")
    drawn = [
        messy.only_gaps_differ(messy.european(), Path(f"out_{n}.csv").read_bytes())
        for n in (1, 2, 3)
    ]
    assert len({tuple(fills) for fills in drawn}) == 3
    assert "--force" in run("impute messy.csv -o out.csv --draws 2", status=2).err
    assert "out_3.csv and any" in run("impute messy.csv -o out.csv --draws 2 --force").err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("impute absent.csv -o out.csv", "no file 'absent.csv'"),
        ("impute messy.csv -o messy.csv", "never overwritten"),
        ("impute messy.csv -o nowhere/out.csv", "does not exist"),
        ("impute messy.csv -o out.csv --method best", "no method 'best'"),
        ("impute messy.csv -o out.csv --method 'ci(k=99)'", "Lower k"),
        ("impute messy.csv -o out.csv --method 'edi(size=3)'", "no setting 'size'"),
        ("impute messy.csv -o out.csv --method edi --draws 2", "no draws"),
        ("impute messy.csv -o out.csv --ignore Alter", "no column 'Alter'"),
        ("impute messy.csv -o out.csv --seed -1", "--seed"),
        ("impute messy.csv", "--output"),
        ("compare iris --ratios lots", "no ratio"),
        ("compare iris --ratios 90% --patterns simple", "highest possible"),
        ("compare messy.csv --patterns medium", "columns"),
        ("compare iris --save x.csv -o x.csv", "two outputs"),
        ("triage messy.csv --outcome Alter", "no column 'Alter'"),
        ("triage messy.csv --report messy.csv", "never overwritten"),
        ("app absent.csv", "does not exist"),
    ],
)
def test_bad_input_is_status_2_and_one_line(run, line, cause):
    said = run(line, status=2)
    assert cause in said.err
    assert (said.out, said.err.count("\n")) == ("", 1)
    assert [path.name for path in Path().iterdir()] == ["messy.csv"]
    assert Path("messy.csv").read_bytes() == messy.european()


def test_compare_gives_the_librarys_scores(run):
    said = run("compare iris --methods emi 'ci(k=3)' --ratios 0.05,10% --repeats 3 -o scores.csv")
    expected = compare(SAMPLES["iris"].read().frame, ["emi", "ci(k=3)"], [0.05, 0.1], repeats=3)
    np.testing.assert_allclose(pd.read_csv("scores.csv")["rmse"], expected["rmse"])
    assert "did best" in said.out


def test_a_saved_experiment_repeats_and_refuses_another_table(run):
    Path("kept").mkdir()
    run("compare messy.csv --methods emi --repeats 2 --ignore Ort -o a.csv --save kept/e.toml")
    run("compare kept/e.toml -o b.csv")
    first, second = (pd.read_csv(name).drop(columns="seconds") for name in ("a.csv", "b.csv"))
    assert first.equals(second)
    Path("messy.csv").write_bytes(messy.european(41))
    assert "another table" in run("compare kept/e.toml", status=2).err


def test_an_interrupted_comparison_resumes(run, monkeypatch):
    def interrupt(done, stage):
        if stage and done > 0.5 and Path("s.csv.journal").exists():
            raise KeyboardInterrupt

    line = "compare iris --methods emi --repeats 6 --workers 1 -o s.csv"
    with monkeypatch.context() as patch:
        patch.setattr(compare_command, "progress_bar", lambda _: progress.watching(interrupt))
        run(line, status=130)
    assert Path("s.csv.journal").exists()
    assert not Path("s.csv").exists()
    run(line)
    assert pd.read_csv("s.csv").groupby("method")["repeat"].agg(list).tolist() == [[*range(6)]] * 2
    assert not Path("s.csv.journal").exists()


def test_triage_and_both_recipes_write_the_same_file(run):
    verdict = json.loads(run("triage messy.csv --json -o out.csv --report r.html --mark").out)
    assert verdict["columns"]["Länge"]["beats_mean"]
    assert "Länge" in Path("r.html").read_text(encoding="utf-8")
    expected = Path("out.csv").read_bytes()
    for repeat in (
        lambda: run(verdict["command"].removeprefix("imputelab")),
        lambda: exec(verdict["python"], {}),
    ):
        Path("out.csv").unlink()
        repeat()
        assert Path("out.csv").read_bytes() == expected


def test_a_recipe_survives_awkward_names_and_settings(run):
    names = ["a,b", 'it\'s "x"', "--n=1", "$(kind)", "town"]
    table = with_gaps(related().round({"age": 0})).set_axis(names, axis=1)
    table.to_csv("-my file.csv", sep="\t", index=False)
    settings = ReadSettings(
        separator="\t", missing=("-1",), column_missing=(("--n=1", "30.0"),), ignore=("a,b",)
    )
    recipe = Recipe(
        read_table("-my file.csv", settings), "-my file.csv", "emi", 3, "o.csv", outcome=names[1]
    )
    exec(recipe.python, {})
    expected = Path("o.csv").read_bytes()
    run(recipe.command.removeprefix("imputelab"))
    assert Path("o.csv").read_bytes() == expected
    gaps = pd.read_csv(io.BytesIO(expected), sep="\t").isna().any()
    assert gaps.tolist() == [True, True, False, False, False]


def test_replicate_prints_our_figures_beside_the_papers(run):
    said = run("replicate --repeats 2 --workers 1").out
    assert re.search(r"\| EDI \| .* \| 0\.\d+ ± 0\.\d+ \(0\.090\) \|", said)
    assert said.count("| Pima |") >= 3
