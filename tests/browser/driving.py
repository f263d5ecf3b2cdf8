"""A real server on the loopback address, and a visitor who drives it in Chromium."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.tables import ROOT

PATIENCE = 180_000  # milliseconds; a cold server may be compiling
STREAMLIT = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.port")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=PATIENCE)


@contextmanager
def serving(command=STREAMLIT, folder=ROOT):
    """Run `command`, which takes the port last. Yields the server's URL and its process."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    server = subprocess.Popen([*command, str(port)], cwd=folder, env=environment)
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}", server
    finally:
        server.terminate()
        try:
            server.wait(20)
        finally:
            server.kill()


class Visitor:
    def __init__(self, browser, url, **context):
        self.url, self.requests = url, []
        self.context = browser.new_context(viewport={"width": 1280, "height": 720}, **context)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.main = self.page.get_by_test_id("stMain")
        self.sidebar = self.page.get_by_test_id("stSidebar")

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.sidebar.get_by_text("of its own").wait_for()
        return self.settle()

    def settle(self):
        """Wait until no script and no job has been running for a moment."""
        self.page.evaluate("window.busyAt = performance.now()")
        self.page.wait_for_function(
            """() => {
                const busy = document.querySelector(
                    '[data-test-script-state]:not([data-test-script-state=notRunning]),' +
                    '[data-testid=stProgress], [data-testid=stSkeleton], [data-stale=true]');
                if (busy) window.busyAt = performance.now();
                return performance.now() - window.busyAt > 500;
            }"""
        )
        assert not self.page.get_by_test_id("stException").count()
        assert "failed unexpectedly" not in self.text
        return self

    @property
    def text(self):
        return self.main.inner_text()

    def sees(self, text):
        expect(self.main.get_by_text(text).first).to_be_visible()
        return self

    def go_to(self, name):
        self.sidebar.get_by_role("link", name=name).click()
        expect(self.page).to_have_title(f"{name} · ImputeLab")
        return self.settle()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.settle()

    def tab(self, name):
        return self.press(name, "tab")

    def flip(self, label):
        self.page.get_by_text(label).click()
        return self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def upload(self, name, data, place=None):
        field = (place or self.main).locator("input[type=file]")
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            field.set_input_files(
                {"name": name, "mimeType": "application/octet-stream", "buffer": data}
            )
        return self.settle()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        return Path(started.value.path()).read_bytes()

    def chart(self, key):
        chart = self.main.locator(f".st-key-{key} .js-plotly-plot")
        expect(chart.locator(".trace, .hm").first).to_be_attached()
        return chart

    def click_point(self, key, index):
        point = self.chart(key).locator(".scatterlayer .trace").last.locator(".point").nth(index)
        point.scroll_into_view_if_needed()
        box = point.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.page.locator(".hovertext").first.wait_for()
        self.page.mouse.down()
        self.page.mouse.up()
        return self.settle()

    def stray_requests(self):
        """Requests for anything but the server's own program files, uploads and downloads."""
        own = ("/static/", "/_stcore/", "/media/", "/favicon")
        pages = ("", "Gaps", "Impute", "Compare", "Trees", "Triage", "Analyse", "Learn")
        return [
            url
            for url in self.requests
            if not url.startswith(("data:", "blob:"))
            and not (
                url.startswith(self.url)
                and (any(part in url for part in own) or urlsplit(url).path[1:] in pages)
            )
        ]
