"""A file's triage, and what the user takes away from it. The page and the command share it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evaluation.advice import Triage, triage
from evaluation.missingness import diagnose, summarise
from imputelab.files import TableFile
from imputelab.report import render_report
from imputelab.workflows.recipes import Recipe
from imputers import Imputation, make_imputer


def true_gaps(file: TableFile) -> pd.DataFrame:
    """The file's table, with infinity, which no method uses or fills, in cells kept as written."""
    frame = file.frame.copy(deep=False)
    for name in [c.name for c in file.columns if c.role == "numerical" and c.unused]:
        frame[name] = frame[name].astype(float).mask(file.kept[name], np.inf)
    return frame


@dataclass(frozen=True)
class Triaged:
    file: TableFile
    source: str  # as in `Recipe`
    verdict: Triage
    whats_missing: str

    @classmethod
    def of(
        cls,
        file: TableFile,
        source: str,
        outcome: str | None,
        seed: int,
        on_standings: Callable[[pd.DataFrame], object] | None = None,
    ) -> "Triaged":
        frame = true_gaps(file)
        verdict = triage(
            frame,
            ignore=file.ignore,
            outcome=outcome,
            seed=seed,
            on_standings=on_standings,
        )
        randomness = diagnose(frame, file.ignore).sentences[0]
        return cls(file, source, verdict, f"{summarise(frame).sentence} {randomness}")

    def fill(self) -> Imputation:
        verdict = self.verdict
        imputer = make_imputer(verdict.method, random_state=verdict.seed, ignore=verdict.ignore)
        return imputer.fit_impute(self.file.frame)

    def recipe(self, output: str, mark: bool = False) -> Recipe:
        verdict = self.verdict
        return Recipe(
            self.file, self.source, verdict.method, verdict.seed, verdict.ignore, output, mark
        )

    def report(self, recipe: Recipe) -> str:
        return render_report(
            self.file.name,
            true_gaps(self.file),
            self.verdict,
            notes=self.file.notes,
            python=recipe.python,
            command=recipe.command,
        )
