"""Fills into delimited text, with every other character left as it is."""

import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from imputelab.files.formats.export import neutralised
from imputelab.files.formats.grid import TEXT, Rows, joined
from imputelab.files.formats.text.dialect import SPACES, quoted, raw_fields
from imputelab.files.formats.text.fields import Fields
from imputelab.files.formats.text.lines import Lines
from imputelab.files.output.fills import Fills
from imputelab.files.table import TableFile
from imputelab.files.threads import mapped_ahead
from imputelab.files.values.spelling import Spelling
from imputers.errors import InputError
from imputers.table.frames import as_floats

_BLOCK_CELLS = 1_000_000


class Edits(NamedTuple):
    """Texts, and the bytes that each replaces."""

    starts: Rows
    ends: Rows
    texts: pa.Array


def filled_text(table: TableFile, fills: Fills) -> bytes:
    encoding = str(table.guesses.encoding)
    lines, output, done = Lines(table.origin.data, encoding), io.BytesIO(), 0
    for edits in _Editor(table, fills, lines).edits():
        if len(edits.texts):
            output.write(_spliced(lines, done, edits))
            done = int(edits.ends.max())
    output.write(lines.data[done:])
    try:
        return lines.encoded(output.getvalue())
    except UnicodeEncodeError as error:
        raise InputError(
            f"The file's encoding, {encoding}, has no {error.object[error.start]!r}; "
            "write it as .xlsx or .parquet."
        ) from None


def _spliced(lines: Lines, start: int, edits: Edits) -> pa.Buffer:
    """The text from `start` to the last of the edits. Edits at one place keep their order."""
    order = np.argsort(edits.starts, kind="stable")
    places = np.column_stack([edits.starts[order], edits.ends[order]]).ravel()
    pieces = pa.concat_arrays([lines.between(np.append(start, places)), edits.texts])
    wanted = np.arange(len(places))
    wanted[1::2] = len(places) + order
    spliced = pieces.take(wanted)
    return spliced.buffers()[2][: pc.sum(pc.binary_length(spliced)).as_py()]


class _Editor:
    def __init__(self, table: TableFile, fills: Fills, lines: Lines) -> None:
        self.table, self.origin, self.fills, self.lines = table, table.origin, fills, lines
        self.separator = str(table.guesses.separator)
        self.joint = "" if self.separator == SPACES else self.separator
        self.all_quoted = all('"' in field for field in self._record(0) if field)
        with_fills = np.flatnonzero(fills.where.any(axis=0)).tolist()
        self.columns = {index: fills.values.iloc[:, index].array for index in with_fills}
        self.models = {index: self._model(index) for index in with_fills}

    def edits(self) -> Iterator[Edits]:
        """In the file's order, a block of records at a time."""
        origin, n_added = self.origin, self.fills.added.shape[1]
        if origin.header and n_added:
            yield self._added_names(*origin.header)
        size = _BLOCK_CELLS // (len(origin.places) + n_added)
        if self.models or n_added:
            n_rows = len(origin.lines)
            blocks = [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
            yield from mapped_ahead(self._block, blocks)

    def _block(self, rows: slice) -> Edits:
        origin = self.origin
        fields = Fields.of(self.lines, origin.lines[rows], origin.ends[rows], self.separator)
        counts = fields.counts.copy()  # grows as short records are given further fields
        parts = [self._column(index, rows, fields, counts) for index in self.models]
        if added := self._added(rows):
            parts.append(self._appended(fields, origin.width - counts, added))
        starts, ends, texts = zip(*parts, strict=True)
        return Edits(np.concatenate(starts), np.concatenate(ends), pa.concat_arrays(texts))

    def _column(self, index: int, block: slice, fields: Fields, counts: Rows) -> Edits:
        rows, place = np.flatnonzero(self.fills.where[block, index]), self.origin.places[index]
        values = pd.Series(self.columns[index].take(rows + block.start), copy=False)
        starts, ends = fields.spans(rows, place)
        texts = self._texts(values, self.origin.forms[index].spelling, self.models[index], str)
        if not self.joint:
            old = [
                self.lines.data[start:end].decode() for start, end in zip(starts, ends, strict=True)
            ]
            texts = pa.array(map(_in_place_of, old, texts.to_pylist()), TEXT)
        if ((lacking := place + 1 - counts[rows]) > 0).any():
            texts = joined(self._joints(lacking), texts)
            counts[rows] += np.maximum(lacking, 0)
        return Edits(starts, ends, texts)

    def _appended(self, fields: Fields, lacking: Rows, columns: list[pa.Array]) -> Edits:
        parts = (part for texts in columns for part in (self.joint, texts))
        return Edits(fields.ends, fields.ends, joined(self._joints(lacking), *parts))

    def _added_names(self, first: int, last: int) -> Edits:
        old = self._raw_fields(first, last)
        # R's header has no field over the row names.
        unnamed = not self.origin.headings[0] and old[self.origin.places[0]].strip(' "')
        names = [
            self._dressed(pa.array([neutralised(name)], TEXT), old[-1]) for name in self.fills.added
        ]
        fields = Fields.of(self.lines, np.array([first]), np.array([last]), self.separator)
        return self._appended(fields, self.origin.width - bool(unnamed) - fields.counts, names)

    def _added(self, rows: slice) -> list[pa.Array]:
        spelling = Spelling(str(self.table.guesses.decimal))
        model = '""' if self.all_quoted else ""
        columns = self.fills.added.iloc[rows].items()
        return [self._texts(column, spelling, model, neutralised) for _, column in columns]

    def _joints(self, counts: Rows) -> pa.Array:
        return pc.binary_repeat(pa.scalar(self.joint, TEXT), np.maximum(counts, 0))

    def _texts(
        self, values: pd.Series, spelling: Spelling, model: str, label: Callable[[str], str]
    ) -> pa.Array:
        if types.is_numeric_dtype(values):
            texts = spelling.spell_all(as_floats(values))
        else:
            codes, distinct = pd.factorize(values)
            texts = pa.array(["", *(label(str(value)) for value in distinct)], TEXT).take(codes + 1)
        if values.hasnans:
            texts = pc.if_else(pa.array(values.isna()), "" if self.joint else "NA", texts)
        return self._dressed(texts, model)

    def _dressed(self, texts: pa.Array, model: str) -> pa.Array:
        """Quoted and padded like the model, which is another field as it stands in the file."""
        texts = quoted(texts, self.separator, always=model.lstrip().startswith('"'))
        return joined(" ", texts) if model.startswith(" ") or not self.joint else texts

    def _model(self, index: int) -> str:
        """One of the column's first observed fields, and one that has no need of quotes if any."""
        rows = np.flatnonzero(self.table.frame.iloc[:, index].notna())[:20]
        fields = [self._record(row)[self.origin.places[index]] for row in rows]
        needs_quotes = re.compile(f'[{re.escape(self.separator)}\n]|.".')
        plain = [field for field in fields if not needs_quotes.search(field.strip())]
        return min(plain, key=lambda field: '"' in field, default='"' * self.all_quoted)

    def _record(self, row: int) -> list[str]:
        return self._raw_fields(self.origin.lines[row], self.origin.ends[row])

    def _raw_fields(self, first: int, last: int) -> list[str]:
        return raw_fields(self.lines.text(first - 1, last).rstrip("\r\n"), self.separator)


def _in_place_of(field: str, text: str) -> str:
    """Between spaces, a fill takes its gap's padding, and keeps the columns aligned if it can."""
    text, token = text.lstrip(), field.strip()
    before, _, after = field.partition(token)
    spare = max(len(before) - max(len(text) - len(token), 0), 1)
    return before[:spare] + text + after
