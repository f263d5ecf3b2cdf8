"""From one column's cells to its role, its values and its gaps."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from imputelab.files.formats.grid import TEXT, Flags, Kind, among, flags, matches
from imputelab.files.settings import ReadSettings
from imputelab.files.table import Column, Form
from imputelab.files.values import codes, hints
from imputelab.files.values.labels import in_order, usual_spellings
from imputelab.files.values.numbers import read_numbers
from imputelab.files.values.spelling import Spelling
from imputers.errors import InputError
from imputers.table import roles

SPELLING_SAMPLE = 120
SUSPECT_NOTE = "read as a value, but may stand for missing"


@dataclass(frozen=True)
class Reading:
    column: Column
    values: pd.Series
    kept: Flags
    form: Form
    doubtful: str | None  # a number that the other decimal mark would read differently
    notes: list[str] = field(default_factory=list)


class ColumnReader:
    """Works on a column's distinct texts, so that a long column costs little more than a short."""

    def __init__(
        self,
        name: str,
        heading: str,
        cells: pa.Array,
        kinds: NDArray[np.int8] | None,
        decimal: str,
        settings: ReadSettings,
    ) -> None:
        self.name, self.heading, self.settings = name, heading, settings
        encoded = cells.dictionary_encode()
        self.texts, self.codes = encoded.dictionary, np.asarray(encoded.indices)
        self.counts = np.bincount(self.codes)
        self.kinds = np.zeros(len(self.texts), dtype=np.int8)
        self.locked = np.zeros(len(cells), dtype=np.bool_)
        if kinds is not None:
            self.locked = kinds == Kind.LOCKED
            self.kinds[self.codes[~self.locked]] = kinds[~self.locked]
        self.decimal = decimal
        self.numbers = read_numbers(
            self.texts, self.kinds == Kind.NUMBER, decimal, insist=bool(settings.decimal)
        )
        self.is_number = ~np.isnan(self.numbers.values)
        own = [token for column, token in settings.column_missing if column == name]
        self.said_missing = self._tokens([*settings.missing, *own])
        self.said_value = self._tokens([token for column, token in settings.keep if column == name])
        self.notes: list[str] = []

    def read(self, declared: roles.Role | None = None) -> Reading:
        """`declared` is what the file itself says of the column. The user's word comes first."""
        gap = self._gaps(self._words_matching(codes.GAP_AMONG_NUMBERS))
        numeric = self.name in self.settings.numerical or self._mostly_numbers(~gap)
        if numeric:
            gap = self._gaps(gap | np.isin(self.numbers.values, self._coded_gaps(~gap)))
        else:
            gap = self._gaps(self._text_gaps())
        role = self._role(~gap, numeric, declared)
        if role.kind == "categorical":
            values, odd = self._labels(gap)
            role = role if (final := roles.role_of(values)).kind == "categorical" else final
        if role.kind == "numerical":
            usable = np.where(gap, np.nan, self.numbers.values)
            values, odd = pd.Series(usable[self.codes]), ~gap & ~self.is_number
        elif role.kind == "passed":
            texts = pc.if_else(pa.array(gap), pa.scalar(None, TEXT), self.texts)
            values, odd = _as_series(texts.take(self.codes)), np.zeros_like(gap)
        return self._reading(role, values, gap, odd)

    def _reading(self, role: roles.Role, values: pd.Series, gap: Flags, odd: Flags) -> Reading:
        numerical = role.kind == "numerical"
        kept = self.locked | (odd[self.codes] & numerical)
        infinite = int(self.counts[~gap & np.isinf(self.numbers.values)].sum()) * numerical
        found = self._tally(gap & flags(pc.not_equal(self.texts, "")))
        column = Column(
            name=self.name,
            role=role.kind,
            reason=role.reason,
            gaps=int((gap[self.codes] & ~kept).sum()),
            missing_codes=found,
            suspects=self._tally(self._suspects(role, gap) & ~gap & ~self.said_value),
            unused=int(kept.sum()) + infinite,
        )
        self._explain(column, odd)
        rows = np.flatnonzero(odd[self.codes])
        as_written = _as_series(self.texts.take(self.codes[rows])).set_axis(rows)
        numbers = np.flatnonzero(~gap & self.is_number & numerical)
        sample = numbers[:: len(numbers) // SPELLING_SAMPLE + 1]
        spelling = Spelling.learn(self.texts.take(sample).to_pylist(), self.numbers.decimal)
        kind = Kind(int(np.bincount(self.kinds[~gap], self.counts[~gap], minlength=1).argmax()))
        doubtful = self.numbers.doubtful if numerical else None
        return Reading(column, values, kept, Form(spelling, as_written, kind), doubtful, self.notes)

    def _role(self, seen: Flags, numeric: bool, declared: roles.Role | None) -> roles.Role:
        if self.name in self.settings.ignore:
            return roles.Role("passed", "ignored")
        if not seen.any():
            return roles.Role("passed", "no observed value")
        if self.name in self.settings.categorical:
            return roles.Role("categorical")
        if self.name in self.settings.numerical and not (seen & self.is_number).any():
            raise InputError(f"Column {self.name!r} holds no numbers, so it cannot be numerical.")
        if self.name not in self.settings.numerical:
            texts = self.texts.filter(seen)
            if declared:
                return declared
            if not numeric:
                dated = matches(texts, hints.DATE) | (self.kinds[seen] == Kind.TIME)
                if np.average(dated, weights=self.counts[seen]) >= 0.8:
                    return roles.Role("passed", "dates or times")
                return self._role_of_labels(seen)
            if special := self._role_of_digits(seen & self.is_number):
                return special
        if not np.isfinite(self.numbers.values[seen]).any():
            return roles.Role("passed", "no finite value")
        return roles.Role("numerical")

    def _role_of_labels(self, seen: Flags, reason: str = "") -> roles.Role:
        distinct, total = int(seen.sum()), self.counts[seen].sum()
        if hints.names_an_identifier(self.heading) and 2 * distinct > total:
            return roles.Role("passed", "identifiers")
        if distinct >= roles.FEWEST_IDENTIFIERS and 2 * distinct > total:
            return roles.Role("passed", "identifiers or free text")
        if distinct > 10 * roles.MAX_CATEGORIES:  # too many, however their spellings merge
            return roles.Role("passed", f"more than {roles.MAX_CATEGORIES} different labels")
        return roles.Role("categorical", reason)

    def _role_of_digits(self, seen: Flags) -> roles.Role | None:
        """Whole numbers may be names for things, and not amounts."""
        values = self.numbers.values[seen]
        if hints.names_a_date(self.heading) and 20_000 < values.min() <= values.max() < 60_000:
            return roles.Role("passed", "dates or times")  # as a spreadsheet counts days
        if (values != np.floor(values)).any() or np.isinf(values).any():
            return None
        texts = self.texts.filter(seen)
        if hints.names_an_identifier(self.heading) or hints.names_a_code(self.heading):
            return self._role_of_labels(seen, "named like a code")
        if matches(texts, hints.PACKED_DATE).all():
            return roles.Role("passed", "dates or times")
        if matches(texts, r"\d{16,}").mean() > 0.5:
            return roles.Role("passed", "identifiers")
        padded = matches(texts, r"0\d+")
        if padded.any() and (padded.mean() > 0.2 or np.ptp(pc.utf8_length(texts).to_numpy()) == 0):
            return self._role_of_labels(seen, "codes with leading zeros")
        counts_up = (np.diff(values) > 0).all() and np.ptp(values) < 2 * len(values)
        many = len(values) >= roles.FEWEST_IDENTIFIERS
        shuffled = many and (not self.heading or np.ptp(values) == len(values) - 1)
        one_each = len(values) == len(self.codes) > 2
        if one_each and (counts_up or shuffled) and hints.may_name_a_counter(self.heading):
            return roles.Role("passed", "row numbers")
        return None

    def _mostly_numbers(self, seen: Flags) -> bool:
        """A few remarks leave a column numerical; a word used like its numbers makes it labels."""
        numbers, words = seen & self.is_number, seen & ~self.is_number
        n_numbers, n_words = self.counts[numbers].sum(), self.counts[words].sum()
        stray = n_words <= max(0.02 * n_numbers, min(2, n_numbers // 3))
        varied = numbers.sum() >= 8 and words.sum() <= max(4, numbers.sum() / 4)
        return bool(n_numbers and (stray or (varied and n_numbers >= n_words)))

    def _gaps(self, guessed: Flags) -> Flags:
        return (guessed & ~self.said_value) | self.said_missing

    def _coded_gaps(self, seen: Flags) -> list[float]:
        return codes.coded_gaps(self.numbers.values[seen])

    def _text_gaps(self) -> Flags:
        gap = self._words_matching(codes.GAP_AMONG_TEXT)
        labels = ~gap & ~self.said_missing
        others = self._tally(labels & (labels.cumsum() <= roles.MAX_CATEGORIES))
        if codes.na_is_a_place(others):
            gap &= ~among(self.texts, ["NA"])
        if "+" not in others:  # beside a plus, a dash is a result
            gap |= self._words_matching("[-–—]+")
        return gap

    def _suspects(self, role: roles.Role, gap: Flags) -> Flags:
        if role.kind == "numerical":
            values = self.numbers.values
            return np.isin(values, codes.suspect_numbers(values[~gap], self.counts[~gap]))
        if role.kind == "categorical":
            return matches(self.texts, rf"NA|-?9{{2,}}|{codes.MAYBE_GAP_AMONG_TEXT}")
        return np.zeros_like(gap)

    def _labels(self, gap: Flags) -> tuple[pd.Series, Flags]:
        """The column as categories, and the texts that were read as another spelling."""
        present, spelled = ~gap, self._tally(~gap)
        labels = usual_spellings(spelled, apart=self._tally(self.said_value))
        categories = pd.Index(in_order(set(labels)), dtype="str")
        places = np.full(len(gap), -1)
        places[present] = categories.get_indexer(labels)
        odd = np.zeros_like(gap)
        odd[present] = [label != text for label, text in zip(labels, spelled, strict=True)]
        return pd.Series(pd.Categorical.from_codes(places[self.codes], categories)), odd

    def _explain(self, column: Column, odd: Flags) -> None:
        start = f"Column {self.name!r}"
        if column.missing_codes:
            self.notes.append(f"{start}: read as missing: {_counted(column.missing_codes)}.")
        if column.suspects:
            self.notes.append(f"{start}: {SUSPECT_NOTE}: {_counted(column.suspects)}.")
        if odd.any():
            fate = "is no number, so stays as written and unused"
            if column.role == "categorical":
                fate = "is read as another spelling of a commoner label"
            self.notes.append(f"{start}: {_counted(self._tally(odd))} {fate}.")
        if self.locked.any():
            self.notes.append(
                f"{start}: formulas or merged cells that show no value stay as they are: "
                f"{self.locked.sum():,}."
            )
        if self.name in self.settings.categorical and column.role == "passed":
            self.notes.append(f"{start} cannot be categorical ({column.reason}).")

    def _tokens(self, tokens: list[str]) -> Flags:
        """The texts that the tokens name: 0 also names 0.0, and 0,0."""
        if not tokens:
            return np.zeros(len(self.texts), dtype=np.bool_)
        named = pa.array([token.strip() for token in tokens], TEXT)
        values = read_numbers(named, np.zeros(len(named), np.bool_), self.numbers.decimal).values
        return among(self.texts, named.to_pylist()) | np.isin(self.numbers.values, values)

    def _words_matching(self, pattern: str) -> Flags:
        found = np.zeros_like(self.is_number)
        found[~self.is_number] = matches(self.texts.filter(~self.is_number), pattern)
        return found

    def _tally(self, which: Flags) -> dict[str, int]:
        texts = self.texts.filter(which).to_pylist()
        return dict(zip(texts, self.counts[which].tolist(), strict=True))


def _as_series(texts: pa.Array) -> pd.Series:
    return pd.Series(pd.array(texts, dtype="str"))


def _counted(tally: dict[str, int], most: int = 5) -> str:
    shown = [f"{text[:40]!r} ({count:,}×)" for text, count in list(tally.items())[:most]]
    return ", ".join(shown) + (f" and {len(tally) - most:,} more" if len(tally) > most else "")
