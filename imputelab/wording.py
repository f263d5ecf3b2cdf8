"""Numbers as people read them."""

from math import isnan
from numbers import Real
from typing import Any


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
    """Cut from the middle, since a rule ends in its threshold.

    >>> shorten("displacement ≤ 168", 14)
    'displa…t ≤ 168'
    """
    if len(text) <= most:
        return text
    return f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"
