"""The wheel holds all that the commands need, far from the checkout."""

import subprocess
import sys
import zipfile

import pytest

from tests import messy
from tests.browser.driving import serving
from tests.tables import ROOT


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, unpacked into a folder that comes first on the path of `python -m`."""
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
        tops = {name.partition("/")[0] for name in wheel.namelist() if ".dist-info/" not in name}
    assert tops == {"imputers", "evaluation", "imputelab"}
    return folder


def test_compare_finds_the_samples(installed):
    command = [sys.executable, "-m", "imputelab.cli", "compare", "iris", "--methods", "knn"]
    done = subprocess.run(command, cwd=installed, capture_output=True, text=True, check=True)
    assert "KNN did best" in done.stdout


def test_app_opens_a_file_with_the_shipped_settings(installed, arrive):
    (installed / "mine.csv").write_bytes(messy.european())
    command = [sys.executable, "-m", "imputelab.cli", "app", "mine.csv", "--port"]
    with serving(command, installed) as (url, _):
        visitor = arrive(at=url).sees("mine.csv has 40 rows").go_to("Gaps").sees("12 of 120 cells")
        assert not visitor.page.get_by_test_id("stSidebarNav").count()
