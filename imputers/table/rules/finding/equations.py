"""Finding sums, shares, products and powers, and spelling each as its owner would."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, product

import numpy as np

from imputers.table.codecs import Floats
from imputers.table.rules.expressions import quoted
from imputers.table.rules.finding.known import KnownCells, allowed_exceptions, in_rows
from imputers.table.rules.finding.relations import (
    MOST_MISSES,
    WINDOW,
    Relation,
    Search,
    runs_that_add_up,
)
from imputers.table.rules.formulas import NOISE, Formula, rounding_errors

EXCEPTIONS = 0.03
DIGITS = (1, 2, 3, 4, 6, 8, 12)
FEWEST_ROWS = 6  # that differ from each other
# How many times the rounding a plain sum's spread must be, and each term's own part in a product
# or a weighted sum. A good regression on coarse columns is within their rounding too.
FINENESS_OF_SUM, FINENESS_OF_PRODUCT, FINENESS_OF_WEIGHTS = 6, 4, 12


@dataclass(frozen=True)
class _Spelling:
    """One column as a weighted sum of the others, or as a product of their powers."""

    subject: int  # among the relation's columns
    weights: Floats  # 0 for the subject
    constant: float
    exact: bool


def find_equations(table: KnownCells) -> Iterator[Formula]:
    varying = [place for place, own in enumerate(table.distinct) if len(own) > 1]
    for logs, start in product((False, True), range(0, len(varying), WINDOW)):
        places = varying[start : start + WINDOW]
        # Without the results of those found, whatever else holds is a new rule.
        while found := list(_in_window(table, np.array(places, dtype=np.intp), logs)):
            yield from found
            results = {rule.names[rule.parsed.subject or 0] for rule in found}
            places = [place for place in places if table.name(place) not in results]


def _in_window(table: KnownCells, places: np.ndarray, logs: bool) -> Iterator[Formula]:
    if logs and len(places):
        positive = np.count_nonzero(table.sample[:, places] > 0, axis=0) >= 2 * FEWEST_ROWS
        places = places[positive & np.array([len(table.distinct[place]) > 2 for place in places])]
    if len(places) < 2 or len(table.sample) < FEWEST_ROWS:
        return
    values = table.sample[:, places]
    # A time is a count, and no rounded measurement: a trend in it is no formula.
    measured = [table.name(place) not in table.schema.time for place in places]
    errors = rounding_errors(values, table.steps[places] * measured) + NOISE * np.abs(values)
    if logs:
        values = np.where(values > 0, values, np.nan)
        values, errors = np.log(values), errors / values
    search, misses = Search(values, errors), 0
    covered: set[int] = set()
    runs = () if logs else runs_that_add_up(values, errors)
    fitted = (search.relation_of(target) for target in search.targets() if target not in covered)
    for relation in chain(runs, fitted):
        rule = None
        if relation and not covered.issuperset(own := relation.places.tolist()):
            rule = _as_rule(table, relation, places[own], values[:, own], errors[:, own], logs)
        if rule:
            covered.update(own)
            yield rule
        if (misses := 0 if rule or relation else misses + 1) > MOST_MISSES:
            return


def _as_rule(
    table: KnownCells,
    relation: Relation,
    places: np.ndarray,
    values: Floats,
    errors: Floats,
    logs: bool,
) -> Formula | None:
    complete = ~np.isnan(values).any(axis=1)
    values, errors = values[complete], errors[complete]
    binary = all(len(table.distinct[place]) == 2 for place in places)  # a one-hot group
    multiple = logs and len(places) == 2 and abs(np.divide(*relation.weights) + 1) < 0.05  # a sum
    if binary or multiple or (distinct := len(np.unique(values, axis=0))) < FEWEST_ROWS:
        return None
    # Eight schools fit any formula with eight weights, however many pupils they have.
    enough = distinct >= FEWEST_ROWS + 2 * len(places)
    # A plain sum has no weights to tune, so more digits would only try it again.
    enough = enough and bool(logs or np.any(np.abs(relation.weights) != 1))
    free = [
        enough and _is_fine(relation.weights, s, values, errors, logs) for s in range(len(places))
    ]
    for digits in DIGITS if any(free) else DIGITS[:1]:
        spellings = [
            spelling
            for subject in range(len(places))
            if free[subject] or digits == 1
            for weights in _rounded(relation.weights, subject, digits, logs)
            if (free[subject] or _is_plain(weights, logs))
            and (spelling := _tested(subject, weights, values, errors, logs))
        ]
        if spellings:
            break
    else:
        return None
    best = min(spellings, key=lambda spelling: _awkwardness(spelling, logs))
    names = tuple(table.name(place) for place in places)
    spelt = (_product if logs else _sum)(best, [quoted(name) for name in names])
    for exact in (True, False) if best.exact else (False,):
        rule, rows = Formula(formula=spelt, names=names, exact=exact), table.rows_with(names)
        broken = int(rule.broken(table.frame, table.cells).sum())
        if broken <= allowed_exceptions(rows, EXCEPTIONS):
            how = "" if exact else ", to the columns' rounding,"
            evidence = f"{spelt} holds{how} in {in_rows(rows, broken)} that have these columns."
            return replace(rule, evidence=evidence)
    return None


def _rounded(weights: Floats, subject: int, digits: int, logs: bool) -> Iterator[Floats]:
    """The other columns' weights, as the simple numbers that they may stand for."""
    others = np.arange(len(weights)) != subject
    weights = np.where(others, -weights / weights[subject], 0)
    guesses = [np.array([_significant(weight, digits) for weight in weights])]
    if digits == 1:
        simple = np.rint(2 * weights) / 2 if logs else others / others.sum()
        guesses = [np.rint(weights), simple, *guesses[logs:]]
    for place, guess in enumerate(guesses):
        fresh = not any(np.array_equal(guess, earlier) for earlier in guesses[:place])
        if fresh and np.allclose(guess, weights, rtol=0.1, atol=0):
            yield guess


def _tested(
    subject: int, weights: Floats, values: Floats, errors: Floats, logs: bool
) -> _Spelling | None:
    """With the simplest constant that leaves no more than rounding, if there is one."""
    left, own = values[:, subject] - values @ weights, errors[:, subject]
    sizes = np.abs(weights) + (np.arange(len(weights)) == subject)
    slack, usual = errors @ sizes, np.sqrt(errors**2 @ sizes**2 / 3)
    allowed, spread = allowed_exceptions(len(values), EXCEPTIONS), values[:, subject].std()
    middle = float(np.median(left))
    if np.count_nonzero(np.abs(left - middle) > 2 * slack) > allowed or (
        logs and abs(middle) > 600
    ):
        return None
    middle = float(
        np.average(
            left, weights=(np.abs(left - middle) <= 2 * slack) / (slack / slack.max() + 1e-9) ** 2
        )
    )
    coarsest = _coarsest(subject, weights, values, logs)
    shown = np.exp(middle) if logs else middle
    for constant in (float(logs), *(_significant(shown, each) for each in DIGITS)):
        off = np.abs(left - (np.log(constant) if logs else constant))
        holding = off <= slack * (1 + 1e-6)
        if np.count_nonzero(~holding) > allowed:
            continue
        exact = (
            np.count_nonzero(off > own * (1 + 1e-6)) <= np.count_nonzero(~holding) + allowed // 3
        )
        if exact and np.count_nonzero(off > 1e-9 * spread) <= allowed:
            return _Spelling(subject, weights, constant, True)
        for alone, expected in [(True, own / np.sqrt(3))] * bool(exact) + [(False, usual)]:
            # Much less than rounding would leave is a noise of its own, in columns that are exact.
            ratio, leeway = np.mean((off / expected)[holding] ** 2), 0.3 + 3 / np.sqrt(len(values))
            least = 0 if _is_plain(weights, logs) and not alone else 1 - leeway
            fine = np.median(expected) <= coarsest and len(values) >= 2 * FEWEST_ROWS
            if fine and least <= ratio <= 1 + leeway:
                return _Spelling(subject, weights, constant, alone)
    return None


def _is_fine(weights: Floats, subject: int, values: Floats, errors: Floats, logs: bool) -> bool:
    """Whether a column is exact enough to be the result of a formula with free weights."""
    others = np.where(np.arange(len(weights)) == subject, 0, -weights / weights[subject])
    return bool(np.median(errors[:, subject]) / 2 <= _coarsest(subject, others, values, logs))


def _is_plain(weights: Floats, logs: bool) -> bool:
    """Whether it is a sum, a mean or a product of simple powers, with no weight to tune."""
    used = weights[weights != 0]
    if logs:
        return bool(np.all(2 * used % 1 == 0))
    return bool(np.all(np.abs(used) == 1) or np.all(used == 1 / len(used)))


def _coarsest(subject: int, weights: Floats, values: Floats, logs: bool) -> float:
    """The most rounding under which the formula still says more than a regression would."""
    plain = _is_plain(weights, logs)
    if plain and not logs:
        return float(values[:, subject].std() / FINENESS_OF_SUM)
    terms = (values * weights)[:, weights != 0]
    own_parts = np.diag(np.linalg.pinv(np.atleast_2d(np.cov(terms.T)))) ** -0.5
    return float(own_parts.min() / (FINENESS_OF_PRODUCT if plain else FINENESS_OF_WEIGHTS))


def _awkwardness(spelling: _Spelling, logs: bool) -> tuple[float, ...]:
    """Totals are sums of their parts, and derived columns stand to the right."""
    negative = np.count_nonzero(spelling.weights < 0)
    if logs:
        roots, plain = np.any(spelling.weights % 1), not negative and spelling.constant == 1
        return not spelling.exact, not plain, bool(roots), -spelling.subject
    return bool(negative), not spelling.exact, -spelling.subject


def _sum(spelling: _Spelling, names: list[str]) -> str:
    subject, weights = names[spelling.subject], spelling.weights
    terms = [(weight, name) for weight, name in zip(weights, names, strict=True) if weight]
    if all(weight == -1 for weight, _ in terms):
        return f"{' + '.join(names)} = {spelling.constant:.12g}"
    parts = [
        ("+ " if weight > 0 else "- ")
        + (name if abs(weight) == 1 else f"{abs(weight):.12g} * {name}")
        for weight, name in sorted(terms, key=lambda term: term[0] < 0)
    ]
    if len(terms) > 1 and all(weight == 1 / len(terms) for weight, _ in terms):
        parts = [f"({' + '.join(name for _, name in terms)}) / {len(terms)}"]
    if spelling.constant:
        parts.append(f"{'+' if spelling.constant > 0 else '-'} {abs(spelling.constant):.12g}")
    right = " ".join(parts).removeprefix("+ ")
    return f"{subject} = {right.replace('- ', '-', 1) if right[0] == '-' else right}"


def _product(spelling: _Spelling, names: list[str]) -> str:
    above, below = (
        [
            name if power == 1 else f"{name}^{power:.12g}"
            for power, name in zip(sign * spelling.weights, names, strict=True)
            if power > 0
        ]
        for sign in (1, -1)
    )
    if spelling.constant != 1 or not above:
        above.insert(0, f"{spelling.constant:.12g}")
    return f"{names[spelling.subject]} = {' / '.join([' * '.join(above), *below])}"


def _significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
