"""Finding columns that go round a circle: directions, longitudes and hours of the day."""

import numpy as np

from imputers.explaining.wording import number, quoted
from imputers.table.codecs import Floats
from imputers.table.kinds.names import words_of
from imputers.table.rules.finding.known import KnownCells
from imputers.table.schema import Schema

DIRECTIONS = {
    *("direction", "dir", "wd", "wdir", "winddir", "bearing", "heading", "azimuth", "aspect"),
    *("angle", "phase", "course", "orientation", "longitude", "lon", "long", "lng"),
}
HOURS, DURATIONS = {"hour", "hr", "hod", "clock", "bedtime"}, {"per", "rate", "total", "duration"}


def with_angles(table: KnownCells) -> Schema:
    """The schema, in which each column of numbers that crosses the ends of a circle is an angle."""
    schema = table.schema
    for place, position in enumerate(table.numerical):
        name, sampled = table.names[position], table.distinct[place]
        if name in (*schema.time, schema.group) or len(sampled) < 4:
            continue
        words = set(words_of(name))
        named = [360.0, 2 * np.pi] if words & DIRECTIONS else []
        named += (
            [24.0] if (words & HOURS or {"time", "day"} <= words) and not words & DURATIONS else []
        )
        for period in named or [360.0]:
            if not (
                _crosses(sampled, period) and (named or _crowds_the_ends(table.sample[:, place]))
            ):
                continue
            if _crosses(values := _known(table, position), period):
                evidence = (
                    f"{quoted(name)} runs from {number(values.min())} to {number(values.max())}, "
                    f"so it is taken to go round a circle of {number(period)}, whose ends meet."
                )
                schema = schema.with_column(name, kind="angle", period=period, evidence=evidence)
    return schema


def _known(table: KnownCells, position: int) -> Floats:
    return table.values(position)[table.known[:, position]]


def _crosses(values: Floats, period: float) -> bool:
    """Whether the values lie within one turn, and come near both its ends."""
    turns = (np.array([values.min(), values.max()]) / period) + 0.5 * (values.min() < 0)
    return bool(-0.001 <= turns[0] <= 0.1 and 0.9 <= turns[1] <= 1.001)


def _crowds_the_ends(values: Floats) -> bool:
    """Without a telling name: one heap of values, cut in two by 0 and 360."""
    counts = np.histogram(values[~np.isnan(values)], bins=[0, 1e-9, 20, 120, 240, 340, 360])[0]
    return bool(min(counts[1], counts[5]) >= max(8, 0.08 * counts.sum(), counts[3]))
