"""For each column: the error to expect, and whether that is really better than the mean's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evaluation.advice.course import YARDSTICK
from evaluation.advice.evidence import ratio_by_row
from evaluation.advice.race import FEWEST_CELLS, Race
from evaluation.stats.paired import ALPHA, holm
from imputers.explaining.wording import number, percent
from imputers.table.codecs import Floats
from imputers.table.roles import Role

MOSTLY_EMPTY = 0.5
LEAST_SKILL = 0.01  # a smaller gain is not worth calling one, however sure
MEASURES = ["tested", "error", "mean_error", "skill", "lower", "upper", "p_value"]


def column_table(
    frame: pd.DataFrame, roles: list[Role], race: Race | None, method: str
) -> pd.DataFrame:
    """A row for every column. `error` is the RMSE in its units, or the share of wrong labels."""
    gaps = np.array([column.isna().sum() for _, column in frame.items()])
    table = pd.DataFrame({"kind": [role.kind for role in roles], "gaps": gaps})
    table["share"] = gaps / len(frame)
    measured = _measured(race, method) if race else {}
    table = table.join(pd.DataFrame(measured.values(), list(measured), MEASURES, dtype=float))
    table["tested"] = table["tested"].fillna(0).astype(int)
    clear = holm(table.pop("p_value").to_numpy()) < ALPHA
    table["beats_mean"] = clear & (table["skill"] > LEAST_SKILL)
    table["mostly_empty"] = table["share"] > MOSTLY_EMPTY
    rows = (row for _, row in table.iterrows())
    table["advice"] = [_advice(row, role) for row, role in zip(rows, roles, strict=True)]
    return table.set_axis(pd.Index(list(frame.columns), name="column", tupleize_cols=False))


def expected_skill(race: Race, method: str) -> float:
    """The skill on the table's own gaps: the columns' errors, pooled by their numbers of gaps."""
    gaps, totals = race.course.shapes.gaps, np.zeros(2)
    for index, _, losses in _tested(race, method):
        totals += gaps[index] * losses.mean(axis=1)
    return float(1 - totals[0] / totals[1]) if totals[1] else np.nan


def _tested(race: Race, method: str) -> Iterator[tuple[int, NDArray[np.intp], Floats]]:
    """Each column with enough tested cells: their rows, and the method's and the mean's losses.

    A first round on fewer rows would overstate the error, so it is left out.
    """
    if not (heats := [heat for heat in race.full_heats if method in heat.runs]):
        return
    rows, columns = np.hstack([[heat.rows, heat.columns] for heat in heats])
    losses = np.hstack([[heat.runs[m].losses for m in (method, YARDSTICK)] for heat in heats])
    for index, weights in enumerate(race.course.weights):
        cells = columns == index
        if len(np.unique(own := rows[cells])) >= FEWEST_CELLS:
            yield index, own, losses[:, cells] * weights[own] / weights[own].mean()


def _measured(race: Race, method: str) -> dict[object, list[float]]:
    """By the column's position."""
    encoding, mode_errors = race.course.truth.encoding, race.course.mode_errors
    measured: dict[object, list[float]] = {}
    for index, rows, losses in _tested(race, method):
        means = losses.mean(axis=1)
        if index < len(encoding.numbers):
            errors = np.sqrt(means) * encoding.numbers[index].scale
        else:
            errors = means * mode_errors[index - len(encoding.numbers)]
        ratio = ratio_by_row(rows, *losses)
        skill = 1 - ratio.value if np.isfinite(ratio.value) else np.nan
        bounds = skill - ratio.margin, min(skill + ratio.margin, 1.0)
        position = encoding.columns[index].name
        measured[position] = [len(np.unique(rows)), *errors, skill, *bounds, ratio.p_value]
    return measured


def _advice(row: pd.Series, role: Role) -> str:
    if role.kind == "passed":
        return f"Passed through ({role.reason}){'; its gaps stay' if row['gaps'] else ''}."
    if not row["gaps"]:
        return "No gaps."
    warning = "Mostly empty: consider leaving it out. " if row["mostly_empty"] else ""
    if not row["tested"]:
        return f"{warning}Too few values to test."
    errors = row["error"], row["mean_error"]
    if role.kind == "numerical":
        centre, (error, plain) = "mean", (number(each, 3) for each in errors)
        expected = f"expect errors of about {error}"
    else:
        centre, (error, plain) = "mode", map(percent, errors)
        expected = f"expect {error} of fills to be wrong"
    if row["beats_mean"]:
        return f"{warning}Beats the {centre}: {expected}, against {plain}."
    clearly = "Not clearly" if row["skill"] > 5 * LEAST_SKILL else "No"
    return f"{warning}{clearly} better than the {centre}: {expected}."
