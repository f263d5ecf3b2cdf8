import pandas as pd
import pytest
from markupsafe import escape

from evaluation.advice import triage
from imputelab.report import render_report
from tests.tables import related, with_gaps


@pytest.mark.parametrize(
    "table",
    [
        with_gaps(related()).rename(columns={"age": "<i>age</i>"}),
        related(),
        with_gaps(related(5), 0.3),
        pd.DataFrame({"empty": [None] * 20}),
    ],
)
def test_the_report_holds_the_whole_verdict_as_text(table):
    verdict = triage(table, methods=["emi"])
    html = render_report("t.csv", table, verdict, notes=["a & b"], python="a < b", command="c > d")
    body = html.rpartition("<body>")[2]
    said = [verdict.headline, *verdict.sentences, *verdict.cautions, *verdict.columns["advice"]]
    for text in [*said, *table.columns, "a & b", "a < b", "c > d"]:
        assert escape(text) in body
    assert "<i>" not in body
