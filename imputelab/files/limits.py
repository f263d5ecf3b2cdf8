"""How large a table may be."""

from dataclasses import dataclass

from imputers.errors import InputError

MB = 1_000_000


@dataclass(frozen=True)
class Limits:
    """How large a table may be. `LIMITS` is the one that holds; past it, a file is refused.

    Parameters
    ----------
    bytes, unpacked_bytes : int
        Of a file as it is stored, and of what a compressed one holds.
    rows, columns, cells : int
    sheet_cells : int
        Of a workbook's sheet as it is loaded, with the empty cells between its values.

    Examples
    --------
    >>> LIMITS.check_shape(10, 2_001)
    Traceback (most recent call last):
    imputers.errors.InputError: The table has more than the limit of 2,000 columns; split it.
    """

    bytes: int = 500 * MB
    unpacked_bytes: int = 1500 * MB
    rows: int = 2_000_000
    columns: int = 2_000
    cells: int = 100_000_000
    sheet_cells: int = 30_000_000

    def check_bytes(self, size: int) -> None:
        if size > self.bytes:
            raise InputError(
                f"The file is larger than the limit of {self.bytes // MB:,} MB; split it."
            )

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked_bytes:
            raise InputError(
                f"Unpacked, the file is larger than the limit of {self.unpacked_bytes // MB:,} MB; "
                "split it."
            )

    def check_shape(self, rows: int, columns: int) -> None:
        for count, limit, unit in (
            (rows, self.rows, "rows"),
            (columns, self.columns, "columns"),
            (rows * columns, self.cells, "cells"),
        ):
            if count > limit:
                raise InputError(
                    f"The table has more than the limit of {limit:,} {unit}; split it."
                )

    def check_sheet(self, name: str, rows: int, columns: int, cells: int | None = None) -> None:
        """`cells` is given if fewer are loaded than lie between A1 and the furthest value."""
        if columns > self.columns or (cells or rows * columns) > self.sheet_cells:
            raise InputError(
                f"Sheet {name!r} reaches to row {rows:,} and column {columns:,}, past the limit of "
                f"{self.columns:,} columns and {self.sheet_cells:,} cells; delete stray cells far "
                "from the table, or save it as CSV."
            )


LIMITS = Limits()
