import re

import pytest

from tests.tables import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page):
    text, names = (ROOT / "docs" / page).read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", text, flags=re.DOTALL):
        exec(example, names)
    return names


def test_the_librarys_examples_run():
    names = run_examples("library.md")
    assert names["why"].value == names["filled"]["horsepower"][32]


def test_mosaics_example_runs():
    names = run_examples("mosaic.md")
    assert names["mean"].lower < names["cars"]["horsepower"].mean() < names["mean"].upper


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
