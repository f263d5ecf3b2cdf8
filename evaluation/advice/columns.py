"""For each column: the error to expect, and whether that is really better than the mean's."""

import numpy as np
import pandas as pd

from evaluation.advice.course import YARDSTICK
from evaluation.advice.evidence import ratio_by_row
from evaluation.advice.race import FEWEST_CELLS, Race
from evaluation.statistics import ALPHA, holm
from evaluation.wording import number, percent
from imputers.roles import Role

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


def _measured(race: Race, method: str) -> dict[object, list[float]]:
    """By position. A first round on fewer rows would overstate the error, so it is left out."""
    encoding = race.course.truth.encoding
    measured: dict[object, list[float]] = {}
    heats = [heat for heat in race.full_heats if method in heat.runs]
    if not heats:
        return {}
    rows, columns = np.hstack([[heat.rows, heat.columns] for heat in heats])
    losses = [np.concatenate([h.runs[m].losses for h in heats]) for m in (method, YARDSTICK)]
    mode_errors = race.course.mode_errors
    for index, column in enumerate(encoding.columns):
        cells = columns == index
        if (tested := len(np.unique(rows[cells]))) < FEWEST_CELLS:
            continue
        weights = race.course.weights[index, rows[cells]]
        weighted = np.array([weights * loss[cells] for loss in losses])
        means = weighted.sum(axis=1) / weights.sum()
        if index < len(encoding.numbers):
            errors = np.sqrt(means) * encoding.numbers[index].scale
        else:
            errors = means * mode_errors[index - len(encoding.numbers)]
        ratio = ratio_by_row(rows[cells], *weighted)
        skill = 1 - ratio.value if np.isfinite(ratio.value) else np.nan
        bounds = skill - ratio.margin, min(skill + ratio.margin, 1.0)
        measured[column.name] = [tested, *errors, skill, *bounds, ratio.p_value]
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
