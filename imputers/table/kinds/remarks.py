"""Text that belongs to one row, and must not be copied to another: remarks, names, addresses."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from imputers.explaining.wording import quoted
from imputers.table.kinds import names
from imputers.table.kinds.dtypes import FEWEST_IDENTIFIERS
from imputers.table.kinds.names import is_named
from imputers.table.schema import ColumnSchema

REMARKS, PERSONAL = "remarks", "names or addresses"

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+|https?://\S+")
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "0", "1"}
_SENTENCE_WORDS, _LONG_CHARACTERS = 4, 100
_SAMPLE = 1_000


def remarks(name: Hashable, counts: pd.Series, n_rows: int) -> ColumnSchema | None:
    """`counts` has the number of rows for each label, in the order in which they first occur."""
    texts = [str(label) for label in counts.index[:_SAMPLE]]
    if _ANSWERS.issuperset(text.lower() for text in texts):
        return None
    if is_named(name, names.REMARK):
        return _text(name, REMARKS, "is named like a comment")
    varied = len(counts) >= FEWEST_IDENTIFIERS or (len(counts) > 2 and counts.max() == 1)
    if varied and (is_named(name, names.NAME_OR_ADDRESS) or is_named(name, names.PHONE)):
        return _text(name, PERSONAL, "is named like a name or an address")
    if sum(bool(_ADDRESS.fullmatch(text[:500])) for text in texts) > 0.8 * len(texts):
        return _text(name, PERSONAL, "holds e-mail or web addresses")
    if sign := _reads_like_remarks(texts, counts, n_rows):
        return _text(name, REMARKS, sign)
    return None


def _reads_like_remarks(texts: list[str], counts: pd.Series, n_rows: int) -> str:
    """The answers that a survey offers can be long too, but they recur and most rows have one."""
    rows, known = counts.to_numpy()[: len(texts)], int(counts.sum())
    words = np.array([len(text.split()) for text in texts])
    length = np.average([len(text) for text in texts], weights=rows)
    if length > _LONG_CHARACTERS:
        return f"holds texts of {length:,.0f} characters on average"
    single = int(((rows == 1) & (words >= _SENTENCE_WORDS)).sum())
    if single >= max(5, len(texts) / 2):
        return "holds sentences, most of which occur only once"
    if 2 * known < n_rows and n_rows >= 2 * FEWEST_IDENTIFIERS:
        if len(counts) > 0.7 * known and words.max() > 1:
            return f"has text in only {known:,} of {n_rows:,} rows, and it hardly repeats"
        if np.average(words, weights=rows) >= _SENTENCE_WORDS:
            return f"has sentences in {known:,} of {n_rows:,} rows, and nothing in the others"
    return ""


def _text(name: Hashable, reason: str, sign: str) -> ColumnSchema:
    evidence = f"{quoted(name)} {sign}, so no row gets another's text."
    return ColumnSchema(name, "text", reason=reason, evidence=evidence)
