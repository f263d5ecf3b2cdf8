"""Where the table lies in a grid: its header, its records and its columns."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from imputelab.files.formats.grid import Grid, Rows, flags
from imputelab.files.layout.header import Body, Row, find_header, is_remark
from imputelab.files.layout.non_records import Asides
from imputelab.files.settings import listed
from imputers.errors import InputError

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Layout:
    header: int | None  # a row of the grid
    records: Rows
    places: tuple[int, ...]  # the grid's column for each of the table's
    headings: tuple[str, ...]  # as in the file: perhaps blank, perhaps repeated
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """The headings, told apart."""
        taken, names = set(self.headings), []
        seen: Counter[str] = Counter()
        for place, heading in enumerate(self.headings, start=1):
            base = name = heading or f"column {place}"
            seen[base] += 1
            while (seen[base] > 1 or not heading) and name in taken:
                name = f"{base} ({max(seen[base], 2)})"
                seen[base] += name in taken
            taken.add(name)
            names.append(name)
        return names


def find_layout(grid: Grid, header_row: int | None, *, aligned: bool = True) -> Layout:
    """`aligned` is false where a short row cannot say which of its cells is absent."""
    filled = grid.filled()
    rows = np.flatnonzero(filled)
    if len(rows) and grid.widths is not None and grid.columns[0][0].as_py()[:4].lower() == "sep=":
        rows = rows[1:]
    if not len(rows):
        raise InputError("The table is empty; choose a file or a sheet that holds one.")
    header, below = _split(grid, rows, header_row)
    if not len(below):
        raise InputError("The table has a header but no rows; choose a file that holds records.")
    body = Body.of(grid.rows(below[:_SAMPLE_ROWS]))
    heading = None if header is None else grid.rows([header])[0]
    n_units = 0
    while heading and n_units < min(3, len(below) - 1) and _is_subheading(body, n_units):
        n_units += 1
    asides = Asides(grid, below[n_units:], filled, body, heading)
    records = asides.rows
    if not len(records):
        raise InputError("The table has no records below its header; name the right header row.")
    headings = _headings(grid, header, records)
    notes = [] if heading else ["No row looks like a header, so the columns are numbered."]
    skipped = {
        "a title or remarks": grid.lines[rows[rows < (below[0] if header is None else header)]],
        "units or descriptions": grid.lines[below[:n_units]],
    }
    for what, lines in (skipped | asides.found).items():
        if len(lines):
            where = listed(sorted(map(int, lines)), most=6)
            notes.append(
                f"Not read as records, but as {what}: line{'s' * (len(lines) > 1)} {where}."
            )
    places = [
        place
        for place, column in enumerate(grid.columns)
        if headings[place] or flags(pc.not_equal(column, ""))[records].any()
    ]
    if grid.widths is not None:
        notes += _check_widths(grid, grid.widths, header, records, places[-1] + 1, aligned)
    return Layout(
        header, records, tuple(places), tuple(headings[at] for at in places), tuple(notes)
    )


def _split(grid: Grid, rows: Rows, header_row: int | None) -> tuple[int | None, Rows]:
    if header_row == 0:
        return None, rows
    if header_row is not None:
        header = rows[grid.lines[rows] == header_row]
        if not len(header):
            raise InputError(f"Line {header_row:,} is empty or absent, so it cannot be the header.")
        return int(header[0]), rows[rows > header[0]]
    top = rows[:_SAMPLE_ROWS]
    place, first = find_header(Body.of(grid.rows(top)), top.tolist())
    return None if place is None else int(rows[place]), rows[first:]


def _is_subheading(body: Body, place: int) -> bool:
    return is_remark(body.rows[place]) or body.is_units(body.rows[place])


def _headings(grid: Grid, header: int | None, records: Rows) -> Row:
    if header is None:
        return [""] * len(grid.columns)
    names = [" ".join(name.splitlines()) for name in grid.rows([header])[0]]
    if (
        grid.widths is not None
        and (grid.widths[records] == (width := grid.widths[header]) + 1).all()
    ):
        # R leaves the column of row names out of the header.
        row_names = pc.count_distinct(grid.columns[0].take(records)).as_py() == len(records)
        if row_names and flags(pc.not_equal(grid.columns[width], ""))[records].any():
            return ["", *names[:-1]]
    return names


def _check_widths(
    grid: Grid, widths: Rows, header: int | None, records: Rows, used: int, aligned: bool
) -> list[str]:
    usual = int(np.bincount(widths[records]).argmax())
    named = usual if header is None else int(widths[header])
    if header is not None and _headings(grid, header, records)[named:][:1] not in ([], [""]):
        named += 1
    if header is None and aligned and (widths[records] > usual).mean() > 0.1:
        named = used
    short = records[widths[records] < min(named, used)]
    wrong = np.zeros(len(grid), dtype=np.bool_)
    wrong[short] = not aligned
    for column in grid.columns[named:]:
        wrong[records] |= flags(pc.not_equal(column, ""))[records]
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"Line {grid.lines[row]:,} has {widths[row]} fields where {named} are expected; "
            "mend it, put quotes around values that hold the separator, or name another separator."
        )
    if not len(short):
        return []
    lines = listed(grid.lines[short].tolist(), most=6)
    return [f"Rows that end early are read as having gaps at the end: line {lines}."]
