"""One small table, and ways to read and fill its many spellings."""

import numpy as np
import pandas as pd

from imputelab.files import ReadSettings, read_table

HEADER = ["town", "height", "income"]
ROWS = [
    ["Köln", "1.85", "41200"],
    ["São Paulo", "", "38750"],
    ["Köln", "1.62", "950"],
    ["", "1.70", "-1200"],
    ["Zürich", "1.91", ""],
    ["São Paulo", "1.55", "27300"],
    ["Zürich", "1.78", "1264000"],
    ["Köln", "1.66", "33100"],
]
CLEAN = pd.DataFrame(
    {
        "town": pd.Categorical([row[0] or None for row in ROWS]),
        "height": [1.85, np.nan, 1.62, 1.7, 1.91, 1.55, 1.78, 1.66],
        "income": [41200, 38750, 950, -1200, np.nan, 27300, 1264000, 33100],
    }
)
FILLS = {"town": "Köln", "height": 1.8, "income": 5000.0}


def text(rows=ROWS, *, header=HEADER, separator=",", above="", below="", end="\n"):
    lines = [header, *rows] if header else rows
    return above + "".join(separator.join(line) + end for line in lines) + below


def read(content, **settings):
    data = content.encode() if isinstance(content, str) else content
    return read_table(data, ReadSettings(**settings))


def column(*cells, name="x", **settings):
    """A table of these cells beside an ordinary column."""
    lines = [f'"{cell}"\t{"ab"[row % 2]}' for row, cell in enumerate(cells)]
    return read("\n".join([f"{name}\tgroup", *lines]), header_row=1, **settings)


def assert_clean(table):
    pd.testing.assert_frame_equal(table.frame, CLEAN)
