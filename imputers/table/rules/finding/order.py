"""Finding columns of one kind of which one never exceeds the other.

That a ≤ b in every row is not enough: a shell is longer than wide, until the odd one is not. The
columns must also be named as kin, or their differences must crowd against 0 as against a wall.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from imputers.explaining.wording import quoted
from imputers.table.codecs import Floats
from imputers.table.kinds.names import words_of
from imputers.table.rules import expressions
from imputers.table.rules.finding.known import KnownCells, allowed_exceptions, in_rows
from imputers.table.rules.formulas import Formula

EXCEPTIONS, FEWEST_ROWS, FEWEST_PAIRS, MOST_TRIED = 0.01, 15, 10, 8
MOST_KIN = 5  # a word in more columns' names says nothing about two of them
LEAST_EXPECTED = 7  # rows that would break the rule if the columns were unrelated
ENDS = (
    ("low", "high"),
    ("lower", "upper"),
    ("lowest", "highest"),
    ("lo", "hi"),
    ("min", "max"),
    ("tmin", "tmax"),
    ("minimum", "maximum"),
    ("start", "end"),
    ("begin", "end"),
    ("first", "last"),
    ("from", "to"),
    ("net", "gross"),
    ("bid", "ask"),
    ("diastolic", "systolic"),
)


def find_order(table: KnownCells, equations: list[Formula]) -> Iterator[Formula]:
    places = [place for place, own in enumerate(table.distinct) if len(own) > 2]
    words = Counter(word for place in places for word in set(words_of(table.name(place))))
    accepted: dict[tuple[int, int], Formula] = {}
    for lower, upper in _candidates(table.sample[:, places]):
        low, high = pair = places[lower], places[upper]
        names = table.name(low), table.name(high)
        implied = any(set(names) <= set(rule.names) for rule in equations)
        if (
            not implied
            and _is_order(table.sample[:, pair], names, words, len(places))
            and (rule := _rule(table, names))
        ):
            accepted[pair] = rule
    # A chain says it already, as long as its middle always has a value.
    left = np.asarray(table.cells.left.any(axis=0))[table.numerical]
    for (low, high), rule in accepted.items():
        middles = (b for a, b in accepted if a == low and not left[b])
        if not any((middle, high) in accepted for middle in middles):
            yield rule


def _candidates(values: Floats) -> Iterator[tuple[int, int]]:
    """For each column, the nearest that overlap it and that it hardly ever exceeds."""
    head = values[:: len(values) // 200 + 1]
    lows, highs = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    for lower, own in enumerate(head.T):
        above = np.count_nonzero(own[:, None] > head, axis=0)
        below = np.count_nonzero(own[:, None] < head, axis=0)
        uppers = np.flatnonzero((above <= 0.05 * below + 1) & (lows < highs[lower]))
        uppers = uppers[uppers != lower]
        for upper in uppers[np.argsort((lows + highs)[uppers], kind="stable")][:MOST_TRIED]:
            yield lower, int(upper)


def _is_order(
    pair: Floats, names: tuple[Hashable, Hashable], words: Counter[str], width: int
) -> bool:
    """`words` counts the columns that have each word in their name, of `width` in all."""
    low, high = pair[~np.isnan(pair).any(axis=1)].T
    broken = int(np.count_nonzero(low > high))
    if len(low) < FEWEST_ROWS or broken > allowed_exceptions(len(low), EXCEPTIONS):
        return False
    if len(np.unique(low + 1j * high)) < FEWEST_PAIRS:
        return False  # a few groups are in order by chance, however many rows they have
    expected = np.searchsorted(np.sort(high), low).mean()
    if np.count_nonzero(low < high) < 5 + broken:
        return False  # they are copies
    first, second = (set(words_of(name)) for name in names)
    if any(a in first and b in second for a, b in ENDS):
        return bool(expected >= 2 + 5 * broken)
    if expected < LEAST_EXPECTED + 10 * broken:
        return False
    shared = [words[word] for word in first & second if len(word) > 2 and word.isalpha()]
    if shared and not broken:
        near = np.sort(high - low)[2] <= 0.15 * np.subtract(*np.quantile(high - low, [0.75, 0.25]))
        if (near and min(shared) <= MOST_KIN) or first < second or second < first:
            return True
    # Among many pairs, some bell of differences happens to end at 0.
    if len(low) * ndtr(-np.mean(high - low) / np.std(high - low)) < 1.6 * np.log(width):
        return False
    free = low > low.min()  # at its floor a column cannot exceed another anyway
    low, high = low[free], high[free]
    differences = [high - low, *([1 - low / high] if min(low.min(), high.min()) > 0 else [])]
    return all(_meets_a_wall(each[each >= 0], broken) for each in differences)


def _meets_a_wall(differences: Floats, broken: int) -> bool:
    """Whether the differences are still dense where they end, at 0."""
    nearest = max(6, len(differences) // 20) + 10 * broken
    if len(differences) < 2 * nearest:
        return False
    spread = np.subtract(*np.quantile(differences, [0.75, 0.25]))
    reach = np.partition(differences, nearest - 1)[nearest - 1]
    return bool(reach <= 0.25 * spread * max(1, 10 * nearest / len(differences)))


def _rule(table: KnownCells, names: tuple[Hashable, Hashable]) -> Formula | None:
    rule = Formula(formula=" <= ".join(map(expressions.quoted, names)), names=names)
    rows, broken = table.rows_with(names), int(rule.broken(table.frame, table.cells).sum())
    if broken > allowed_exceptions(rows, EXCEPTIONS):
        return None
    evidence = (
        f"{quoted(names[0])} is at most {quoted(names[1])} in {in_rows(rows, broken)} that have "
        "both, although their ranges overlap."
    )
    return replace(rule, evidence=evidence)
