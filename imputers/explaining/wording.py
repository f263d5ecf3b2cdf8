"""Pieces of the plain sentences. They are text, never Markdown or HTML."""

from collections.abc import Hashable, Sequence
from math import isnan
from numbers import Real
from typing import Any


def quoted(name: Hashable) -> str:
    return f"“{name}”"


def listed(items: Sequence[str], most: int = 4) -> str:
    """
    >>> listed(["a", "b", "c"]), listed(["a", "b", "c", "d"], most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else items
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def percent(share: float) -> str:
    """A few gaps never read as none, and most never as all.

    >>> [percent(share) for share in (0, 0.00001, 0.052, 0.5, 0.999, 1)]
    ['0%', 'under 0.1%', '5.2%', '50%', 'over 99%', '100%']
    """
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.99 < share < 1:
        return "over 99%"
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def number(value: Any, digits: int = 4) -> str:
    """A value with no more digits than the eye can use. A label is left as it is.

    >>> number(3504.26), number(0.012345, 3), number(2.5e6), number(float("nan")), number("USA")
    ('3,504', '0.0123', '2,500,000', 'undefined', 'USA')
    """
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    amount = float(value)
    if isnan(amount):
        return "undefined"
    return f"{amount:,.0f}" if 10**digits <= abs(amount) + 0.5 < 1e15 else f"{amount:,.{digits}g}"


def count(amount: int, noun: str, plural: str = "") -> str:
    """
    >>> count(1, "row"), count(1200, "leaf", "leaves")
    ('1 row', '1,200 leaves')
    """
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    """
    >>> duration(20), duration(200), duration(7300)
    ('20 seconds', '3 minutes', '2 hours')
    """
    if seconds < 90:
        return count(max(1, round(seconds)), "second")
    if seconds < 5400:
        return count(round(seconds / 60), "minute")
    return count(round(seconds / 3600), "hour")


def shorten(text: str, most: int) -> str:
    """Cut from the middle: long names often differ only at the end, as rules do.

    >>> shorten("displacement ≤ 168", 14)
    'displa…t ≤ 168'
    """
    if len(text) <= most:
        return text
    return f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"
