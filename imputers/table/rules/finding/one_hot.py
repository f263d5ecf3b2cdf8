"""Finding columns of 0 and 1 that spell one category."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pandas.api import types

from imputers.explaining.wording import listed, quoted
from imputers.table.codecs import Floats
from imputers.table.kinds.names import words_of
from imputers.table.rules.finding.known import KnownCells, allowed_exceptions, in_rows
from imputers.table.rules.groups import OneHot

EXCEPTIONS, MOST_ROWS = 0.01, 20_000
LEAST_EXPECTED = 14  # rows that would break the rule if the columns were unrelated


def find_one_hot(table: KnownCells) -> Iterator[OneHot]:
    positions = _indicators(table)
    if len(positions) < 2:
        return
    every = len(table.frame) // MOST_ROWS + 1
    values = np.column_stack([table.values(position)[::every] for position in positions])
    ones = (values == 1).astype(np.float32)
    together = ones.T @ ones
    apart = together <= 0.05 * np.minimum.outer(np.diag(together), np.diag(together))
    stems = [tuple(words_of(table.names[position]))[:1] for position in positions]
    left = list(range(len(positions)))
    while left:
        group = [first := left.pop(0)]
        for other in sorted(left, key=lambda other: stems[other] != stems[first]):
            if apart[other, group].all():
                group.append(other)
                if _covers_every_row(values[:, group]):
                    break
        complete = len(group) > 1 and _covers_every_row(values[:, group])
        if not complete:  # then rare columns of other groups may have joined by chance
            kin = [member for member in group if stems[member] == stems[first]]
            beside = [m for step, m in enumerate(group) if positions[m] == positions[first] + step]
            group = kin if len(kin) > 1 or len(beside) < 3 else beside
        members = [positions[member] for member in sorted(group)]
        if len(group) > 1 and (rule := _rule(table, members, values[:, group], complete)):
            left = [other for other in left if other not in group]
            yield rule


def _indicators(table: KnownCells) -> list[int]:
    numbers = dict(zip(table.numerical, table.distinct, strict=True))
    positions = []
    for position, about in enumerate(table.schema.columns):
        if position in numbers:
            likely = set(numbers[position][:3].tolist()) <= {0, 1}
        else:
            sample = table.frame.iloc[table.rows[:100], position].dropna()
            likely = about.used and types.infer_dtype(sample) == "boolean"
        if likely:
            values = table.values(position)
            if set(np.unique(values[~np.isnan(values)]).tolist()) == {0, 1}:
                positions.append(position)
    return positions


def _covers_every_row(values: Floats) -> bool:
    sums = values.sum(axis=1)
    rows = int(np.count_nonzero(~np.isnan(sums)))
    return rows > 0 and int(np.count_nonzero(sums == 0)) <= allowed_exceptions(rows, EXCEPTIONS)


def _rule(table: KnownCells, members: list[int], values: Floats, complete: bool) -> OneHot | None:
    known, shares = ~np.isnan(values), np.nanmean(values, axis=0)
    absent = np.where(known, 1 - shares, 1)
    none = absent.prod(axis=1)
    one = none * np.sum(np.where(known, shares, 0) / np.maximum(absent, 1e-9), axis=1)
    chances = one + none * ~(complete & known.all(axis=1))
    rule = OneHot(members=tuple(table.names[member] for member in members), complete=complete)
    rows = int(np.count_nonzero(table.known[:, members].sum(axis=1) > 1))
    broken = int(rule.broken(table.frame, table.cells).sum())
    surprise = -np.log(np.maximum(chances, 1e-9)).sum() * len(table.frame) / len(values)
    if broken > allowed_exceptions(rows, EXCEPTIONS) or surprise < LEAST_EXPECTED + 20 * broken:
        return None
    names = listed([quoted(name) for name in rule.members])
    evidence = (
        f"{'Exactly' if complete else 'At most'} one of {names} is 1 in {in_rows(rows, broken)} "
        "that can tell, so they are filled as one category."
    )
    return replace(rule, evidence=evidence)
