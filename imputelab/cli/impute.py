"""`imputelab impute`: the fill alone, or several draws of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evaluation.comparison.candidates import split_label
from evaluation.inference.draws import check_proper_draws, draw_imputations
from imputelab.cli.tables import open_table, path_of, settings_of, tell_notes
from imputelab.cli.terminal import note, progress_bar, say
from imputelab.files import Outputs, TableFile, check_destination, write_filled
from imputelab.workflows.interval_columns import interval_columns
from imputers import Imputation, InputError, make_imputer, progress
from imputers.explaining.wording import count


def run(
    file: str,
    reading: Mapping[str, Any],
    output: Path,
    method: str,
    seed: int,
    mark: bool,
    intervals: bool,
    draws: int | None,
    force: bool,
) -> None:
    name, settings = split_label(method)
    if settings.keys() & {"random_state", "ignore"}:
        raise InputError("Give the seed with --seed, and the columns to ignore with --ignore.")
    imputer = make_imputer(name, **settings)
    if intervals and not imputer.card.intervals:
        raise InputError("Only Mosaic gives intervals. Leave out --method or --intervals.")
    paths = [output]
    if draws:
        check_proper_draws(imputer)
        paths = [output.with_stem(f"{output.stem}_{n + 1}") for n in range(draws)]
    for path in paths:
        check_destination(path, path_of(file))
    outputs = Outputs(derived=paths if draws else (), inputs=[path_of(file)], force=force)
    table = open_table(file, settings_of(reading))
    imputer.set_params(random_state=seed, ignore=table.ignore)
    results = (
        draw_imputations(imputer, table.frame, draws, seed)
        if draws
        else map(imputer.fit_impute, [table.frame])
    )
    lines = []
    with outputs:
        for place, path in enumerate(paths):
            with progress_bar("Filling"):
                with progress.span(0.0, 0.85):
                    result = next(results)
                extra = None
                if intervals:
                    with progress.span(0.85, 0.95, "Intervals"):
                        written = result.filled & ~table.kept
                        extra = interval_columns(imputer.uncertainty(table.frame), written)
                with progress.span(0.95, 1.0):
                    write_filled(table, result.table, path, mark=mark, extra=extra, outputs=outputs)
            if not place:
                tell_notes(table)
                tell_how_it_went(result)
            lines.append(outcome_of(table, result, imputer.card.label, path))
    say("\n".join(lines))
    if draws and (older := output.with_stem(f"{output.stem}_{draws + 1}")).exists():
        note(f"{older} and any that follow it are not of this run; do not pool them with it.")


def tell_how_it_went(result: Imputation) -> None:
    for sentence in result.notes:
        note(sentence)
    for cause, cells in result.fallbacks.items():
        note(f"Fallback for {count(cells, 'cell')} ({cause}).")


def outcome_of(table: TableFile, result: Imputation, label: str, path: Path) -> str:
    filled, left = (int(np.sum((c & ~table.kept).to_numpy())) for c in (result.filled, result.left))
    rest = f", and left {count(left, 'gap')}" if left else ""
    return (
        f"{label} filled {count(filled, 'cell')} in {count(len(table.frame), 'row')}{rest}: {path}"
    )
