"""A visitor without a browser: the pages run under Streamlit's AppTest, on one workspace."""

import io
import re
from unittest.mock import patch

import pandas as pd
from streamlit.testing.v1 import AppTest

from imputelab.dashboard.frame import PAGES, WORKSPACE
from imputelab.dashboard.state.loaded import Source
from imputelab.dashboard.state.store import STORE
from imputelab.files import ReadSettings
from tests.tables import ROOT

PATIENCE = 180
AWKWARD = re.compile(
    r"[-−]0(?:\.0+)?%|\bnan\b|\binf\b|the [01] complete|about (?:over|under)|\b0% (?:less|more)"
    r"|(?<![\d.,])1 (?:more )?(?:hidden )?(?:notes|rows|cells|leaves|steps|methods|columns)\b"
)


class Visit:
    def __init__(self, sample=None, **choices):
        self.name, self.space = STORE.create()
        if sample:
            self.space.use(Source.of_sample(sample).read())
        self.space.choices.update(choices)

    def upload(self, data, name="mine.csv"):
        """`data` is a file's bytes, or a frame."""
        data = data if isinstance(data, bytes) else data.to_csv(index=False).encode()
        self.space.use(Source(name, ReadSettings(), data).read())
        return self

    def open(self, page, wait=True, **choices):
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=PATIENCE)
        self.app.switch_page(PAGES[page][0]).session_state[WORKSPACE] = self.name
        return self.set(wait, **choices)

    def set(self, wait=True, **choices):
        """Set controls, and run the page until no job is left."""
        self.space.choices.update(choices)
        self.app.run()
        while wait and self.app.get("progress"):
            for job in filter(None, [slot.job for slot in self.space.all_slots()]):
                assert job.wait(PATIENCE)
            self.app.run()
        assert not self.app.exception, self.app.exception[0]
        assert "failed unexpectedly" not in self.text
        return self

    def press(self, label, wait=True):
        next(button for button in self.app.button if label in button.label).click()
        return self.set(wait)

    def download(self, label):
        """The name and contents of the file behind a download button."""
        offered = []

        def button(shown, data, name, **looks):
            offered.append((shown, name, data))

        with patch("streamlit.download_button", button):
            self.set()
        name, data = next(offer[1:] for offer in offered if label in offer[0])
        return name, data()

    def table(self, label):
        return pd.read_csv(io.BytesIO(self.download(label)[1]))

    def tab(self, page, name, **choices):
        return self.open(page, **{f"{page.lower()}_tab": name}, **choices)

    @property
    def text(self):
        """The page's sentences and its buttons' labels."""
        kinds = ("markdown", "caption", "warning", "error", "text")
        lines = [element.value for kind in kinds for element in self.app.get(kind)]
        lines += [button.label for button in self.app.button]
        lines += [button.proto.label for button in self.app.get("download_button")]
        return re.sub(r"`+ ?| `+|\*\*", "", "\n".join(lines))

    @property
    def awkward_phrases(self):
        return AWKWARD.findall(self.text)
