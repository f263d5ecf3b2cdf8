"""Which of the first rows names the columns, and where the records start."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

from imputelab.files.codes import GAP_AMONG_NUMBERS
from imputelab.files.hints import DATE
from imputelab.files.numbers import UNIT, fold, is_number

Row = Sequence[str]

_GAP = re.compile(GAP_AMONG_NUMBERS)
_DATE = re.compile(DATE)
_UNIT = re.compile(rf"[(\[].*[)\]]|(in )?{UNIT}|[$€£¥]|USD|EUR|GBP|(?i:units?:?|count|text)")
RULE = re.compile(r"[-=_+:| ]{3,}|```\w*")


class Cell(Enum):
    GAP = 0
    NUMBER = 1
    DATE = 2
    WORD = 3


def cell_of(text: str) -> Cell:
    if is_number(text):
        return Cell.NUMBER
    if _GAP.fullmatch(text):
        return Cell.GAP
    return Cell.DATE if _DATE.fullmatch(text) else Cell.WORD


@dataclass(frozen=True)
class Body:
    """What the records look like, judged by a sample of rows."""

    rows: Sequence[Row]
    used: list[int]  # the columns that hold something
    typed: dict[int, Cell]  # the columns of numbers or dates
    counts: list[Counter[str]]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Body":
        counts = [Counter(column) for column in zip(*rows, strict=True)]
        lower = rows[min(len(rows) // 2, 50) :]
        used, typed = [], {}
        for place, column in enumerate(zip(*lower, strict=True)):
            if sum(map(bool, column)) > len(column) / 10:
                used.append(place)
            cells = Counter(cell_of(text) for text in column[:60])
            del cells[Cell.GAP]
            for cell in (Cell.NUMBER, Cell.DATE):
                if cells[cell] > cells.total() / 2:
                    typed[place] = cell
        return cls(rows, used, typed, counts)

    def words(self, row: Row) -> int:
        """How many words stand where numbers or dates belong."""
        return sum(cell_of(row[at]) not in (Cell.GAP, cell) for at, cell in self.typed.items())

    def values(self, row: Row) -> int:
        return sum(cell_of(row[at]) is cell for at, cell in self.typed.items())

    def known_labels(self, row: Row) -> int:
        """How many of the row's labels other rows have too."""
        copies = sum(other == row for other in self.rows) if self.words(row) else 1
        labels = (at for at in self.used if at not in self.typed and not _GAP.fullmatch(row[at]))
        return sum(self.counts[at][row[at]] > copies for at in labels)

    def is_wide(self, row: Row) -> bool:
        """Titles and export details fill a cell or two; names stand over most columns."""
        filled = sum(bool(row[at]) for at in self.used)
        unnamed_index = filled == len(self.used) - 1 > 0 and not row[self.used[0]]
        return filled > len(self.used) / 2 or unnamed_index

    def is_record(self, row: Row) -> bool:
        if not self.typed:
            repeating = [at for at in self.used if len(self.counts[at]) <= len(self.rows) / 2]
            return self.known_labels(row) > len(repeating) / 2
        words, values = self.words(row), self.values(row)
        if self.known_labels(row) and words <= max(values, 1):
            return True
        if self._numbers_are_names(row):
            return False
        return values > words or not (words or any(cell_of(text) is Cell.WORD for text in row))

    def is_units(self, row: Row) -> bool:
        """A second row of headings: units, or descriptions in the place of every number."""
        cells = [text for text in row if not _GAP.fullmatch(text)]
        if not cells or self.values(row) or self.known_labels(row):
            return False
        over_numbers = [row[at] for at in self.typed if not _GAP.fullmatch(row[at])]
        return self.words(row) > 1 or all(map(_UNIT.fullmatch, over_numbers or cells))

    def _numbers_are_names(self, row: Row) -> bool:
        """Years, doses or pandas' 0, 1, 2 run in order along a header, and not along records."""
        numbers = self._numbers(row)
        if not _in_order(numbers):
            return len(numbers) == 1 and _is_year(numbers[0]) and not self._any_like(row, 0.0)
        counted = numbers[0] in (0, 1) and {b - a for a, b in pairwise(numbers)} == {1}
        if counted or all(map(_is_year, numbers)):
            return not self._any_like(row, 0.2)
        if self.words(row):
            return True
        others = [self._numbers(other) for other in self.rows[-20:] if other is not row]
        return len(numbers) > 3 and not any(map(_in_order, others))

    def _any_like(self, row: Row, share: float) -> bool:
        """Whether more than this share of the rows hold whole numbers close to this row's."""
        own = self._numbers(row)
        others = [self._numbers(other) for other in self.rows[-40:] if other is not row]
        reach = 100 if _is_year(own[0]) else 2
        alike = sum(
            len(other) == len(own)
            and all(b.is_integer() and abs(a - b) <= reach for a, b in zip(own, other, strict=True))
            for other in others
        )
        return alike > share * len(others)

    def _numbers(self, row: Row) -> list[float]:
        texts = (fold(row[at]).replace(",", ".") for at in self.typed)
        return [float(text) for text in texts if re.fullmatch(r"-?\d+(\.\d+)?", text)]


def find_header(body: Body, lines: Sequence[int]) -> tuple[int | None, int]:
    """The places, among the sampled rows, of the header (if any) and of the first record."""
    rows = body.rows
    wide = [at for at, row in enumerate(rows) if body.is_wide(row) and not is_remark(row)]
    if not wide:
        return 0, 1
    first = next((at for at in wide if _starts_records(body, at, lines)), None)
    above = [at for at in wide if first is None or at < first]
    if not above:
        return None, _first_record(body, wide[0], lines)
    if first is None or not body.typed:
        above = above[:1] if len(body.used) > 2 else _last_block(above[:8], lines, fallback=True)
    else:
        above = _last_block(above, lines)
    named = [at for at in above if not _all_units(rows[at])] or above
    header = max(named, key=lambda at: len(set(rows[at]) - {""}) + (not rows[at][body.used[0]]) / 2)
    return header, header + 1


def is_remark(row: Row) -> bool:
    """A comment, a rule or a code fence."""
    cells = [text for text in row if text]
    rule = all(RULE.fullmatch(text) for text in cells)
    return rule or (cells[0].startswith(("# ", "//")) and len(cells) == 1 < len(row))


def _starts_records(body: Body, at: int, lines: Sequence[int]) -> bool:
    """Export details such as 'Rows, 40' can look like a record, but a header follows them."""
    if not body.is_record(body.rows[at]):
        return False
    if not body.typed or sum(map(bool, body.rows[at])) > 2:
        return True
    ahead = body.rows[at + 1 : at + 12]
    return not any(
        body.words(row) == len(body.typed)
        and all(row[place] for place in body.used)
        and row not in body.rows[: at + 1]
        and lines[at + step + 1] - lines[at + step] > 1
        and len(body.rows) > 2 * (at + step + 1)
        for step, row in enumerate(ahead)
    )


def _first_record(body: Body, first_wide: int, lines: Sequence[int]) -> int:
    """With no header, records that are mostly gaps may stand above the first full one."""
    start = first_wide
    while start and body.is_record(body.rows[start - 1]) and lines[start] == lines[start - 1] + 1:
        start -= 1
    return start


def _last_block(places: list[int], lines: Sequence[int], *, fallback: bool = False) -> list[int]:
    """The rows after the last empty line between them; without one, all or only the first."""
    breaks = [at for at in range(1, len(places)) if lines[places[at]] - lines[places[at - 1]] > 1]
    block = places[breaks[-1] :] if breaks else places
    return block[:1] if fallback else block


def _all_units(row: Row) -> bool:
    cells = [text for text in row if not _GAP.fullmatch(text)]
    return sum(bool(_UNIT.fullmatch(text)) for text in cells) > len(cells) / 2


def _in_order(numbers: list[float]) -> bool:
    steps = [b - a for a, b in pairwise(numbers)]
    return bool(steps) and (min(steps) > 0 or max(steps) < 0)


def _is_year(number: float) -> bool:
    return number.is_integer() and 1800 <= number <= 2100
