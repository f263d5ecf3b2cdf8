"""`imputelab triage`: the verdict and, if asked for, the report and the filled file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from imputelab.cli.impute import outcome_of, tell_how_it_went
from imputelab.cli.tables import open_table, path_of, settings_of, tell_notes
from imputelab.cli.terminal import note, progress_bar, say, show
from imputelab.files import Outputs, check_destination, write_filled
from imputelab.workflows.recipes import filled_name
from imputelab.workflows.triage import Triaged
from imputers import METHODS


def run(
    file: str,
    reading: Mapping[str, Any],
    as_json: bool,
    report: Path | None,
    output: Path | None,
    mark: bool,
    outcome: str | None,
    seed: int,
) -> None:
    if output:
        check_destination(output, path_of(file))
    outputs = Outputs(output, report, inputs=[path_of(file)])
    table = open_table(file, settings_of(reading))
    with progress_bar("Racing"):
        triaged = Triaged.of(table, file, outcome, seed)
    tell_notes(table)
    recipe = triaged.recipe(str(output or filled_name(table)), mark)
    with outputs:
        if report:
            outputs.write(report, triaged.report(recipe).encode())
        if output:
            with progress_bar("Filling"):
                result = triaged.fill()
                write_filled(table, result.table, output, mark=mark, outputs=outputs)
    if output:
        tell_how_it_went(result)
        note(outcome_of(table, result, METHODS[triaged.verdict.method].card.label, output))
    if as_json:
        repeat = {"command": recipe.command, "python": recipe.python}
        print(json.dumps(triaged.verdict.to_dict() | repeat, indent=2, allow_nan=False))
    else:
        _tell(triaged, recipe.command)


def _tell(triaged: Triaged, command: str) -> None:
    verdict = triaged.verdict
    say("\n".join([triaged.whats_missing, "", verdict.headline, *verdict.sentences, ""]))
    columns = verdict.columns[
        ["gaps", "error", "mean_error", "skill", "beats_mean", "mostly_empty"]
    ]
    show(columns.reset_index())
    if study := verdict.downstream:
        say("\n".join(["", *study.sentences, ""]))
        show(study.scores[["label", "score", "lower", "upper", "score_complete"]])
    say("\n".join(["", *verdict.cautions, "", f"To fill: {command}"]))
