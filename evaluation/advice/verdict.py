"""From a table with gaps to one recommended method, and how far to trust it."""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evaluation.advice import sentences
from evaluation.advice.column_errors import column_table
from evaluation.advice.course import YARDSTICK, Course, usable
from evaluation.advice.downstream import Downstream, Study
from evaluation.advice.race import STANDINGS, Race
from evaluation.comparison.runs import names_of
from evaluation.gaps.injection import check_seed
from evaluation.scoring.truth import as_frame
from imputers import METHODS, InputError, make_imputer, progress
from imputers.table.roles import roles_of

# With more columns than this, a method would take most of the race's time, and must be asked for.
WIDEST = {"forest": 0, "iterative": 60, "ldi": 60, "lsi": 60, "iblls": 120}


@dataclass(frozen=True)
class Triage:
    """To fill: `make_imputer(t.method, random_state=t.seed, ignore=t.ignore)`."""

    method: str
    tied: tuple[str, ...]  # the other methods that are level with it
    standings: pd.DataFrame
    columns: pd.DataFrame
    headline: str
    sentences: tuple[str, ...]  # what follows the headline
    cautions: tuple[str, ...]
    downstream: Downstream | None
    ignore: tuple[Hashable, ...]  # includes the outcome
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with None for what is undefined."""
        study = self.downstream
        return {
            "method": self.method,
            "tied": list(self.tied),
            "headline": self.headline,
            "sentences": list(self.sentences),
            "cautions": list(self.cautions),
            "columns": _by_name(self.columns),
            "standings": _by_name(self.standings),
            "downstream": study
            and {
                "outcome": str(study.outcome),
                "metric": study.metric,
                "scores": _by_name(study.scores),
                "sentences": list(study.sentences),
            },
            "ignore": [str(name) for name in self.ignore],
            "seed": self.seed,
        }


def triage(
    frame: pd.DataFrame,
    *,
    ignore: Collection[Hashable] | None = None,
    outcome: Hashable | None = None,
    methods: Iterable[str] | None = None,
    seed: int = 0,
    on_standings: Callable[[pd.DataFrame], object] | None = None,
) -> Triage:
    """Race the methods on cells hidden like the table's own gaps, and say which to use.

    The mean always runs. An `outcome` is kept from every imputer, and a model of it is scored.
    `on_standings` gets the standings after each round.
    """
    frame, ignored = as_frame(frame), names_of(ignore)
    check_seed(seed)
    if frame.empty:
        raise InputError("The table has no rows or no columns, so there is nothing to triage.")
    if outcome is not None and outcome not in frame.columns:
        raise InputError(f"The table has no column {outcome!r} to be the outcome.")
    if outcome is not None and outcome not in ignored:
        ignored += (outcome,)
    raced = 1.0 if outcome is None else 0.6
    with progress.span(0.0, 0.0, "Reading the gaps"):
        roles = roles_of(frame, ignored)
        entrants = _entrants(methods, len(usable(roles)))
        study = None if outcome is None else Study.of(frame, roles, outcome, seed)
        race = Race(Course.of(frame, roles, seed), entrants) if usable(roles) else None
    with progress.span(0.0, raced):
        race = race if race and race.run(on_standings) else None
    standings = race.standings() if race else pd.DataFrame(columns=STANDINGS)
    method, *tied = race.level if race else [YARDSTICK]
    columns = column_table(frame, roles, race, method)
    cautions = list(sentences.cautions(race, standings, columns, method, len(frame)))
    if race:
        if methods is None:
            cautions.append(sentences.on_absent([name for name in METHODS if name not in entrants]))
        if (race.course.weights != 1).any():
            cautions.append(sentences.NOT_RANDOM)
        cautions.append(sentences.ASSUMPTION)
    downstream = None
    if study:
        cautions.insert(0, sentences.on_outcome(outcome))
        with progress.span(raced, 1.0, "Cross-validating a model"):
            ranked = list(standings.index[standings["status"] != "failed"])
            downstream = study.run(ranked or [YARDSTICK], method)
    return Triage(
        method=method,
        tied=tuple(tied),
        standings=standings,
        columns=columns,
        headline=sentences.headline(race, standings, columns, method),
        sentences=tuple(sentences.findings(standings, columns)),
        cautions=tuple(cautions),
        downstream=downstream,
        ignore=ignored,
        seed=int(seed),
    )


def _entrants(methods: Iterable[str] | None, width: int) -> list[str]:
    if methods is None:
        return [name for name in METHODS if width <= WIDEST.get(name, width)]
    names = [str(name).lower() for name in names_of(methods)]
    for name in names:
        make_imputer(name)  # refuses an unknown one
    return list(dict.fromkeys([*names, YARDSTICK]))


def _by_name(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    defined = table.notna() & ~table.isin([np.inf, -np.inf])
    rows = table.astype(object).where(defined, None).to_dict("records")
    return dict(zip(map(str, table.index), rows, strict=True))
