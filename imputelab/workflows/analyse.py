"""A file's analysis, and what the user takes away from it. The page and the command share it."""

import codecs
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd
from pandas.api import types

from evaluation import Analysis, analyse
from evaluation.inference.checks.coverage import CoverageTrial
from evaluation.inference.checks.sensitivity import Sensitivity
from evaluation.inference.compatible.run import FIRST_DRAWS
from imputelab.files import TableFile, frame_bytes
from imputelab.files.formats.archives import split_name
from imputelab.shell import command_line
from imputelab.workflows.recipes import as_path, reading_flags, reading_lines
from imputers import InputError, progress

MOST_LONG_CELLS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    formula: str
    draws: int | None = None
    family: str | None = None
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class CheckRequest:
    """What the tipping point and the trial are about. None leaves the choice to the analysis."""

    term: str | None = None
    shift: str | None = None
    category: str | None = None
    null: float = 0.0
    trial: bool = False


@dataclass(frozen=True, eq=False)
class Analysed:
    file: TableFile
    source: str  # as in `Recipe`
    request: ModelRequest
    result: Analysis
    checks: CheckRequest = CheckRequest()
    sensitivity: Sensitivity | None = None
    trial: CoverageTrial | None = None

    @classmethod
    def of(cls, file: TableFile, source: str, request: ModelRequest) -> Self:
        result = analyse(file.frame, **vars(request), schema=file.schema)
        return cls(file, source, request, result)

    def checked(self, checks: CheckRequest) -> Self:
        """A copy with the tipping point, and with a trial if one is asked for."""
        result, sensitivity = self.result, None
        named = any(name is not None for name in (checks.term, checks.shift, checks.category))
        with progress.span(0.0, 0.1 if checks.trial else 1.0):
            if result.draws or named:
                sensitivity = result.sensitivity(
                    checks.shift, checks.term, category=checks.category, null=checks.null
                )
        with progress.span(0.1 if checks.trial else 1.0, 1.0):
            trial = result.trial(checks.term) if checks.trial else None
        return replace(self, checks=checks, sensitivity=sensitivity, trial=trial)

    def with_trial(self, trial: CoverageTrial) -> Self:
        return replace(self, checks=replace(self.checks, trial=True), trial=trial)

    @property
    def long_name(self) -> str:
        return f"{split_name(self.file.name)[0]}_draws.csv"

    @property
    def long_file_fits(self) -> bool:
        draws = self.result.draws or self.request.draws or FIRST_DRAWS
        return bool(self.file.frame.size * (draws + 1) <= MOST_LONG_CELLS)

    def check_long_file(self) -> None:
        if not self.long_file_fits:
            raise InputError(
                f"The long file would have over {MOST_LONG_CELLS:,} cells. Take fewer draws."
            )

    def long_file(self) -> bytes:
        """A CSV file for R, which takes an empty text for a category, and so gets NA for it."""
        self.check_long_file()
        parts: list[bytes] = []
        for part in self.result.long_parts():
            for name, column in part.items():
                if column.hasnans and not types.is_numeric_dtype(column):
                    part[name] = column.astype(object).where(column.notna(), "NA")
            header = 0 if not parts else len(_plain_csv(part.iloc[:0]))
            done = len(parts) / (len(self.result.run.all_draws) + 1)
            with progress.span(done, done):
                parts.append(_plain_csv(part)[header:])
        return b"".join(parts)

    @property
    def command(self) -> str:
        """It repeats the result, the tipping point and the trial."""
        request, checks = self.request, self.checks
        further = vars(checks) | {"null": checks.null or None, "trial": checks.trial or None}
        flags = reading_flags(
            self.file, draws=request.draws, family=request.family, seed=request.seed, **further
        )
        return command_line(
            ["imputelab", "analyse", as_path(self.source), self.result.formula, *flags]
        )

    @property
    def python(self) -> str:
        imports, reading = reading_lines(self.file, self.source)
        given = {k: v for k, v in vars(self.request).items() if k != "formula" and v is not None}
        settings = ", ".join(f"{name}={value!r}" for name, value in given.items())
        call = (
            f"result = analyse(table.frame, {self.result.formula!r}, {settings}, "
            "schema=table.schema)"
        )
        return "\n".join(
            ["from evaluation import analyse", *imports, "", reading, call, "print(result.table)"]
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        return self.result.to_dict() | {
            "sensitivity": self.sensitivity.to_dict() if self.sensitivity else None,
            "trial": self.trial.to_dict() if self.trial else None,
            "command": self.command,
            "python": self.python,
        }


def _plain_csv(frame: pd.DataFrame) -> bytes:
    return frame_bytes(frame, ".csv").removeprefix(codecs.BOM_UTF8)
