"""`imputelab triage`: the verdict and, if asked for, the report and the filled file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluation.advice.purpose import purpose_of
from imputelab.cli.tables import path_of, table_of, tell_notes
from imputelab.cli.terminal import note, progress_bar, say, show
from imputelab.files import Outputs, check_destination
from imputelab.files.formats.archives import split_name
from imputelab.report import render_report, triage_tables
from imputelab.workflows.recipes import Recipe, filled_name
from imputelab.workflows.triage import Triaged
from imputers import InputError

MOST_METHODS_SHOWN = 6
ASK_PURPOSE = (
    "Is the file for predicting a column, or for estimating an effect? Then say so, with "
    "--purpose predict --outcome COLUMN or with --purpose estimate."
)


@dataclass(frozen=True, kw_only=True)
class TriageRequest:
    as_json: bool
    report: Path | None
    output: Path | None
    mark: bool
    purpose: str | None
    outcome: str | None
    seed: int


def run(file: str, reading: Mapping[str, Any], request: TriageRequest) -> None:
    purpose, output = purpose_of(request.purpose, request.outcome), request.output
    if output and purpose == "estimate":
        raise InputError(
            "One filled file makes an effect look surer than it is. Leave out -o, and use "
            "imputelab analyse, or imputelab impute --draws 20."
        )
    if output:
        check_destination(output, path_of(file))
    inputs = [path_of(file), *filter(None, [reading.get("schema")])]
    outputs = Outputs(output, request.report, inputs=inputs)
    table = table_of(file, reading)
    if output:
        check_destination(output, table)
    with progress_bar("Racing"):
        triaged = Triaged.of(
            table, file, purpose=purpose, outcome=request.outcome, seed=request.seed
        )
    recipe = triaged.recipe(str(output or filled_name(table)), request.mark)
    with outputs, progress_bar("Filling"):
        triaged = triaged.filled() if output else triaged
        if request.report:
            outputs.write(request.report, render_report(triaged, recipe).encode())
        if output:
            suffix = split_name(output.name)[1]
            outputs.write(output, lambda: triaged.filled_file().to_bytes(suffix, request.mark))
    tell_notes(table)
    if request.as_json:
        print(json.dumps(_as_dict(triaged, recipe), indent=2, allow_nan=False))
    else:
        _tell(triaged, recipe, ask_purpose=not (request.purpose or request.outcome))
    if output:
        note(f"{triaged.filled_file().summary}: {output}")


def _as_dict(triaged: Triaged, recipe: Recipe) -> dict[str, Any]:
    entries = triaged.verdict.to_dict() | {"command": recipe.command, "python": recipe.python}
    return entries | (
        {"account": triaged.fill.imputation.account.to_dict()} if triaged.fill else {}
    )


def _tell(triaged: Triaged, recipe: Recipe, ask_purpose: bool) -> None:
    verdict = triaged.verdict
    say("\n".join([verdict.diagnosis.in_brief, "", verdict.headline, *verdict.sentences, ""]))
    columns = triage_tables.by_column(verdict)
    show(columns.drop(columns=["Advice", "Label"], errors="ignore"))
    if not verdict.standings.empty:
        say()
        standings = verdict.standings
        shown = standings.index.isin([*standings.index[:MOST_METHODS_SHOWN], verdict.method])
        show(triage_tables.by_method(standings[shown])[["Method", "Result", "Skill"]])
    if model := verdict.downstream:
        say("\n".join(["", *model.sentences, ""]))
        show(model.scores[["label", "score", "lower", "upper", "score_complete"]])
    say("\n".join(["", *verdict.cautions, "", verdict.on_purpose, *[ASK_PURPOSE] * ask_purpose]))
    say(f"To fill: {recipe.command}" if triaged.offers_file else f"Run: {triaged.analyse_command}")
    say("\n".join(["", *triaged.account]))
