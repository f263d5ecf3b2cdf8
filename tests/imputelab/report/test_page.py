import pandas as pd
import pytest
from markupsafe import escape

from evaluation.advice import triage
from imputelab.files import read_table
from imputelab.report import render_report
from imputelab.workflows.triage import Triaged
from tests.tables import related, with_gaps


@pytest.mark.parametrize(
    "table",
    [
        with_gaps(related()).rename(columns={"age": "<i>age</i>"}),
        related(),
        with_gaps(related(5), 0.3),
        pd.DataFrame({"name": [f"P{n}" for n in range(20)], "empty": None}),
    ],
)
def test_the_report_holds_the_whole_verdict_as_text(table):
    file = read_table(table.to_csv(index=False).encode(), name="a & b.csv")
    verdict = triage(file.frame, schema=file.schema, methods=["emi"])
    triaged = Triaged(file, file.name, verdict).filled()
    recipe = triaged.recipe("c > d.csv")
    body = render_report(triaged, recipe).rpartition("<body>")[2]
    said = [verdict.headline, *verdict.sentences, *verdict.cautions, *verdict.columns["advice"]]
    for text in [*said, *table.columns, *triaged.account, file.name, recipe.command, recipe.python]:
        assert escape(text) in body
    assert "<i>" not in body
