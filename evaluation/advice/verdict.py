"""From a table with gaps to one recommended method, and how far to trust it."""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evaluation.advice import cautions, sentences
from evaluation.advice.column_errors import column_table
from evaluation.advice.holdout import MEAN, HoldoutTable
from evaluation.advice.outcome_model import Downstream, OutcomeModel
from evaluation.advice.purpose import Purpose, on_purpose, purpose_of
from evaluation.advice.race import STANDINGS, Race
from evaluation.comparison.defaults import default_methods
from evaluation.gaps.injection import check_seed
from evaluation.missingness import Diagnosis, diagnose
from evaluation.scoring.truth import as_frame
from imputers import METHODS, Imputer, InputError, Schema, infer_schema, make_imputer, progress
from imputers.table.account import Account
from imputers.table.inference import schema_for
from imputers.table.rules.obeying.rule_set import computed_cells
from imputers.table.schema import OUTCOME


@dataclass(frozen=True)
class Triage:
    """The result of `triage`.

    Parameters
    ----------
    method : str
        The one to use.
    tied : tuple of str
        The other methods that are level with it.
    standings, columns : DataFrame
        The figures by method, and the chosen method's by column.
    headline : str
    sentences, cautions : tuple of str
        What follows the headline, and where the figures may not hold.
    baseline : str
        The best of the simple baselines that apply; the mean, without time or groups.
    baseline_skill : float
        The share of that baseline's squared error that the method removes.
    diagnosis : Diagnosis
    account : Account
        The cells to fill, and those that are left.
    purpose : {"describe", "predict", "estimate"}
    outcome : hashable or None
    downstream : Downstream or None
        The effect on a model, if the purpose is to predict.
    schema : Schema
        The one to fill by. It ignores an outcome that is to be predicted.
    ignore : tuple
        The columns that were ignored by name, such an outcome included.
    seed : int

    Examples
    --------
    >>> frame = pd.DataFrame({"x": np.arange(60.0) % 7, "y": np.arange(60.0) % 7 * 2})
    >>> frame.loc[3, "y"] = None
    >>> triage(frame, methods=["emi"]).imputer().fit_transform(frame).loc[3].tolist()
    [3.0, 6.0]
    """

    method: str
    tied: tuple[str, ...]
    standings: pd.DataFrame
    columns: pd.DataFrame
    headline: str
    sentences: tuple[str, ...]
    cautions: tuple[str, ...]
    baseline: str
    baseline_skill: float
    diagnosis: Diagnosis
    account: Account
    purpose: Purpose
    outcome: Hashable | None
    downstream: Downstream | None
    schema: Schema
    ignore: tuple[Hashable, ...]
    seed: int

    @property
    def skill(self) -> float:
        """The share of the mean's or mode's squared error removed, over all the gaps."""
        return float(self.standings["skill"].get(self.method, np.nan))

    @property
    def on_purpose(self) -> str:
        """What the purpose means for the filled table."""
        return on_purpose(self.purpose, self.outcome)

    def imputer(self) -> Imputer:
        """The chosen method, set up as it was tested."""
        return make_imputer(self.method, random_state=self.seed, schema=self.schema)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with None for what is undefined."""
        model, diagnosis = self.downstream, self.diagnosis
        return {
            "method": self.method,
            "tied": list(self.tied),
            "skill": self.skill if np.isfinite(self.skill) else None,
            "baseline": self.baseline,
            "baseline_skill": self.baseline_skill if np.isfinite(self.baseline_skill) else None,
            "headline": self.headline,
            "sentences": list(self.sentences),
            "cautions": list(self.cautions),
            "diagnosis": {
                "verdict": diagnosis.verdict,
                "sentences": [diagnosis.summary.sentence, *diagnosis.sentences],
            },
            "columns": _by_name(self.columns),
            "standings": _by_name(self.standings),
            "account": self.account.to_dict(),
            "purpose": self.purpose,
            "downstream": model
            and {
                "outcome": str(model.outcome),
                "metric": model.metric,
                "scores": _by_name(model.scores),
                "sentences": list(model.sentences),
            },
            "ignore": [str(name) for name in self.ignore],
            "seed": self.seed,
        }


def triage(
    frame: pd.DataFrame,
    *,
    schema: Schema | None = None,
    ignore: Collection[Hashable] | None = None,
    time: Hashable | list[Hashable] | None = None,
    group: Hashable | None = None,
    purpose: Purpose | None = None,
    outcome: Hashable | None = None,
    methods: Iterable[str] | None = None,
    seed: int = 0,
    on_standings: Callable[[pd.DataFrame], object] | None = None,
) -> Triage:
    """Race the methods on cells hidden like the table's own gaps, and say which to use.

    Parameters
    ----------
    frame : DataFrame
    schema : Schema, optional
        Inferred if it is not given.
    ignore, time, group : optional
        Shorthands that overrule the schema.
    purpose : {"describe", "predict", "estimate"}, optional
        What the filled table is for. By default to describe, or to predict an `outcome`.
    outcome : hashable, optional
        To be predicted, it is kept from every imputer, and a model of it is scored.
    methods : iterable of str, optional
        By default all that suit the table. The mean always runs.
    seed : int
    on_standings : callable, optional
        Gets the standings after each round.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> frame = pd.DataFrame({"x": rng.normal(size=200)})
    >>> frame["y"] = (frame["x"] + rng.normal(0, 0.5, 200)).mask(rng.random(200) < 0.2)
    >>> result = triage(frame, methods=["emi"])
    >>> result.method, bool(result.columns.loc["y", "beats_mean"])
    ('emi', True)
    """
    frame, purpose = as_frame(frame), purpose_of(purpose, outcome)
    ignored = (ignore,) if isinstance(ignore, str) else () if ignore is None else tuple(ignore)
    check_seed(seed)
    if frame.empty:
        raise InputError("The table has no rows or no columns, so there is nothing to triage.")
    if outcome is not None and outcome not in frame.columns:
        raise InputError(f"The table has no column {outcome!r} to be the outcome.")
    entrants = None if methods is None else _named(methods)
    with progress.span(0.0, 0.0, "Reading the table"):
        given = infer_schema(frame) if schema is None else schema
    with progress.span(0.0, 0.05, "Reading the gaps"):
        schema = schema_for(frame, given, ignore=ignored, time=time, group=group)
        diagnosis, model = diagnose(frame, schema=schema), None
        if purpose == "predict":
            if outcome in (*schema.time, schema.group):
                raise InputError(
                    f"{outcome!r} is the table's time or group; choose another outcome."
                )
            ignored = tuple(dict.fromkeys([*ignored, outcome]))
            schema = schema.without(outcome, OUTCOME)
            model = OutcomeModel.of(frame, schema, outcome, seed)
        cells, defaults = schema.cells(frame), default_methods(schema, frame)
        table = HoldoutTable.of(frame, schema, cells, diagnosis.predictors, seed)
    raced = 0.6 if model else 1.0
    with progress.span(0.05, raced):
        race = table and Race(table, entrants or list(defaults.names))
        race = race if race and race.run(on_standings) else None

    standings = race.standings() if race else pd.DataFrame(columns=STANDINGS)
    method, *tied = race.level if race else [MEAN]
    baseline, baseline_skill, scored = MEAN, np.nan, 0
    if race:
        measured = race.measured(method, *race.baselines)
        baseline = min(race.baselines, key=measured.mean_loss)
        over_baseline, scored = measured.ratio(method, baseline), round(measured.weights.sum())
        baseline_skill = 1 - over_baseline.value
    columns, label = column_table(schema, cells, race, method, baseline), METHODS[method].card.label
    findings, warnings = [], list(cautions.on_columns(columns, diagnosis.predictors, schema))
    if race:
        if baseline != MEAN and method != MEAN:
            name = METHODS[baseline].card.label
            findings.append(sentences.on_baseline(label, name, over_baseline))
        findings += sentences.on_rivals(standings, method, baseline)
        findings += sentences.on_columns(label, columns) if method != MEAN else []
        warnings += cautions.on_race(race, standings, columns, method, len(frame))
        warnings += filter(None, ["" if entrants else defaults.sentence, cautions.ASSUMPTION])
    with progress.span(raced, 1.0, "Cross-validating a model" if model else ""):
        ranked = list(standings.index[standings["status"] != "failed"])
        downstream = model.run(ranked or [MEAN], method) if model else None
    return Triage(
        method=method,
        tied=tuple(tied),
        standings=standings,
        columns=columns,
        headline=sentences.headline(standings, columns, method, scored),
        sentences=tuple(findings),
        cautions=tuple(warnings),
        baseline=baseline,
        baseline_skill=baseline_skill,
        diagnosis=diagnosis,
        account=Account.of(schema, cells, computed_cells(frame, schema)),
        purpose=purpose,
        outcome=outcome,
        downstream=downstream,
        schema=schema,
        ignore=ignored,
        seed=int(seed),
    )


def _named(methods: Iterable[str]) -> list[str]:
    names = [str(name).lower() for name in ([methods] if isinstance(methods, str) else methods)]
    for name in names:
        make_imputer(name)  # refuses an unknown one
    return list(dict.fromkeys([*names, MEAN]))


def _by_name(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    defined = table.notna() & ~table.isin([np.inf, -np.inf])
    rows = table.astype(object).where(defined, None).to_dict("records")
    return dict(zip(map(str, table.index), rows, strict=True))
