"""`imputelab analyse`: the pooled result and, if asked for, the report and the draws."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from imputelab.cli.tables import path_of, table_of, tell_notes
from imputelab.cli.terminal import note, progress_bar, say, show
from imputelab.files import Outputs
from imputelab.report import analysis_tables, render_analysis
from imputelab.workflows.analyse import Analysed, CheckRequest, ModelRequest
from imputers import InputError


def run(
    file: str,
    reading: Mapping[str, Any],
    model: ModelRequest,
    checks: CheckRequest,
    *,
    as_json: bool,
    report: Path | None,
    long: Path | None,
) -> None:
    if long and long.suffix.lower() != ".csv":
        raise InputError(f"The long file is a CSV file; name it {long.stem}.csv.")
    outputs = Outputs(report, long, inputs=[path_of(file), reading.get("schema")])
    table = table_of(file, reading)
    with progress_bar("Drawing"):
        analysed = Analysed.of(table, file, model)
    if long:
        analysed.check_long_file()
    with progress_bar("Checking"):
        analysed = analysed.checked(checks)
    with outputs, progress_bar("Writing"):
        if report:
            outputs.write(report, render_analysis(analysed).encode())
        if long:
            outputs.write(long, analysed.long_file())
    tell_notes(table)
    if as_json:
        print(json.dumps(analysed.to_dict(), indent=2, allow_nan=False))
    else:
        _tell(analysed)
    for path in filter(None, [report, long]):
        note(f"Wrote {path}")


def _tell(analysed: Analysed) -> None:
    result = analysed.result
    say(f"{result.conclusion}\n")
    show(analysis_tables.by_term(result))
    say("\n".join(["", *result.notes, *result.cautions]))
    if analysed.sensitivity:
        say(f"\n{analysed.sensitivity.sentence}")
    if trial := analysed.trial:
        say(f"\n{trial.sentence}\n")
        show(analysis_tables.by_approach(trial.table))
        say("\n".join(["", *trial.assumptions]))
