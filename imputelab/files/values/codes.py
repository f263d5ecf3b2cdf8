"""Tokens that stand for a missing value, and those that only might."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from imputelab.files.formats.grid import Floats
from imputers.table.kinds.names import words_of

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
# Other families of codes, many of which happen to be countries' too.
_NOT_PLACES = (
    "AK AL AR AS AZ CA CO CT DC DE FL GA GU HI IA ID IL IN KS KY LA MA MD ME MI MN MO MP MS MT NC "
    "ND NE NH NJ NM NV NY OH OK OR PA PR RI SC SD TN TX UT VA VI VT WA WI WV WY",
    "AB BC MB NB NL NS NT NU ON PE QC SK YT",
    "AA AC AG AT CA CC CG CT GA GC GG GT TA TC TG TT",
    "NO SI",
    "AM PM",
    "NE NW SE SW",
    "BA BS MA MS MD DO",
)
_PLACE_WORDS = {"country", "nation", "nationality", "iso", "iso2", "geo", "continent", "market"}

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
LETTERED = r"\.[A-Za-z_]"  # Stata's and SAS's kinds of missing
GAP_AMONG_NUMBERS = (
    rf"{GAP_AMONG_TEXT}|{MAYBE_GAP_AMONG_TEXT}|[.…*_:/]+|#{{3,}}|{LETTERED}"
    r"|: ?(?:[a-y]{1,3}|[a-y]{0,2}@[A-Z])"
    r"|(?i:-?nan?|nil|n[./]?d\.?|n\.? ?[av]\.?|s/d|unk|blank|empty|tbd)"
)

_LOW_CODE = re.compile(r"-(9{2,}(\.9+)?|999\.25|8{3,}|7{3,})")
_FEWEST_MEASURED = 10


def na_is_a_place(name: str, labels: Collection[str]) -> bool:
    """Whether NA, beside these other labels, is Namibia or North America.

    >>> na_is_a_place("x", ["ZA", "BW"]), na_is_a_place("x", ["IL", "CA", "GA"])
    (True, False)
    """
    named = not _PLACE_WORDS.isdisjoint(words_of(name))
    codes = {label.upper() if named else label for label in labels}
    if len(codes.intersection(_PLACES.split())) <= 0.8 * len(codes):
        return False
    other_family = any(codes.issubset(family.split()) for family in _NOT_PLACES)
    return named or (len(codes) > 1 and not other_family)


def coded_gaps(values: Floats, counts: NDArray[np.intp]) -> list[float]:
    """Numbers that lie where no measurement of this column could: -999, or a repeated -200.

    >>> once = np.ones(3, dtype=int)
    >>> coded_gaps(np.array([-999.0, -12, 30]), once), coded_gaps(np.array([-999.0, -700, 9]), once)
    ([-999.0], [])
    """
    codes: list[float] = []
    rest = values[np.isfinite(values)]
    while len(rest) and (low := float(rest.min())) < -9 and (rest > low).any():
        rest = rest[rest > low]
        codes.append(low)
        if not _LOW_CODE.fullmatch(f"{low:.15g}"):
            if _is_own_code(low, int(counts[values == low].sum()), rest):
                return codes
            rest = np.append(rest, codes.pop())
            break
    return [code for code in codes if rest.min() >= 0 or rest.min() - code > 3 * np.ptp(rest)]


def _is_own_code(value: float, cells: int, rest: Floats) -> bool:
    """A sensor's own code is one whole number, often repeated, further off than the rest reach."""
    if cells < 3 or not value.is_integer() or len(rest) < _FEWEST_MEASURED:
        return False
    return bool(rest.min() - value > (1 if rest.min() >= 0 else 3) * np.ptp(rest))
