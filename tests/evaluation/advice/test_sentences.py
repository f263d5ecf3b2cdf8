"""The sentences hold over the whole range of their figures."""

from itertools import product

import numpy as np
import pandas as pd

from evaluation.advice import sentences
from evaluation.advice.column_errors import advice
from evaluation.advice.evidence import LossRatio
from evaluation.missingness import diagnose
from imputers import ColumnSchema
from tests.imputelab.dashboard.visiting import AWKWARD
from tests.tables import related, with_gaps

SKILLS = [-40, -0.3, -0.004, -0.0, 1e-9, 0.004, 0.005, 0.006, 0.5, 0.9949, 0.995, 0.9999, 1, np.nan]
SHARES = [0, 1e-6, 0.0004, 0.0996, 0.5, 0.992, 0.9999, 1]


def assert_plain(said):
    assert not [sentence for sentence in said if AWKWARD.search(sentence) or " – " in sentence]


def test_headlines_and_rivals():
    said = []
    for skill, doubt, gaps, behind in product(
        SKILLS, [0, 0.3], [0, 1, 900], [0, 1e-5, 0.995, np.inf]
    ):
        standings = pd.DataFrame(
            {"label": ["EMI", "Mean"], "status": ["chosen", "behind"], "skill": [skill, 0]},
            ["emi", "mean"],
        ).assign(lower=[skill - doubt, 0], behind=[0, behind])
        columns = pd.DataFrame(
            {"kind": "numerical", "gaps": [gaps], "left": 0, "beats_mean": False}
        )
        headline = sentences.headline(standings, columns, "emi", gaps)
        assert ("less squared error" in headline) == bool(gaps and skill > 0)
        assert "thin evidence" not in headline or skill <= doubt
        ratio = LossRatio(1 - skill, 0, 1 - skill + doubt)
        said += [headline, *sentences.on_rivals(standings, "emi")]
        said.append(sentences.on_baseline("EMI", "Interpolate", ratio))
    assert_plain(said)


def test_advice_for_a_column():
    said = []
    for kind, error, beats, thin in product(["number", "category"], SHARES, *[[True, False]] * 2):
        row = {"gaps": 1, "left": 1, "tested": 20, "error": error, "mean_error": 1 - error}
        row |= {"beats_mean": beats, "thin": thin, "upper": 0.0, "mostly_empty": False}
        said.append(advice(row, ColumnSchema("a", kind), "emi"))
    said.append(advice(row, ColumnSchema("a", "identifier"), "emi"))
    assert_plain(said)
    assert "ignored" not in said[-1]


def test_the_diagnosis_from_no_gaps_to_nothing_else():
    said = []
    for rows, share in product([1, 2, 3, 40], [0, 0.01, 0.3, 0.9, 1]):
        diagnosis = diagnose(with_gaps(related(rows), share))
        said += [diagnosis.in_brief, *diagnosis.sentences]
    assert_plain(said)
