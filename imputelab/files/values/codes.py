"""Tokens that stand for a missing value, and those that only might."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from imputelab.files.formats.grid import Floats

# ISO 3166-1, then continents and sales regions: the company in which NA is a place.
_PLACES = """
AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT
BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH
ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT
HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS
LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI
NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG
SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG
UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW UK EU OC AN AP EMEA APAC LATAM ROW
"""

# A spreadsheet's errors, in the commonest languages.
ERROR = (
    r"#(?:N/[ADB]|NV|Н/Д|I/T|SAKNAS!|PUUTTUU!|(?:NOME?|NAME|NAAM|¿NOMBRE|ИМЯ)\?|¡?(?:DIV/0|ДЕЛ/0"
    r"|DEEL/0|VALUE|VALEUR|VALORE?|WERT|WAARDE|ЗНАЧ|REF|RIF|BEZUG|VERW|ССЫЛКА|NUM|ZAHL|GETAL"
    r"|NOMBRE|ЧИСЛО|NULL?|SPILL|CALC|ERROR)!)|Err:\d{3}"
)
GAP_AMONG_TEXT = (
    rf"|{ERROR}|NA|na|NaN|nan|NAN|NaT|\\N|\?+|\.|(?i:n/a|n\.a\.?|<na>|\(?null\)?|\(blank\))"
)
MAYBE_GAP_AMONG_TEXT = (
    r"[-–—−]+|(?i:none|missing|unknown|undefined|not (?:available|recorded|known)|no data"
    r"|k\. ?a\.?|н/д)"
)
GAP_AMONG_NUMBERS = (
    rf"{GAP_AMONG_TEXT}|{MAYBE_GAP_AMONG_TEXT}|[.…*_:/]+|#{{3,}}"
    r"|(?i:-?nan?|nil|n[./]?d\.?|n\.? ?[av]\.?|s/d|unk|not applicable|blank|empty|tbd)"
)

_LOW_CODE = re.compile(r"-(9{2,}(\.9+)?|999\.25|8{3,}|7{3,})")
_HIGH_CODE = re.compile(r"9{2,}(\.9+)?")


def na_is_a_place(labels: Mapping[str, int]) -> bool:
    """Whether NA, beside other labels with these counts, is Namibia or North America.

    >>> na_is_a_place({"ZA": 5, "BW": 2}), na_is_a_place({"NY": 3, "TX": 1, "CA": 4})
    (True, False)
    """
    places = _PLACES.split()
    among_places = sum(count for label, count in labels.items() if label.upper() in places)
    return among_places > 0.8 * sum(labels.values())


def coded_gaps(values: Floats) -> list[float]:
    """Numbers like -999 that lie where no measurement of this column could.

    >>> coded_gaps(np.array([-999.0, -12.0, 30.0])), coded_gaps(np.array([-999.0, -700.0, 900.0]))
    ([-999.0], [])
    """
    values = np.unique(values[np.isfinite(values)])
    codes = 0
    while codes < len(values) - 1 and _LOW_CODE.fullmatch(f"{values[codes]:.15g}"):
        codes += 1
    if not codes:
        return []
    low, high = values[codes], values[-1]
    return [float(code) for code in values[:codes] if low >= 0 or low - code > 3 * (high - low)]


def suspect_numbers(values: Floats, counts: NDArray[np.intp]) -> list[float]:
    """Numbers that stand apart as a code would, but could be real: 999, -1, Pima's zeros."""
    finite = np.isfinite(values)
    distinct = np.unique(values[finite])
    if len(distinct) < 3:
        return []
    low, high = distinct[0], distinct[-1]
    apart = distinct[1] - low > 5 * np.median(np.diff(distinct[1:12]))
    suspects = []
    if low == 0 and apart and len(distinct) > 10 and counts[values == 0].sum() > 1:
        suspects.append(0.0)
    if low in (-1, -9) and distinct[1] >= 0 and (apart or len(distinct) > 10):
        suspects.append(float(low))
    if _LOW_CODE.fullmatch(f"{low:.15g}") and apart:
        suspects.append(float(low))
    for code in distinct[-2:]:
        below = distinct[distinct < code][-11:]
        stands_out = code - below[-1] > 5 * np.median(np.diff(below)) if len(below) > 1 else False
        if (
            _HIGH_CODE.fullmatch(f"{code:.15g}")
            and stands_out
            and (code == high or high > 9 * code)
        ):
            suspects.append(float(code))
    return suspects
