"""Where a triage's figures may not hold, and what its fill does to the table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evaluation.advice.race import Race
from evaluation.advice.sentences import names_in
from evaluation.scoring.distribution import correlations
from imputers import METHODS, Schema
from imputers.explaining.wording import count, listed, percent, quoted

LEAST_SHRINKAGE, LEAST_SHIFT = 0.05, 0.05
FEW_CELLS = 50  # an error measured on these is itself uncertain by 20% or more
FEWEST_PAIRS = 30  # rows, for a correlation to be worth quoting
HARDER_KINDS, MOST_UNTESTED = 3, 0.2  # runs over twice as long as any tested, and their share
ALL_MISSING = 0.98

WEIGHTED = (
    "The gaps are not spread evenly, so the figures give most weight to rows like those with "
    "gaps. Where few such rows are known, errors may be larger than shown."
)
IN_STRETCHES = (
    "Cells were hidden as the real gaps lie: in runs as long, at the ends of series and in whole "
    "groups. Each stretch or group counts as one test."
)
ASSUMPTION = (
    "The ranking and the errors are estimates. They come from hiding known cells, and assume that "
    "the missing values are like the known ones, and as hard to predict. If values are missing "
    "because of what they were (MNAR), every method does worse than shown."
)


def on_columns(columns: pd.DataFrame, predictors: pd.DataFrame, schema: Schema) -> Iterator[str]:
    if names := names_in(columns[columns["mostly_empty"]]):
        yield f"Mostly empty, so fills would outnumber the real values: {names}."
    unmatched = predictors["predicted"] & (predictors["share_there"] >= ALL_MISSING)
    unmatched &= ~predictors["predictor"].isin([*schema.time, schema.group])
    unmatched &= predictors.index.isin(columns.index[columns["gaps"] > 0])
    for name, where in predictors["where"][unmatched].head(2).items():
        yield (
            f"{quoted(name)} is hardly ever known where {where}, so no test can vouch for its "
            "fills there. If that column holds the table's groups or times, say so in the schema."
        )


def on_race(
    race: Race, standings: pd.DataFrame, columns: pd.DataFrame, method: str, n_rows: int
) -> Iterator[str]:
    table, gappy = race.table, columns[columns["gaps"] > 0]
    if names := _harder_than_tested(race, method):
        yield f"Too long to be tested, so errors will be larger than shown: the gaps in {names}."
    if len(gappy):
        yield from _distortion(race, method)
    if (row := standings.loc[method])["fallbacks"]:
        share = percent(row["fallbacks"])
        yield f"{row['label']} fell back for {share} of its fills ({row['note']})."
    for name, reason in race.failed.items():
        yield f"{METHODS[name].card.label} failed, and is not ranked: {reason.rstrip('.')}."
    if len(gappy) and 0 < (tested := gappy["tested"].median()) < FEW_CELLS:
        yield f"The typical column was tested on only {tested:.0f} cells, so its figures are rough."
    if table.n_rows < n_rows:
        rows = f"{table.n_rows:,} of the {n_rows:,} rows"
        in_order = len(table.sample.series) > 1
        rows = f"{rows}, in whole stretches or groups" if in_order else f"a random {rows}"
        yield (
            f"The methods were tried on {rows}. "
            "With all rows to learn from, errors are usually somewhat smaller."
        )
    if table.runs:
        yield IN_STRETCHES
    if (table.likeness != 1).any():
        yield WEIGHTED


def _harder_than_tested(race: Race, method: str) -> str:
    table, cells, names = race.table, race.measured(method), []
    for index, real in enumerate(table.real):
        kinds = cells.in_column(index).kinds
        if len(kinds) and real[kinds.max() + HARDER_KINDS :].sum() > MOST_UNTESTED * real.sum():
            names.append(quoted(table.truth.encoding.columns[index].name))
    return listed(names)


def _distortion(race: Race, method: str) -> Iterator[str]:
    """What the fills of the table's own gaps do to its spreads and correlations."""
    truth, label = race.table.truth, METHODS[method].card.label
    results = [each.results[method] for each in race.on_all_rows if method in each.results]
    gaps, known = (cells[: len(truth.numbers)] for cells in (race.table.gaps.T, truth.known))
    if not results or not gaps.any():
        return
    columns = [quoted(column.name) for column in truth.encoding.numbers]
    filled = truth.numbers.copy()
    filled[gaps] = results[0].gap_fills
    spreads = np.nanvar(truth.numbers, axis=1)
    shrinkage = np.where(spreads > 0, 1 - np.nanvar(filled, axis=1) / spreads.clip(1e-12), 0)
    before, after = correlations(truth.numbers), correlations(filled)
    enough = known.astype(float) @ known.T >= FEWEST_PAIRS
    shifts = np.where(enough, np.nan_to_num(np.abs(after - before)), 0)
    effects = []
    if (shrunk := np.count_nonzero(shrinkage >= LEAST_SHRINKAGE)) > 0:
        more = f" (and that of {count(int(shrunk) - 1, 'more column')})" if shrunk > 1 else ""
        worst = shrinkage.argmax()
        effects.append(f"shrinks the variance of {columns[worst]} by {shrinkage[worst]:.0%}{more}")
    if shifts.max() >= LEAST_SHIFT:
        a, b = divmod(int(shifts.argmax()), len(columns))
        effects.append(
            f"shifts the correlation of {columns[a]} and {columns[b]} from {before[a, b]:z.2f} "
            f"to {after[a, b]:z.2f}"
        )
    if effects:
        yield (
            f"Filling with {label} {', and '.join(effects)}. If the distribution matters, as for "
            "spreads, correlations and tests, use Mosaic's draws: several filled copies, with "
            "the results pooled."
        )
    else:
        yield (
            f"Filling with {label} barely changes variances and correlations here. A single fill "
            "still makes intervals too narrow; for those, use Mosaic's draws."
        )
