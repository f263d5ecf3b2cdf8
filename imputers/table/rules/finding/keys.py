"""Finding columns that another column fixes."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from imputers.explaining.wording import count, quoted
from imputers.table.rules.finding.known import KnownCells, allowed_exceptions, in_rows
from imputers.table.rules.formulas import Formula
from imputers.table.rules.groups import FixedBy, commonest
from imputers.table.schema import IGNORED

Codes = NDArray[np.intp]

EXCEPTIONS, MOST_PAIRS = 0.01, 300
LEAST_REPEATED = 0.25  # of the rows repeat a key; fewer are duplicates, or chance
LEAST_SURPRISE = 20.0  # minus the logarithm of the chance that unrelated columns agree as well


def find_keys(table: KnownCells, equations: list[Formula]) -> Iterator[FixedBy]:
    columns = table.schema.columns

    @cache
    def codes(position: int) -> Codes:
        return _codes(table.frame.iloc[:, position], table.known[:, position])

    found: dict[tuple[int, int], str] = {}
    for key, column in _candidates(table):
        names = columns[key].name, columns[column].name
        if any(set(names) <= set(rule.names) for rule in equations):
            continue
        # A measurement that nearly fixes another is no key: the exceptions are real.
        measured = columns[key].kind == "number" and names[0] != table.schema.group
        if tested := _test(codes(key), codes(column), 0 if measured else EXCEPTIONS):
            rows, keys, broken = tested
            found[key, column] = (
                f"Rows with the same {quoted(names[0])} have the same {quoted(names[1])}: so it is "
                f"in {in_rows(rows, broken)} that share one of {count(keys, 'value')}."
            )
    for (key, column), evidence in found.items():
        # Where a patient fixes both, a surname fixes the sex only if it does so across patients.
        finer = [
            other
            for other, fixed in found
            if fixed == key
            and (other, column) in found
            and ((key, other) not in found or other < key)
        ]
        firsts = (np.unique(codes(other), return_index=True)[1] for other in finer[:3])
        if all(_test(codes(key)[rows], codes(column)[rows], EXCEPTIONS) for rows in firsts):
            yield FixedBy(column=columns[column].name, key=columns[key].name, evidence=evidence)


def _candidates(table: KnownCells) -> Iterator[tuple[int, int]]:
    """Keys, and the columns that agree in pairs of sampled rows with the same key."""
    columns, part = table.schema.columns, table.frame.iloc[table.rows]
    measured = {p for p, step in zip(table.numerical, table.steps, strict=True) if step != 1}
    keys = [
        position
        for position, about in enumerate(columns)
        if (position not in measured or about.name == table.schema.group)
        and about.reason != IGNORED
        and about.kind != "angle"
        and (about.used or all(map(types.is_hashable, part.iloc[:, position].tolist())))
    ]
    if not keys:
        return
    used = [position for position, about in enumerate(columns) if about.used]
    codes = {p: _codes(part.iloc[:, p], table.known[table.rows, p]) for p in {*keys, *used}}
    values = np.array([codes[position] for position in used]).T.reshape(len(part), len(used))
    modes = np.array([np.bincount(own[own >= 0], minlength=1).argmax() for own in values.T])
    for key in keys:
        order = np.argsort(codes[key], kind="stable")
        own = codes[key][order]
        pairs = np.flatnonzero((own[1:] == own[:-1]) & (own[1:] >= 0))
        pairs = pairs[:: len(pairs) // MOST_PAIRS + 1]
        first, second = values[order[pairs]], values[order[pairs + 1]]
        telling = (first >= 0) & (second >= 0) & ((first != modes) | (second != modes))
        agreeing = np.count_nonzero(telling & (first == second), axis=0)
        likely = (agreeing >= 3) & (agreeing >= 0.85 * telling.sum(axis=0))
        yield from ((key, used[place]) for place in np.flatnonzero(likely) if used[place] != key)


def _test(keys: Codes, values: Codes, exceptions: float) -> tuple[int, int, int] | None:
    """If the key fixes the values: the rows that share a key, their keys, and the exceptions."""
    both = (keys >= 0) & (values >= 0)
    keys, values = keys[both], values[both]
    sizes = np.bincount(keys, minlength=1)
    usual, shares = commonest(keys, values, len(sizes)), np.bincount(values) / max(len(values), 1)
    shared, broken = sizes > 1, int(np.count_nonzero(values != usual[keys]))
    repeats = int(np.sum(sizes[shared] - 1))
    if repeats < max(LEAST_REPEATED * len(keys), 1) or broken > allowed_exceptions(
        repeats, exceptions
    ):
        return None
    # A column that is nearly always the same agrees with itself under any key.
    rare = np.count_nonzero((values != shares.argmax()) & shared[keys])
    surprise = -np.sum((sizes[shared] - 1) * np.log(shares[usual[shared]]))
    if broken > 0.03 * rare or surprise < LEAST_SURPRISE + 10 * broken:
        return None
    return int(sizes[shared].sum()), int(shared.sum()), broken


def _codes(column: pd.Series, known: NDArray[np.bool_]) -> Codes:
    return np.where(known, pd.factorize(column)[0], -1)
