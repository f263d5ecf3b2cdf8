import os
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from imputelab.cli.arguments import main
from imputelab.files import ReadSettings, read_table
from imputelab.workflows import compare as workflow
from imputers.table.schema_file import schema_to_toml
from tests.imputelab.dashboard.visiting import Visit
from tests.tables import ROOT, related

QUICK = ["--methods", "median", "--repeats", "2"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    related().to_csv("data/people.csv", index=False)


def test_the_page_and_the_command_give_one_verdict(capsys):
    assert main(["compare", "data/people.csv", *QUICK, "--ratios", "10%"]) == 0
    visit = Visit("iris").upload(pd.read_csv("data/people.csv"))
    visit.open("Compare", repeats=2, **{"own.methods": ["median"]}).press("Run the comparison")
    assert capsys.readouterr().out.partition("\n")[0] in visit.text


def test_a_saved_experiment_holds_the_schema_that_it_was_given():
    related().assign(code=np.arange(120) % 3).to_csv("coded.csv", index=False)
    schema = read_table("coded.csv", ReadSettings(categorical=("code",), leave=("age",))).schema
    Path("schema.toml").write_text(schema_to_toml(schema), encoding="utf-8")
    first = ["--schema", "schema.toml", "-o", "a.csv", "--save", "e.toml"]
    assert main(["compare", "coded.csv", *QUICK, *first]) == 0
    Path("schema.toml").unlink()
    assert main(["compare", "e.toml", "-o", "b.csv"]) == 0
    before, after = (pd.read_csv(name).drop(columns="seconds") for name in ("a.csv", "b.csv"))
    assert before.equals(after)
    assert set(after["cells"]) == {0.05 * 120 * 5}


def test_the_stored_journal_is_accepted_with_a_line(capsys):
    shutil.copy(ROOT / "tests/stored/version_1.journal", "scores.csv.journal")
    assert main(["compare", str(ROOT / "tests/stored/version_1.toml"), "-o", "scores.csv"]) == 0
    assert capsys.readouterr().err.count("made again") == 1
    assert len(pd.read_csv("scores.csv")) == 36


@pytest.mark.parametrize("written", ["data\\\\people.csv", "D:/survey/people.csv"])
def test_a_table_is_found_from_a_path_of_another_system(written):
    assert main(["compare", "data/people.csv", *QUICK, "--save", "e.toml"]) == 0
    text = Path("e.toml").read_text(encoding="utf-8")
    assert 'name = "data/people.csv"' in text
    place = Path("e.toml" if written.startswith("data") else "data/e.toml")
    place.write_text(text.replace("data/people.csv", written), encoding="utf-8")
    assert main(["compare", str(place)]) == 0


def test_a_table_on_another_drive_is_named_in_full(monkeypatch):
    def across_drives(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", across_drives)
    assert main(["compare", "data/people.csv", *QUICK, "--save", "e.toml"]) == 0
    name = tomllib.loads(Path("e.toml").read_text(encoding="utf-8"))["table"]["name"]
    assert name == Path("data/people.csv").resolve().as_posix()


def test_a_wide_table_gets_an_estimate_and_the_names_left_out_before_the_work(monkeypatch, capsys):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    pd.DataFrame(np.random.default_rng(0).normal(size=(300, 200))).add_prefix("x").to_csv("w.csv")
    monkeypatch.setattr(workflow, "estimate_seconds", lambda *_, **__: 300.0)
    monkeypatch.setattr("imputelab.cli.compare.compare_file", interrupt)
    assert main(["compare", "w.csv", "--workers", "1"]) == 130
    said = capsys.readouterr().err
    assert "This will take about 5 minutes." in said
    assert "too slow" in said
    assert "LDI" in said
