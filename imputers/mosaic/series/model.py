"""The layers over time and groups, put together over a whole table."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from imputers import progress
from imputers.mosaic.forecast import HeldOut
from imputers.mosaic.rows.early import related_groups
from imputers.mosaic.rows.features import MOST_TRAITS, columns_of, features_of
from imputers.mosaic.series import hiding
from imputers.mosaic.series.bundle import Bundle
from imputers.mosaic.series.labels import LabelExamples, LabelSeries, Votes
from imputers.mosaic.series.numbers import Examples, NumberSeries
from imputers.mosaic.series.patterns import Patterns
from imputers.mosaic.series.survey import Survey, best_scale
from imputers.mosaic.series.timeline import Mask, StraightLines, Timeline
from imputers.numerics.threads import in_threads
from imputers.table.codecs import Floats
from imputers.table.encoding import Encoded, Encoding
from imputers.table.ordering import Ordering, Rows

MOST_TOGETHER = 8  # the smoother's cost grows with the cube of this
MOST_TRAITS_IN_ALL = 32
MASKS, FEWEST_EXAMPLES = 8, 8
MOST_VOTES = 300_000  # examples times categories


@dataclass(frozen=True)
class Landmarks:
    """What the encoding says of the numbers, on their encoded scale, and of the group."""

    zero: Floats  # NaN if the column must keep its scale
    low: Floats  # the least that a fill may be
    high: Floats
    group_is_used: bool  # as a column of categories

    @classmethod
    def of(cls, encoding: Encoding) -> Self:
        found: list[Floats] = []
        for column in encoding.numbers:
            ends, kind = [column.low, column.high], encoding.schema.columns[column.position].kind
            if kind == "angle":  # whose ends lie on the line that the circle is cut open to
                found.append((np.array([np.nan, *ends]) - column.centre) / column.scale)
            else:
                plain = np.ptp(column.unit_at(ends)) == 0
                found.append(column.from_units([0 if plain else np.nan, *ends]))
        zero, low, high = np.reshape(found, (-1, 3)).T
        used = any(column.name == encoding.schema.group for column in encoding.categories)
        return cls(zero, low, high, used)


class SeriesModel:
    def __init__(
        self,
        table: Encoded,
        survey: Survey,
        columns: list[int],
        by_row: dict[int, HeldOut],
        landmarks: Landmarks,
        rng: np.random.Generator,
        n_jobs: int | None = None,
    ) -> None:
        """`columns` are all but the time and the group. The `survey` says which to take on."""
        timeline, self.step, self.timed = survey.timeline, survey.step, survey.timed
        self.origin = survey.origin
        self.mean_time, self.time_spread = timeline.times.mean(), timeline.times.std() + 1e-9
        # The row's layers remember a group only if it is one of the columns that they see.
        self.remembered = _known_by_group(table) if landmarks.group_is_used else None
        self.periods, self.shared = survey.periods, self.timed and timeline.n_groups > 1
        self.columns, table = np.array(columns), table.take(timeline.rows)
        numbers = [i for i in columns if i < table.n_numbers and _varies(table, i)]
        labels = np.array(
            [i for i in columns if i >= table.n_numbers and _varies(table, i)], np.intp
        )
        widths = table.n_levels[labels - table.n_numbers]
        few = widths <= MOST_TRAITS
        self.traited = labels[few][widths[few].cumsum() <= MOST_TRAITS_IN_ALL]
        self.usual_traits = np.nanmean(features_of(columns_of(table, self.traited)), axis=0)
        self.scales = {
            i: best_scale(table.numbers[:, i], timeline, landmarks.zero[i]) for i in numbers
        }
        self.bundles: list[tuple[Rows, Bundle]] = []
        self.numbers: dict[int, NumberSeries] = {}
        self.labels: dict[int, LabelSeries] = {}
        known, traits = ~table.unknown()[:, self.columns], self.traits(table, timeline)
        n_masks = int(MASKS * np.clip(5_000 / known.size, 1, 3))
        hidden = np.zeros((n_masks, len(table), table.n_columns), np.bool_)
        hidden[:, :, self.columns] = list(hiding.masks(known, timeline, n_masks, rng))
        rank = _neighbours_together(timeline, self.timed, rng)
        related = related_groups(columns_of(table, np.array(numbers, np.intp)), MOST_TOGETHER)
        wanted = [
            own for part in related if survey.likeness.keys() & {*(own := np.take(numbers, part))}
        ]
        for number, own in enumerate(wanted):
            with progress.span(number / len(wanted), (number + 0.4) / len(wanted)):
                values = self.scaled(table, own)
                bundle = Bundle.learn(values, traits, timeline, self.timed, survey.periods)
            with progress.span((number + 0.4) / len(wanted), (number + 1) / len(wanted)):
                rehearse = partial(
                    _examples, bundle, values, traits, bundle.patterns(timeline), own
                )
                examples = zip(*in_threads(rehearse, list(hidden), n_jobs), strict=True)
            self.bundles.append((own, bundle))
            for index, parts in zip(own.tolist(), examples, strict=True):
                seen = Examples.joined(parts, rank)
                if index in survey.likeness and len(seen.truth) >= FEWEST_EXAMPLES:
                    self.numbers[index] = NumberSeries(
                        seen,
                        by_row[index],
                        self.scales[index],
                        (landmarks.low[index], landmarks.high[index]),
                        likeness=survey.likeness[index],
                        timed=self.timed,
                        rng=rng,
                    )
        patterns = Patterns(timeline, self.periods, self.shared)
        for index in survey.likeness.keys() & set(labels.tolist()):
            self._learn_labels(table, index, patterns, hidden, by_row[index])

    def scaled(self, table: Encoded, columns: Rows) -> Floats:
        return np.column_stack([self.scales[i].apply(table.numbers[:, i]) for i in columns])

    def traits(self, table: Encoded, timeline: Timeline) -> Floats:
        """The categories as numbers about their means, filled from the neighbours; and time."""
        traits = features_of(columns_of(table, self.traited)) - self.usual_traits
        if self.timed:
            traits = StraightLines.of(timeline, ~np.isnan(traits)).through(traits)
            trend = (timeline.times - self.mean_time) / self.time_spread
            return np.column_stack([np.nan_to_num(traits), trend])
        return np.nan_to_num(np.where(np.isnan(traits), timeline.group_means(traits), traits))

    def is_remembered(self, ordering: Ordering | None, index: int, rows: Rows) -> Mask:
        """Whether the row's layers have learnt this column in each row's group."""
        if self.remembered is None or ordering is None:
            return np.zeros(len(rows), np.bool_)
        known = self.remembered[index].reindex(ordering.labels, fill_value=False)
        return known.to_numpy()[ordering.groups[rows]]

    def blank_rows(self, unknown: Mask) -> Mask:
        """The rows in which next to nothing is known."""
        return unknown[:, self.columns].mean(axis=1) > 0.75

    def _learn_labels(
        self,
        table: Encoded,
        index: int,
        patterns: Patterns,
        masks: Mask,
        by_row: HeldOut,
    ) -> None:
        codes, n_levels = table.column(index), int(table.n_levels[index - table.n_numbers])
        seen, unknown = [], table.unknown()
        for hidden in masks:
            places = np.flatnonzero(hidden[:, index])
            places = places[:: len(places) * n_levels * len(masks) // MOST_VOTES + 1]
            left = np.where(hidden[:, index], np.int32(-1), codes)
            blank = self.blank_rows(unknown | hidden)
            votes = Votes.of(left, n_levels, patterns, places, timed=self.timed, blank=blank)
            seen.append(LabelExamples(votes, codes[places], patterns.timeline.rows[places]))
        if sum(len(each.truth) for each in seen) >= FEWEST_EXAMPLES:
            groups = patterns.timeline.groups[codes >= 0]
            self.labels[index] = LabelSeries(seen, by_row, codes[codes >= 0], groups)


def _known_by_group(table: Encoded) -> pd.DataFrame:
    """For each group's label, the numbers that it has in some row."""
    assert table.ordering is not None
    known = pd.DataFrame(~np.isnan(table.numbers)).groupby(table.ordering.groups).any()
    known = known[known.index >= 0]
    return known.set_axis(table.ordering.labels[known.index])


def _varies(table: Encoded, index: int) -> bool:
    values = table.column(index)[table.known(index)]
    return len(values) > 0 and bool(values.min() < values.max())


def _neighbours_together(timeline: Timeline, timed: bool, rng: np.random.Generator) -> Rows:
    """A rank for each place, by which whole groups, or stretches of time, are held out together."""
    if timeline.n_groups >= 12:
        return rng.permutation(timeline.n_groups)[timeline.groups]
    moments = (
        np.unique(timeline.times, return_inverse=True)[1] if timed else np.arange(len(timeline))
    )
    stretch = moments * 24 // (moments.max() + 1)
    return stretch % 4 * len(timeline) + moments


def _examples(
    bundle: Bundle, values: Floats, traits: Floats, patterns: Patterns, own: Rows, hidden: Mask
) -> list[Examples]:
    """For each of the bundle's columns, what the smoother makes of its hidden cells."""
    smoothing = bundle.smooth(np.where(hidden[:, own], np.nan, values), traits, patterns)
    examples, whole_row = [], hidden.sum(axis=1) == 1
    for place, index in enumerate(own):
        places = np.flatnonzero(hidden[:, index])
        gaps, rows = smoothing.gaps(place, places), patterns.timeline.rows[places]
        examples.append(Examples(gaps, values[places, place], rows, whole_row[places]))
    return examples
