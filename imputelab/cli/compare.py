"""`imputelab compare`: an experiment from options or from a file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evaluation import PRESETS, Experiment, Grid, method_label, verdict
from evaluation.comparison.defaults import default_methods
from evaluation.comparison.experiment import MOST_CHARACTERS
from evaluation.scoring.metrics import metric_of
from imputelab.cli.tables import open_table, path_of, sample_named, settings_of, tell_notes
from imputelab.cli.terminal import note, progress_bar, say, show
from imputelab.files import (
    Outputs,
    ReadSettings,
    TableFile,
    check_destination,
    frame_bytes,
    write_whole,
)
from imputelab.files.entries import entries_of, settings_from
from imputelab.samples import SAMPLES
from imputers import InputError


@dataclass(frozen=True)
class Design:
    """The options that make an experiment; None where not given."""

    methods: list[str] | None
    ratios: list[str] | None
    patterns: list[str] | None
    models: list[str] | None
    mechanisms: list[str] | None
    preset: str | None
    repeats: int | None
    seed: int | None
    target: str | None

    def experiment(self, name: str, table: TableFile) -> Experiment:
        if self.preset not in (None, *PRESETS):
            raise InputError(
                f"There is no preset {self.preset!r}. Choose from: {', '.join(PRESETS)}."
            )
        preset, sample = PRESETS.get(self.preset or ""), sample_named(name)
        axes: dict[str, Any] = {
            "ratios": [_ratio(text) for text in _items(self.ratios)],
            **{axis: _items(getattr(self, axis)) for axis in ("patterns", "models", "mechanisms")},
        }
        natural = sample.target if sample and sample.target not in table.ignore else None
        usual = preset.methods if preset else default_methods(table.schema).names
        return Experiment.of(
            table.frame,
            name,
            _items(self.methods) or usual,
            replace(preset.grid if preset else Grid(), **{k: v for k, v in axes.items() if v}),
            10 if self.repeats is None else self.repeats,
            self.seed or 0,
            ignore=table.ignore,
            target=self.target or natural,
            reading=entries_of(table.settings),
        )


def run(
    file: str,
    reading: Mapping[str, Any],
    design: Design,
    moved_table: str | None,
    metric: str,
    output: Path | None,
    save: Path | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    metric_of(metric)
    settings = settings_of(reading)
    if file.lower().endswith(".toml"):
        if settings != ReadSettings() or any(value is not None for value in vars(design).values()):
            raise InputError(
                "An experiment file fixes the methods, grid and reading. Edit it instead."
            )
        experiment = _load(path_of(file))
        name = moved_table or _table_beside(Path(file), experiment.table)
        table = open_table(name, settings_from(experiment.reading))
    else:
        name, table = file, open_table(file, settings)
        experiment = design.experiment(name, table)
    if output:
        check_destination(output, path_of(name))
    journal = output and output.with_name(f"{output.name}.journal")
    outputs = Outputs(output, save, journal, inputs=[path_of(name), path_of(file)])
    if save:
        seen_from_there = name if sample_named(name) else os.path.relpath(name, save.parent)
        write_whole(save, replace(experiment, table=seen_from_there).to_toml().encode())
    with progress_bar("Comparing"):
        scores = experiment.run(table.frame, workers, scheduler, journal)
    if output and journal:
        with outputs:
            outputs.write(output, lambda: frame_bytes(scores, output.suffix))
        journal.unlink()
    if (scores["status"] == "skipped").all():
        raise InputError(scores["reason"].iloc[0])
    result = verdict(scores, metric)
    tell_notes(table)
    for sentence in result.notes:
        note(sentence)
    say(f"{result.sentence}\n")
    columns = ["method", "mean", "lower", "upper", "tied", "seconds", "fallbacks", "failed"]
    ranking = result.ranking[columns].assign(method=result.ranking["method"].map(method_label))
    show(ranking.rename(columns={"mean": metric}))


def _load(path: Path) -> Experiment:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return Experiment.from_toml(file.read(MOST_CHARACTERS + 1))
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from None


def _table_beside(experiment: Path, name: str) -> str:
    if (beside := experiment.parent / name).is_file():
        return str(beside)
    if name in SAMPLES:
        return name
    raise InputError(f"The experiment's table {name!r} is not beside it. Name it with --table.")


def _items(texts: list[str] | None) -> list[str]:
    """
    >>> _items(["edi, iblls(k=9, threshold=0.1)", "emi"])
    ['edi', 'iblls(k=9, threshold=0.1)', 'emi']
    """
    parts = re.split(r",(?![^(]*\))", ",".join(texts or []))
    return [part.strip() for part in parts if part.strip()]


def _ratio(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise InputError(f"{text!r} is no ratio. Write 0.05 or 5%.") from None
