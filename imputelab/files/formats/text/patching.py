"""Fills into delimited text, with every other character left as it is."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
from pandas.api import types

from imputelab.files.fills import Fills
from imputelab.files.formats.export import neutralised
from imputelab.files.formats.text.delimited import BOM, exact_codec, lines_of
from imputelab.files.formats.text.dialect import SPACES, quoted, raw_fields
from imputelab.files.table import TableFile
from imputelab.files.values.spelling import Spelling
from imputers import progress
from imputers.errors import InputError

_BLOCK_CELLS = 400_000


def filled_text(table: TableFile, fills: Fills) -> bytes:
    data, encoding = table.origin.data, str(table.guesses.encoding)
    codec = exact_codec(data, encoding)
    output = io.BytesIO()
    text = io.TextIOWrapper(output, codec, newline="")
    try:
        if codec.startswith("utf") and data.startswith(BOM.encode(codec)):
            text.write(BOM)
        text.writelines(_Rewriter(table, fills).pieces())
        text.flush()
    except UnicodeEncodeError as error:
        raise InputError(
            f"The file's encoding, {encoding}, has no {error.object[error.start]!r}; "
            "write it as .xlsx or .parquet."
        ) from None
    return output.getvalue()


class _Lines:
    """Hands out the file's lines in order."""

    def __init__(self, table: TableFile) -> None:
        self.lines = lines_of(table.origin.data, str(table.guesses.encoding))
        self.done = 0

    def through(self, line: int) -> str:
        count, self.done = line - self.done, line
        return next(self.lines) if count == 1 else "".join(islice(self.lines, count))


class _Rewriter:
    def __init__(self, table: TableFile, fills: Fills) -> None:
        self.table, self.origin, self.fills = table, table.origin, fills
        self.separator = str(table.guesses.separator)
        self.joint = "" if self.separator == SPACES else self.separator
        self.all_quoted = all('"' in field for field in next(self._fields([0])) if field)
        with_fills = np.flatnonzero(fills.where.any(axis=0)).tolist()
        self.models = {index: self._model(index) for index in with_fills}

    def pieces(self) -> Iterator[str]:
        origin, lines = self.origin, _Lines(self.table)
        if origin.header and self.fills.added.shape[1]:
            yield lines.through(origin.header[0] - 1)
            yield self._header(lines.through(origin.header[1]))
        size = _BLOCK_CELLS // (len(origin.places) + self.fills.added.shape[1])
        for rows in progress.blocks(len(origin.lines), size):
            starts, ends = origin.lines[rows].tolist(), origin.ends[rows].tolist()
            for start, end, cells, added in zip(
                starts, ends, self._cells(rows), self._added(rows), strict=True
            ):
                if cells or added:
                    yield lines.through(start - 1)
                    yield self._record(lines.through(end), cells, added, origin.width)
        yield from lines.lines

    def _record(
        self, record: str, cells: list[tuple[int, str]], added: list[str], width: int
    ) -> str:
        content = record.rstrip("\r\n\x1a")
        fields = raw_fields(content, self.separator)
        fields += [""] * ((width if added else cells[-1][0] + 1) - len(fields))
        for place, text in cells:
            fields[place] = text if self.joint else _in_place_of(fields[place], text)
        return self.joint.join(fields + added) + record[len(content) :]

    def _header(self, record: str) -> str:
        fields = raw_fields(record.rstrip("\r\n"), self.separator)
        # R's header has no field over the row names.
        unnamed = not self.origin.headings[0] and fields[self.origin.places[0]].strip(' "')
        names = [self._dressed(neutralised(name), fields[-1]) for name in self.fills.added]
        return self._record(record, [], names, self.origin.width - bool(unnamed))

    def _cells(self, rows: slice) -> list[list[tuple[int, str]]]:
        cells: list[list[tuple[int, str]]] = [[] for _ in range(rows.stop - rows.start)]
        for index, model in self.models.items():
            values, place = self.fills.column(index, rows), self.origin.places[index]
            texts = self._texts(values, self.origin.forms[index].spelling, model, str)
            for row, text in zip((values.index - rows.start).tolist(), texts, strict=True):
                cells[row].append((place, text))
        return cells

    def _added(self, rows: slice) -> list[list[str]]:
        spelling = Spelling(str(self.table.guesses.decimal))
        model = '""' if self.all_quoted else ""
        columns = [
            self._texts(column, spelling, model, neutralised)
            for _, column in self.fills.added.iloc[rows].items()
        ]
        return np.array(columns, dtype=object).reshape(-1, rows.stop - rows.start).T.tolist()

    def _texts(
        self, values: pd.Series, spelling: Spelling, model: str, label: Callable[[str], str]
    ) -> list[str]:
        codes, distinct = pd.factorize(values)
        if types.is_numeric_dtype(values):
            texts = [spelling.spell(float(value)) for value in distinct.tolist()]
        else:
            texts = [label(str(value)) for value in distinct]
        texts.append("" if self.joint else "NA")
        return np.array([self._dressed(text, model) for text in texts], object)[codes].tolist()

    def _dressed(self, text: str, model: str) -> str:
        """Quoted and padded like the model, which is another field as it stands in the file."""
        padding = " " if model.startswith(" ") or not self.joint else ""
        return padding + quoted(text, self.separator, always=model.lstrip().startswith('"'))

    def _model(self, index: int) -> str:
        """One of the column's first observed fields, and one that has no need of quotes if any."""
        rows = np.flatnonzero(self.table.frame.iloc[:, index].notna())[:20]
        fields = [fields[self.origin.places[index]] for fields in self._fields(rows)]
        needs_quotes = re.compile(f'[{re.escape(self.separator)}\n]|.".')
        plain = [field for field in fields if not needs_quotes.search(field.strip())]
        return min(plain, key=lambda field: '"' in field, default='"' * self.all_quoted)

    def _fields(self, rows: Iterable[int]) -> Iterator[list[str]]:
        lines = _Lines(self.table)
        for row in rows:
            lines.through(self.origin.lines[row] - 1)
            yield raw_fields(lines.through(self.origin.ends[row]).rstrip("\r\n"), self.separator)


def _in_place_of(field: str, text: str) -> str:
    """Between spaces, a fill takes its gap's padding, and keeps the columns aligned if it can."""
    text, token = text.lstrip(), field.strip()
    before, _, after = field.partition(token)
    spare = max(len(before) - max(len(text) - len(token), 0), 1)
    return before[:spare] + text + after
