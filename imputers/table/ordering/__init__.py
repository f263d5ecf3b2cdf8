"""Time and groups: where each row stands, and which columns say so."""

from imputers.table.ordering.rows import Ordering, Rows
from imputers.table.ordering.times import times_of

__all__ = ["Ordering", "Rows", "times_of"]
