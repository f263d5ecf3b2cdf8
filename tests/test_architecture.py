"""Imports run one way, and only the dashboard knows of Streamlit."""

import ast
import importlib
import subprocess
import sys
from collections import Counter

import pytest

from tests.tables import ROOT

LAYERS = ["imputers", "evaluation", "imputelab", "pages"]
PUBLIC = ["imputers", "evaluation", "evaluation.missingness", "imputelab.files"]
SCREENS = {"streamlit", "plotly", "altair", "typer", "rich", "jinja2"}
SOURCES = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield node.module


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way(layer):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], "app", "tests", "benchmarks"}
    if layer != "imputelab":
        forbidden |= SCREENS
    found = {
        (path.name, name)
        for path in (ROOT / layer).rglob("*.py")
        for name in imported(path)
        if name.partition(".")[0] in forbidden
    }
    assert not found


def test_only_the_dashboard_imports_streamlit():
    users = {path for path in SOURCES if any(n.startswith("streamlit") for n in imported(path))}
    assert users
    assert all("dashboard" in path.parts or path.parent.name == "pages" for path in users)


def test_help_loads_no_heavy_library():
    program = (
        "import sys; from imputelab.cli import main; main(['--help']); main(['impute', '--help']);"
        "sys.exit(', '.join({'numba', 'streamlit', 'pandas'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "triage" in done.stdout


def test_no_class_name_is_defined_twice():
    modules = (ast.parse(path.read_text(encoding="utf-8")) for path in SOURCES)
    names = Counter(n.name for module in modules for n in module.body if type(n) is ast.ClassDef)
    assert [name for name, times in names.items() if times > 1] == []


@pytest.mark.parametrize("package", PUBLIC)
def test_every_export_is_documented_with_an_example(package):
    module = importlib.import_module(package)
    exports = {name: getattr(module, name) for name in module.__all__}
    documented = {n: e.__doc__ or "" for n, e in exports.items() if callable(e)}
    assert [name for name, text in documented.items() if ">>>" not in text] == []
