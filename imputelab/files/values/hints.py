"""Signs that a column holds dates, identifiers or codes, whatever it looks like."""

import re

_MONTH = (
    r"(?i:jan|feb|fév|mar|mär|apr|avr|abr|may|mai|jun|jui|jul|aug|aoû|ago|sep|oct|okt|nov|dec|déc"
    r"|dez|dic|ene)[a-zéû]{0,6}\.?"
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?i:[ap]m)? ?(?:Z|UTC|[-+]\d\d:?(?:\d\d)?)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)|\d{4}年\d\d?月(?:\d\d?日)?"
    rf"|(?:19|20)\d\d[-/]\d\d|\d\d?/(?:19|20)\d\d|\d\d?\.?[- /]?{_MONTH}(?:[- /]?\d{{2,4}})?"
    rf"|(?:[A-Z][a-z]+, )?{_MONTH}[- ]\d{{1,4}}(?:,? \d{{4}})?"
)
DATE = rf"(?:{_DAY})(?:,?[ T]{_CLOCK})?|{_CLOCK}"
PACKED_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"

_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "phone", "telephone", "isbn", "ssn", "mrn"}
_CODE_WORDS = {"zip", "zipcode", "postcode", "postal", "plz", "fips"}
_COUNTER = re.compile(
    r"|unnamed 0|column 1|index|idx|rownames|row|record|case|obs|subject|patient|participant|key"
    r"|respondent|sample|serial|(.* )?(no|nr|num|number|code)"
)


def names_an_identifier(name: str) -> bool:
    """
    >>> [names_an_identifier(name) for name in ("PassengerId", "user_id", "acid", "id_score")]
    [True, True, False, False]
    """
    words = _words(name)
    while words and words[-1] in ("no", "nr", "number"):
        words.pop()
    return bool(words) and words[-1] in _ID_WORDS


def names_a_code(name: str) -> bool:
    words = _words(name)
    return not _CODE_WORDS.isdisjoint(words[-2:] if words[-1:] == ["code"] else words[-1:])


def names_a_date(name: str) -> bool:
    return not {"date", "day", "datum", "fecha", "dob", "timestamp"}.isdisjoint(_words(name)[-1:])


def may_name_a_counter(name: str) -> bool:
    """Names like 'No.' or none at all, which mark an identifier only if the values count up."""
    return bool(_COUNTER.fullmatch(" ".join(_words(name))))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
