"""Pieces of the plain sentences. They are text, never Markdown or HTML."""

from collections.abc import Hashable, Sequence

import numpy as np


def quoted(name: Hashable) -> str:
    return f"“{name}”"


def listed(items: Sequence[str], most: int = 4) -> str:
    """
    >>> listed(["a", "b", "c"]), listed(["a", "b", "c", "d"], most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else items
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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


def figure(value: float) -> str:
    """Three significant digits, or the whole number.

    >>> [figure(value) for value in (0.012345, 12.0, 45678.9)]
    ['0.0123', '12', '45,679']
    """
    if 100 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.3g}" if np.isfinite(value) else "–"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def shortened(name: str, most: int) -> str:
    """Long names often differ only at the end, so the middle goes.

    >>> shortened("question_number_12", 10)
    'ques…er_12'
    """
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"
