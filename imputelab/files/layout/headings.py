"""The rows of a heading: the names, group names above them, and units or questions below."""

import re
from collections.abc import Sequence

from imputelab.files.layout.header import UNITS, Body, Cell, Row, cell_of, is_remark

MOST_SUBHEADINGS = 3

_DASHES = re.compile(r"[-–—]+")
# What survey tools put under a question that has a single answer.
_SINGLE_ANSWER = "Response"
_EXCUSE = re.compile(
    r"(?i:refus\w+|declined|absent|withdr[ae]wn?|dropped( out)?|no (show|answer|response)|skipped"
    r"|pending|error|fail(ed|ure)?|invalid|offline|broken|lost|dead|deceased|sick|ill|late|closed"
    r"|cancell?ed|excluded|suppressed|confidential|redacted|don.?t know|not \w+|prefer not .*)"
)


def is_subheading(body: Body, row: Row, header: Row) -> bool:
    """Whether a row under the header goes on with it. Without a sign of that, it is a record."""
    if is_remark(row):
        return True
    cells = [text for text in row if cell_of(text) is not Cell.GAP]
    if not cells:
        return _stands_for_no_units(body, row)
    key = body.used[0]
    lacks_key = not row[key] and body.counts[key][""] <= MOST_SUBHEADINGS
    completes = any(row[at] and not header[at] for at in body.used[1:])
    # Under a question with boxes stand its options, which are the columns' labels too.
    if lacks_key and (completes or _SINGLE_ANSWER in row) and not body.values(row):
        return True
    if not may_be_heading(body, row):
        return False
    over_numbers = _over_numbers(body, row)
    units = sum(bool(UNITS.fullmatch(text)) for text in over_numbers or cells)
    if units > len(over_numbers or cells) / 2:
        return True
    if len(over_numbers) < 2:
        return sum(bool(row[at]) for at in body.repeating) > 1 and (lacks_key or completes)
    wordy = sum(" " in text for text in over_numbers) >= len(over_numbers) / 2
    echoes = any(
        name and _letters(name) in _letters(text)
        for name, text in zip(header, row, strict=True)
        if len(name) > 2
    )
    coded = sum(name[-1:].isdigit() for name in header) > 1  # Q1, Q2
    varied = len(set(over_numbers))
    return lacks_key or varied > 2 or (varied > 1 and (wordy or echoes or coded))


def may_be_heading(body: Body, row: Row) -> bool:
    """No cell is like those below it, and none says why a number is absent."""
    return not body.fits(row) and not any(map(_EXCUSE.fullmatch, _over_numbers(body, row)))


def joined_names(upper: Row, lower: Row, names: Row, used: Sequence[int]) -> list[str] | None:
    """Names from both rows, if `names`, which is one of them, leaves columns unnamed or alike.

    >>> upper, lower = ["ID", "Rate", "", "Age"], ["", "Food", "Price", "Response"]
    >>> joined_names(upper, lower, upper, range(4))
    ['ID', 'Rate: Food', 'Rate: Price', 'Age']
    """
    from_a_survey = names is upper and _SINGLE_ANSWER in lower
    if not (from_a_survey or _faults(names, used)):
        return None
    joined, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        group = above or (group if below else "")  # a group's name stands over its first column
        own = "" if group and below in (_SINGLE_ANSWER, group) else below
        joined.append(": ".join(filter(None, (group, own))))
    return joined if _faults(joined, used) < max(_faults(names, used), 1) else None


def _faults(names: Row, used: Sequence[int]) -> int:
    return len(used) - len({names[at] for at in used} - {""})


def _stands_for_no_units(body: Body, row: Row) -> bool:
    """Dashes alone are a record only in a table that writes all its gaps so."""
    if not all(_DASHES.fullmatch(text) for text in row if text):
        return False
    elsewhere = any(body.counts[at][text] > 1 for at, text in enumerate(row) if text)
    return not (elsewhere and all(row[at] for at in body.used))


def _over_numbers(body: Body, row: Row) -> list[str]:
    return [row[at] for at in body.typed if cell_of(row[at]) is not Cell.GAP]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
