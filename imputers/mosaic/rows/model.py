"""Mosaic's layers put together over a whole encoded table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from imputers import progress
from imputers.mosaic.rows.column import ColumnInputs, ColumnModel, Effort, Forecast
from imputers.mosaic.rows.early import ColumnGroup, GroupGuesses, related_groups
from imputers.mosaic.rows.features import (
    MOST_TRAITS,
    clipped_to_grid,
    columns_of,
    features_of,
    owners_of,
)
from imputers.numerics.randomness import sample_rows
from imputers.table.codecs import Floats
from imputers.table.encoding import Encoded

# Past these, more rows cost more than they help.
MOST_ROWS, MOST_CELLS, MOST_GUESSES = 30_000, 400_000, 10_000_000
MOST_COMPONENTS = 24
# Up to so many cells, so much effort.
EFFORTS = (
    (30_000, Effort(4, 48, 500)),
    (120_000, Effort(2, 48, 500)),
    (np.inf, Effort(1, 32, 500)),
)

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class OutsideComponents:
    """The principal components of the columns outside a group, by which it hears of them."""

    outside: NDArray[np.bool_]
    centre: Floats
    axes: Floats

    @classmethod
    def learn(cls, features: Floats, outside: NDArray[np.bool_]) -> "OutsideComponents":
        centre = features[:, outside].mean(axis=0)
        count = min(MOST_COMPONENTS, len(centre), len(features) // 4)
        if not count:
            return cls(outside, centre, np.empty((len(centre), 0)))
        _, sizes, axes = randomized_svd(features[:, outside] - centre, count, random_state=0)
        # The strongest gets a deviation of 2, and the rest keep their proportions.
        return cls(outside, centre, axes.T * 2 * np.sqrt(len(features)) / (sizes[0] + 1e-9))

    def of(self, features: Floats) -> Floats:
        return (features[:, self.outside] - self.centre) @ self.axes


class GroupInputs:
    """A table as one group of columns has read it, from which each column gets its evidence."""

    def __init__(
        self,
        group: ColumnGroup,
        part: Encoded,
        guesses: GroupGuesses,
        own: Floats,
        outside: Floats,
        learning: bool,
    ) -> None:
        self.group, self.guesses, self.own, self.outside = group, guesses, own, outside
        self.owners, self.n_numbers, self.learning = owners_of(part), part.n_numbers, learning
        self.keys, self.unknown = group.copy_index.keys_of(part), part.unknown()
        self.codes = part.codes[:, part.n_levels > MOST_TRAITS]

    def for_column(self, place: int, rows: Rows) -> ColumnInputs:
        own, outside, others = self.own[rows], self.outside[rows], self.owners != place
        variances = self.guesses.average.variances
        return ColumnInputs(
            inputs=np.hstack([own[:, others], outside]),
            warped=np.hstack([self.group.warp.apply(own)[:, others], outside]),
            early=self.guesses.of(place, rows),
            variance=variances[rows, place].astype(np.float64) if place < self.n_numbers else None,
            copies=self.group.copy_index.copies(
                self.keys[rows], place, rows if self.learning else None
            ),
            other_gaps=self.unknown[rows].sum(axis=1) > self.unknown[rows, place],
            codes=self.codes[rows] if place < self.n_numbers else self.codes[rows, :0],
        )


class RowModel:
    def __init__(self, table: Encoded, seed: int) -> None:
        # A row takes a guess for each number and for each category of each column.
        self.places = table.n_numbers + int(table.n_levels.sum())
        most = min(MOST_ROWS, max(MOST_CELLS // table.n_columns, 1_500))
        sample = sample_rows(table, min(most, max(MOST_GUESSES // self.places, 500)), seed)
        table, rng = clipped_to_grid(table.take(sample)), np.random.default_rng(seed)
        cells = len(table) * table.n_columns
        effort = next(effort for limit, effort in EFFORTS if cells <= limit)
        groups, learnt = related_groups(table), []
        for place, columns in enumerate(groups):
            with progress.span(0.5 * place / len(groups), 0.5 * (place + 1) / len(groups)):
                learnt.append(ColumnGroup.learn(table, columns, effort.pairs, rng))
        self.groups = [group for group, _ in learnt]
        self.owners = np.concatenate(
            [group.columns[owners_of(columns_of(table, group.columns))] for group in self.groups]
        )
        features = self._early(table)[1] if len(groups) > 1 else features_of(table)
        self.components = [
            OutsideComponents.learn(features, ~np.isin(self.owners, each)) for each in groups
        ]
        self.columns: dict[int, ColumnModel] = {}
        self.rows: dict[int, Rows] = {}  # those of the fitted table that each column learnt from
        for (group, guesses), components in zip(learnt, self.components, strict=True):
            part = columns_of(table, group.columns)
            own, outside = features_of(part), components.of(features)
            missing, inputs = np.isnan(own), GroupInputs(group, part, guesses, own, outside, True)
            for place, index in enumerate(group.columns.tolist()):
                progress.report(0.5 + 0.5 * len(self.columns) / table.n_columns)
                own[missing] = guesses.average.without[:, place]
                rows = _training_rows(table, index, rng)
                self.rows[index] = sample[rows]
                seen, target = inputs.for_column(place, rows), _target(table, index, rows)
                self.columns[index] = ColumnModel(seen, target, effort, rng)

    @property
    def block(self) -> int:
        """Rows to work on at a time, which bounds the memory and the wait for progress."""
        return int(np.clip(80_000 // self.places, 200, 4_000))

    def forecasts(
        self, table: Encoded, wanted: NDArray[np.bool_]
    ) -> Iterator[tuple[int, Rows, Forecast]]:
        """For each column with `wanted` gaps: its index, their rows and the forecast for them."""
        table = clipped_to_grid(table)
        asked, features = self._early(table)
        for group, guesses, components in zip(self.groups, asked, self.components, strict=True):
            part, own = columns_of(table, group.columns), features[:, ~components.outside]
            inputs = GroupInputs(group, part, guesses, own, components.of(features), False)
            for place, index in enumerate(group.columns.tolist()):
                if len(rows := np.flatnonzero(wanted[:, index])):
                    yield index, rows, self.columns[index].forecast(inputs.for_column(place, rows))

    def _early(self, table: Encoded) -> tuple[list[GroupGuesses], Floats]:
        """Each group's guesses of the gaps, and all features filled by them, group by group."""
        asked, filled = [], []
        for group in self.groups:
            part = columns_of(table, group.columns)
            asked.append(group.ask(part))
            filled.append(asked[-1].average.filled(part))
        return asked, np.hstack(filled)


def _training_rows(table: Encoded, index: int, rng: np.random.Generator) -> Rows:
    """The rows that have the column, or as many as its number of categories allows."""
    if (label := index - table.n_numbers) < 0:
        return np.flatnonzero(~np.isnan(table.numbers[:, index]))
    rows = rng.permutation(np.flatnonzero(table.codes[:, label] >= 0))
    return np.sort(rows[: MOST_GUESSES // 10 // table.n_levels[label]])


def _target(table: Encoded, index: int, rows: Rows) -> Floats:
    if (label := index - table.n_numbers) < 0:
        return table.numbers[rows, index][:, None]
    return np.eye(table.n_levels[label])[table.codes[rows, label]]
