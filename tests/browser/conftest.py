import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import QUIET, Visitor, serving


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def url(browser):
    with serving() as (url, _):
        yield url


@pytest.fixture
def arrive(browser, url):
    """Makes a new visitor, with a browser profile of their own."""
    visitors = []

    def arrive(path="", at=url):
        visitors.append(Visitor(browser, at))
        return visitors[-1].open(path)

    yield arrive
    for visitor in visitors:
        assert visitor.stray_requests() == []
        visitor.context.close()
