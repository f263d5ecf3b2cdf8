"""Numbers that stand apart from their column as codes for "refused" or "don't know" would."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imputers.explaining.wording import count, listed, number, quoted
from imputers.table.cells import Cells, CellState, Mask
from imputers.table.findings import Exclusion
from imputers.table.frames import as_floats
from imputers.table.kinds.names import words_of
from imputers.table.schema import Schema

Floats = NDArray[np.float64]
Counts = NDArray[np.intp]

_NINES = re.compile(r"9{2,}(\.9+)?|32767|65535")
_HIGH_CODE = re.compile(rf"{_NINES.pattern}|9+[5-8]|6{{2,}}|7{{2,}}|8{{2,}}")
_LOW_CODE = re.compile(rf"-([1-9]|{_HIGH_CODE.pattern})")
_MOST_CODES = 5
_MISSED_BY_A_TAIL = 7  # cells; chance leaves out so many once in a thousand times
_APART = 5  # times the usual step between neighbouring values
# Things of which there can be none, and times that start from nothing.
_MAY_BE_ZERO = re.compile(
    r"(second|minute|hour|day|week|month|year|time|visit|duration|delay|lag|offset|tenure|area"
    r"|amount|balance|claim|cost|fee|tax|tip|gain|discount|income|sale|spend|spent|payment|dose"
    r"|count|number|distance|depth|rain|rainfall|precipitation|snow|speed)s?|loss|n|num|t|sf"
)


@dataclass(frozen=True, kw_only=True)
class PossibleCodes(Exclusion):
    """These `values` of `column` may stand for missing, so they are kept and not used.

    Parameters
    ----------
    column : hashable
    values : tuple of float

    Examples
    --------
    >>> codes = PossibleCodes(column="happy", values=(77, 88))
    >>> codes.rows(pd.DataFrame({"happy": [4, 88]})).tolist()
    [False, True]
    """

    state: ClassVar[CellState] = CellState.POSSIBLE_CODE

    values: tuple[float, ...]

    def rows(self, frame: pd.DataFrame) -> Mask:
        return np.isin(as_floats(frame[self.column]), self.values)


def find_possible_codes(
    frame: pd.DataFrame, schema: Schema, cells: Cells, real: Mapping[Hashable, Collection[float]]
) -> Iterator[PossibleCodes]:
    """`real` has, for some columns, the values that the user has vouched for."""
    known = cells.known
    for position, about in enumerate(schema.columns):
        if about.kind != "number" or not about.used or about.name in (schema.group, *schema.time):
            continue
        values = as_floats(frame.iloc[:, position])[known[:, position]]
        if not len(values) or not _ends_like_a_code(values.min(), values.max()):
            continue
        found = _likely_codes(*np.unique(values, return_counts=True))
        if codes := tuple(code for code in found if code not in real.get(about.name, ())):
            coded = np.isin(values, codes)
            evidence = (
                f"{quoted(about.name)} holds {listed([f'{code:.15g}' for code in codes])} in "
                f"{count(int(coded.sum()), 'row')}, apart from its other values "
                f"({number(values[~coded].min())} to {number(values[~coded].max())}), as codes for "
                "missing would be. They are kept, and not used."
            )
            yield PossibleCodes(column=about.name, values=codes, evidence=evidence)


def doubtful_values(name: Hashable, values: Floats) -> list[float]:
    """Values that could be codes, but more likely are real, and so stay in use: Pima's zeros.

    >>> pressures = np.array([0, 0, *range(60, 90)], dtype=float)
    >>> doubtful_values("pressure", pressures), doubtful_values("day", pressures)
    ([0.0], [])
    """
    values = values[np.isfinite(values)]
    if not len(values) or not (values.min() == 0 or _ends_like_a_code(values.min(), values.max())):
        return []
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3:
        return []
    low, high = float(distinct[0]), float(distinct[-1])
    apart, varied = distinct[1] - low > _APART * _step(distinct[1:12]), len(distinct) > 10
    if low == 0:
        plain = counts[0] > len(values) / 2 or any(map(_MAY_BE_ZERO.fullmatch, words_of(name)))
        low_is_odd = apart and varied and counts[0] > 1 and not plain
    elif low in (-1, -9):
        low_is_odd = distinct[1] >= 0 and (apart or varied)
    else:
        low_is_odd = low < -9 and apart and _spelled(_LOW_CODE, low)
    high_is_odd = _spelled(_NINES, high) and high - distinct[-2] > _APART * _step(distinct[-12:-1])
    return [value for value, odd in ((low, low_is_odd), (high, high_is_odd)) if odd]


def _ends_like_a_code(low: float, high: float) -> bool:
    return (low < 0 and low.is_integer()) or high in (7, 8, 9) or _spelled(_HIGH_CODE, high)


def _likely_codes(distinct: Floats, counts: Counts) -> list[float]:
    negative = int((distinct < 0).sum())
    start = negative if negative <= _MOST_CODES else 0
    end = len(distinct) - _codes_above(distinct[start:], counts[start:])
    low = _codes_below(distinct[:end], counts[:end])
    return [*distinct[:low].tolist(), *distinct[end:].tolist()]


def _codes_below(distinct: Floats, counts: Counts) -> int:
    """How many of the lowest values are codes: a few negative ones below what can't be negative."""
    n_codes = int((distinct < 0).sum())
    if not 0 < n_codes <= min(_MOST_CODES, len(distinct) - 2):
        return 0
    codes, rest, cells = distinct[:n_codes], distinct[n_codes:], counts[:n_codes].sum()
    if (codes % 1).any() or -codes[0] == rest[-1]:  # as on a scale from -2 to 2
        return 0
    step, leap = _step(rest[:11]), rest[0] - codes[-1]
    if not all(_spelled(_LOW_CODE, code) for code in codes):
        return int(n_codes == 1 and cells >= 3 and len(rest) > 10 and leap > _APART * step)
    # A real tail thins outwards, so each empty step would hold at least as many as lie beyond it.
    empty = np.maximum(np.diff(distinct[: n_codes + 1]) / max(step, 1) - 1, 0)
    beyond = counts[:n_codes].astype(float)
    beyond[-1] = max(beyond[-1], np.sqrt(beyond[-1] * counts[n_codes]))
    holed, repeated = empty @ beyond >= _MISSED_BY_A_TAIL, cells >= max(3, 2 * n_codes)
    alone_and_far = leap > max(_APART * step, np.ptp(rest) / 3)
    return n_codes if (holed and repeated) or alone_and_far else 0


def _codes_above(distinct: Floats, counts: Counts) -> int:
    """How many of the highest values are codes. The longest run that stands apart is taken."""
    for n_codes in range(min(_MOST_CODES, len(distinct) - 2), 0, -1):
        codes, rest = distinct[-n_codes:], distinct[:-n_codes]
        cells, leap, span = counts[-n_codes:].sum(), codes[0] - rest[-1], np.ptp(rest)
        if np.isin(codes, (7, 8, 9)).all():
            # A count's tail thins out before it breaks off; a scale's last point is well used.
            scale = rest[0] in (0, 1) and (np.diff(rest) == 1).all()
            abrupt = cells + counts[len(rest) - 1] >= 8 + counts.sum() / 50
            if scale and leap > 1 and abrupt and 2 * cells < counts.sum() and 9 in codes:
                return n_codes
        elif all(_spelled(_HIGH_CODE, code) for code in codes) and leap > _APART * _step(
            rest[-11:]
        ):
            repeated = cells >= 3 and (_spelled(_NINES, codes[-1]) or leap > span / 2)
            if repeated or (leap > 2 * span and (len(rest) > 10 or rest[-1] <= 10)):
                return n_codes
    return 0


def _step(distinct: Floats) -> float:
    return float(np.median(np.diff(distinct)))


def _spelled(pattern: re.Pattern[str], value: float) -> bool:
    return bool(pattern.fullmatch(f"{value:.15g}"))
