"""Mosaic's layers put together over a whole encoded table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from imputers import progress
from imputers.columns import Floats
from imputers.encoding import Encoded
from imputers.mosaic.column import ColumnModel, Effort, Evidence, Forecast
from imputers.mosaic.early import Group, Opinions, related_groups
from imputers.mosaic.features import columns_of, features_of, on_grid, owners_of
from imputers.randomness import sample_rows

# Past these, more rows cost more than they help.
MOST_ROWS, MOST_CELLS, MOST_GUESSES = 30_000, 400_000, 10_000_000
MOST_THEMES = 24
# Up to so many cells, so much effort.
EFFORTS = (
    (30_000, Effort(4, 64, 800)),
    (120_000, Effort(2, 48, 800)),
    (np.inf, Effort(1, 32, 500)),
)

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Themes:
    """The principal components of the columns outside a group, by which it hears of them."""

    outside: NDArray[np.bool_]
    centre: Floats
    axes: Floats

    @classmethod
    def learn(cls, features: Floats, outside: NDArray[np.bool_]) -> "Themes":
        centre = features[:, outside].mean(axis=0)
        count = min(MOST_THEMES, len(centre), len(features) // 4)
        if not count:
            return cls(outside, centre, np.empty((len(centre), 0)))
        _, sizes, axes = randomized_svd(features[:, outside] - centre, count, random_state=0)
        # The strongest gets a deviation of 2, and the rest keep their proportions.
        return cls(outside, centre, axes.T * 2 * np.sqrt(len(features)) / (sizes[0] + 1e-9))

    def of(self, features: Floats) -> Floats:
        return (features[:, self.outside] - self.centre) @ self.axes


class Model:
    def __init__(self, table: Encoded, seed: int) -> None:
        # A row takes a guess for each number and for each category of each column.
        self.places = table.n_numbers + int(table.n_levels.sum())
        most = min(MOST_ROWS, max(MOST_CELLS // table.n_columns, 1_500))
        self.rows = sample_rows(table, min(most, max(MOST_GUESSES // self.places, 500)), seed)
        table, rng = on_grid(table.take(self.rows)), np.random.default_rng(seed)
        self.known, cells = ~table.unknown(), len(table) * table.n_columns
        effort = next(effort for limit, effort in EFFORTS if cells <= limit)
        groups, learnt = related_groups(table), []
        for place, columns in enumerate(groups):
            with progress.span(0.5 * place / len(groups), 0.5 * (place + 1) / len(groups)):
                learnt.append(Group.learn(table, columns, effort.pairs, rng))
        self.groups = [group for group, _ in learnt]
        self.owners = np.concatenate(
            [group.columns[owners_of(columns_of(table, group.columns))] for group in self.groups]
        )
        features = self._early(table)[1] if len(groups) > 1 else features_of(table)
        self.themes = [Themes.learn(features, ~np.isin(self.owners, each)) for each in groups]
        self.columns: dict[int, ColumnModel] = {}
        for (group, opinions), themes in zip(learnt, self.themes, strict=True):
            own, heard = features_of(columns_of(table, group.columns)), themes.of(features)
            missing = np.isnan(own)
            for place, index in enumerate(group.columns.tolist()):
                progress.report(0.5 + 0.5 * len(self.columns) / table.n_columns)
                own[missing], rows = opinions.without(place), np.flatnonzero(self.known[:, index])
                seen = self._evidence(table, group, opinions, own[rows], heard[rows], place, rows)
                self.columns[index] = ColumnModel(seen, _target(table, index, rows), effort, rng)

    @property
    def block(self) -> int:
        """Rows to work on at a time, which bounds the memory and the wait for progress."""
        return int(np.clip(80_000 // self.places, 200, 4_000))

    def forecasts(
        self, table: Encoded, wanted: NDArray[np.bool_]
    ) -> Iterator[tuple[int, Rows, Forecast]]:
        """For each column with `wanted` gaps: its index, their rows and the forecast for them."""
        table = on_grid(table)
        asked, features = self._early(table)
        for group, opinions, themes in zip(self.groups, asked, self.themes, strict=True):
            own, heard = features[:, ~themes.outside], themes.of(features)
            for place, index in enumerate(group.columns.tolist()):
                if len(rows := np.flatnonzero(wanted[:, index])):
                    gaps = self._evidence(
                        table, group, opinions, own[rows], heard[rows], place, rows
                    )
                    yield index, rows, self.columns[index].forecast(gaps)

    def _early(self, table: Encoded) -> tuple[list[Opinions], Floats]:
        """Each group's opinions of the gaps, and all features filled by them, group by group."""
        parts = [columns_of(table, group.columns) for group in self.groups]
        asked = [group.ask(part) for group, part in zip(self.groups, parts, strict=True)]
        return asked, np.hstack(
            [each.filled(part) for each, part in zip(asked, parts, strict=True)]
        )

    def _evidence(
        self,
        table: Encoded,
        group: Group,
        opinions: Opinions,
        own: Floats,
        heard: Floats,
        place: int,
        rows: Rows,
    ) -> Evidence:
        index = group.columns[place]
        others = self.owners[np.isin(self.owners, group.columns)] != index
        return Evidence(
            inputs=np.hstack([own[:, others], heard]),
            warped=np.hstack([group.warp.apply(own)[:, others], heard]),
            early=opinions.of(place, rows),
            variance=opinions.variance(place, rows) if index < table.n_numbers else None,
        )


def _target(table: Encoded, index: int, rows: Rows) -> Floats:
    if (label := index - table.n_numbers) < 0:
        return table.numbers[rows, index][:, None]
    return np.eye(table.n_levels[label])[table.codes[rows, label]]
