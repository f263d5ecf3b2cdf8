"""Numbers, sums and votes as an explanation words them."""

from collections.abc import Sequence
from math import floor, log10

import numpy as np

from imputers.explaining.explanation import Term
from imputers.table.codecs import Floats, NumberColumn


def useful_decimals(column: NumberColumn) -> int:
    """Enough decimals for a hundredth of the column's spread."""
    return max(0, 2 - floor(log10(column.unit_at(column.low))))


def spell(column: NumberColumn, value: float, exact: bool = False) -> str:
    """A number in the column's units. An `exact` one, as an observed value is, keeps its digits."""
    decimals = useful_decimals(column)
    if exact or column.high == column.low:
        decimals = decimals + 2 if column.decimals is None else min(column.decimals, decimals + 4)
    return np.format_float_positional(round(value, decimals) + 0.0, trim="-")


def regression_terms(
    columns: Sequence[NumberColumn], index: int, parts: Floats, start: str
) -> tuple[Term, ...]:
    """A regression in units. `parts` has the mean at `index`, and NaN for the columns not used."""
    target = columns[index]
    used = [place for place in np.flatnonzero(~np.isnan(parts)).tolist() if place != index]
    amounts = target.moves_in_units(parts[index], parts[used])
    moves = map(Term, (columns[place].name for place in used), amounts)
    return (Term(start, float(target.to_units(parts[index]))), *moves)


def regression_sentence(column: NumberColumn, terms: Sequence[Term]) -> str:
    """How the row's own numbers move the first term to the estimate."""
    if len(terms) == 1:
        return "No other number in the row changes that."
    total = spell(column, sum(term.amount for term in terms))
    largest = max(terms[1:], key=lambda term: abs(term.amount))
    move = ("+" if largest.amount >= 0 else "−") + spell(column, abs(largest.amount))
    if len(terms) == 2:
        return f"This row's {largest.label} moves that by {move}, to {total}."
    return f"This row's other numbers move that to {total}; {largest.label} counts most ({move})."


def winner(votes: Sequence[Term], n_rows: int) -> str:
    """
    >>> winner([Term("red", 0.25), Term("blue", 0.75)], 8)
    'blue (6 of 8)'
    """
    best = max(votes, key=lambda vote: vote.amount)
    return f"{best.label} ({round(best.amount * n_rows):,} of {n_rows:,})"


def rows_of(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
