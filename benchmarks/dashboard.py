"""The dashboard in a browser: the first result, a redraw, and a class of twenty.

python -m benchmarks.dashboard   (Linux; needs Chromium and the `dev` extra)
"""

import os
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from tests.browser.driving import QUIET, Visitor, serving

VISITORS = 20


def seconds(step: Callable[[], object]) -> float:
    start = time.monotonic()
    step()
    return time.monotonic() - start


def first_impression(browser: Any, label: str) -> None:
    start = time.monotonic()
    with serving() as (url, _):
        visitor = Visitor(browser, url)
        visitor.page.goto(url)
        visitor.sees("Auto MPG has")
        page = time.monotonic() - start
        visitor.sidebar.get_by_role("link", name="Impute").click()
        visitor.sees("less squared error")
        result = time.monotonic() - start
        visitor.settle()  # until the other methods have been fitted
        every = time.monotonic() - start
        print(
            f"{label}: first page {page:.1f} s, first result {result:.1f} s, "
            f"all methods {every:.0f} s"
        )
        visitor.context.close()


def redraw(visitor: Visitor) -> None:
    visitor.open("Impute")
    times = []
    for method in ("EMI", "DMI", "LDI", "ESI", "IBLLS", "CI", "LSI"):
        box = visitor.page.get_by_role("combobox", name="Method")
        box.click()
        box.fill(f"{method}:")
        option = visitor.page.get_by_role("option", name=re.compile(f"^{method}:"))
        option.hover()
        start = time.monotonic()
        option.click()
        visitor.page.wait_for_function(f"document.body.innerText.includes('cells, {method} has')")
        times.append(time.monotonic() - start)
        visitor.settle()
    print(f"Another method on the Impute page: {statistics.median(times):.2f} s (median)")
    visitor.context.close()


def classroom(students: Any, browser: Any, url: str, own_seeds: bool) -> None:
    visitors = [Visitor(students, url) for _ in range(VISITORS)]
    for place, visitor in enumerate(visitors):
        visitor.open(f"Compare?sample=auto_mpg&seed={(place + 1) * own_seeds}")
    latecomer = Visitor(browser, url).open()
    start = time.monotonic()
    for visitor in visitors:
        visitor.page.get_by_role("button", name="Run the comparison").dispatch_event("click")
    latecomer.page.get_by_role("tab", name="Column roles").click()
    answer = seconds(lambda: latecomer.sees("Class column"))
    verdicts = {
        visitor.sees("did best").main.get_by_text("did best").inner_text() for visitor in visitors
    }
    print(
        f"{VISITORS} visitors, {'each with their own seed' if own_seeds else 'all alike'}: "
        f"{len(verdicts)} different verdicts after {time.monotonic() - start:.0f} s; "
        f"meanwhile a page answered in {answer:.1f} s"
    )
    for visitor in [*visitors, latecomer]:
        visitor.settle().context.close()


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as kernels:
        os.environ["NUMBA_CACHE_DIR"] = kernels
        path = shutil.which("chromium")
        launch = partial(playwright.chromium.launch, executable_path=path, args=QUIET)
        browser = launch()
        first_impression(browser, "Nothing compiled")
        first_impression(browser, "Later starts")
        with serving() as (url, server):
            redraw(Visitor(browser, url))
            students = launch()  # so that the latecomer does not queue in their browser
            classroom(students, browser, url, own_seeds=False)
            classroom(students, browser, url, own_seeds=True)
            status = Path(f"/proc/{server.pid}/status").read_text()
            print("The server's peak memory:", re.findall(r"VmHWM:\s*(.*)", status)[0])


if __name__ == "__main__":
    main()
