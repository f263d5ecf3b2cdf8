"""Telling a label from another spelling of the same one."""

import re
import unicodedata
from collections.abc import Collection, Mapping

_GENOTYPE = re.compile(r"(Aa|Bb|Cc|Dd|Rr|Ss|Tt|Yy)+")
_RARE = 0.1


def usual_spellings(counts: Mapping[str, int], apart: Collection[str] = ()) -> list[str]:
    """For each text, the commonest spelling of its label. Texts named as `apart` stay their own.

    >>> usual_spellings({"Male": 9, "male ": 4, "4.0": 1, "4": 2})
    ['Male', 'Male', '4', '4']
    >>> usual_spellings({"AA": 30, "Aa": 9, "aa": 1})
    ['AA', 'Aa', 'aa']
    """
    case_matters = any(map(_GENOTYPE.fullmatch, counts))
    usual: dict[str, str] = {}
    spellings = {}
    for text in sorted(counts, key=lambda text: -counts[text]):
        plain = _plain(text)
        label = usual.setdefault(plain if case_matters else plain.casefold(), text)
        # Short codes may differ by case alone, so only a rare one is taken for a slip.
        short = len(plain) <= 2 and plain.casefold() != "no" and plain != _plain(label)
        own = text in apart or (short and counts[text] > _RARE * counts[label])
        spellings[text] = text if own else label
    return [spellings[text] for text in counts]


def in_order(labels: Collection[str]) -> list[str]:
    """Whole numbers by size, then the rest by alphabet."""
    return sorted(
        labels, key=lambda text: (0, len(text), text) if text.isdecimal() else (1, 0, text)
    )


def _plain(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return re.sub(r"(?<=\d)\.0$|(?<=\w\w)\.$", "", text)
