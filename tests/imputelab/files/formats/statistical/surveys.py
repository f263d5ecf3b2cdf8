"""A small invented survey, as SPSS and Stata store one."""

import datetime as dt
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

QUESTIONS = {
    "age": "Age at last birthday",
    "health": "How is your health in general?",
    "region": "Region of residence",
}
HEALTH = {1: "Frail", 2: "Coping", 3: "Robust"}
REGIONS = {10: "North", 20: "Süd", 30: "NA"}


def answers(n=60):
    rng = np.random.default_rng(3)
    age = rng.integers(20, 80, n).astype(float)
    frame = pd.DataFrame(
        {
            "town": rng.choice(["Köln", "Gent"], n),
            "age": age,
            "health": np.clip(np.round(4.4 - age / 21 + rng.normal(0, 0.3, n)), 1, 3),
            "region": rng.choice([10.0, 20.0, 30.0], n),
            "trust": rng.integers(0, 11, n).astype(float),
            "seen": [dt.date(2024, 1, 1) + dt.timedelta(int(d)) for d in rng.integers(0, 300, n)],
            "weight": rng.uniform(0.5, 2, n).round(3),
        }
    )
    frame.loc[[1, 7], "age"] = [999, np.nan]
    frame.loc[[2, 8, 9], "health"] = [9, np.nan, 7]
    frame.loc[3, ["region", "seen"]] = np.nan
    frame.loc[4, "trust"] = 88
    frame.loc[5, "town"] = ""
    return frame


def saved(write, frame, **options):
    with tempfile.TemporaryDirectory() as folder:
        write(frame, Path(folder, "file"), **options)
        return Path(folder, "file").read_bytes()


def sav(**options):
    return saved(
        pyreadstat.write_sav,
        answers(),
        file_label="Wave 1",
        note=["Invented."],
        column_labels=QUESTIONS,
        variable_value_labels={
            "age": {999: "Refused"},
            "health": HEALTH | {7: "Not applicable", 9: "No answer"},
            "region": REGIONS,
            "trust": {0: "None at all", 10: "Complete", 88: "Don't know"},
        },
        missing_ranges={"age": [999], "health": [{"lo": 7, "hi": 9}]},
        variable_measure={"health": "ordinal", "region": "nominal", "age": "scale"},
        variable_format={"age": "F3.0", "weight": "COMMA9.3", "seen": "EDATE10"},
        variable_display_width={"town": 14},
        **options,
    )
