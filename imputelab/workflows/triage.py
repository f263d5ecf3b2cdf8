"""A file's triage, and what the user takes away from it. Page, command and report share it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from evaluation.advice import Triage, triage
from evaluation.advice.purpose import Purpose
from evaluation.inference.model.formula import written
from imputelab.files import TableFile
from imputelab.shell import command_line
from imputelab.workflows.fill import FilledFile, fill_file
from imputelab.workflows.recipes import Recipe
from imputers import progress
from imputers.explaining.wording import count

# A table up to this size is filled along with its triage, so that the account is exact.
FILLED_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Triaged:
    file: TableFile
    source: str  # as in `Recipe`
    verdict: Triage
    fill: FilledFile | None = None

    @classmethod
    def of(
        cls,
        file: TableFile,
        source: str,
        *,
        purpose: Purpose | None = None,
        outcome: Hashable | None = None,
        seed: int = 0,
        on_standings: Callable[[pd.DataFrame], object] | None = None,
    ) -> Self:
        """The triage of `file`, by its schema."""
        with progress.span(0.0, 0.92):
            verdict = triage(
                file.frame,
                schema=file.schema,
                purpose=purpose,
                outcome=outcome,
                seed=seed,
                on_standings=on_standings,
            )
        triaged = cls(file, source, verdict)
        with progress.span(0.92, 1.0):
            return triaged.filled() if file.frame.size <= FILLED_AT_ONCE else triaged

    def filled(self) -> Self:
        """The same, with the whole file filled by the chosen method."""
        return replace(self, fill=self.filled_file())

    def filled_file(self) -> FilledFile:
        file = replace(self.file, schema=self.verdict.schema)
        return self.fill or fill_file(file, self.verdict.imputer())

    @property
    def offers_file(self) -> bool:
        """One filled file is the wrong thing to estimate an effect from."""
        return self.verdict.purpose != "estimate"

    @property
    def account(self) -> tuple[str, ...]:
        """What becomes of every cell that is not known."""
        plan = self.verdict.account
        if self.fill:
            done = self.fill.imputation.account
            if (spared := plan.filled + plan.computed - done.filled - done.computed) <= 0:
                return done.sentences
            gaps = count(spared, "gap")
            return *done.sentences, f"After other fills in the row, {gaps} turned out not to apply."
        computed = f"; to be computed from a rule: {plan.computed:,}" if plan.computed else ""
        return f"To be filled: {count(plan.filled, 'cell')}{computed}.", *plan.sentences[1:]

    def recipe(self, output: str, mark: bool = False) -> Recipe:
        verdict = self.verdict
        outcome = verdict.outcome if verdict.purpose == "predict" else None
        return Recipe(self.file, self.source, verdict.method, verdict.seed, output, mark, outcome)

    @property
    def analyse_command(self) -> str:
        """For the purpose of estimating; the user supplies the terms."""
        outcome = "OUTCOME" if self.verdict.outcome is None else self.verdict.outcome
        formula = f"{written(outcome)} ~ TERMS"
        return command_line(["imputelab", "analyse", self.source, formula])
