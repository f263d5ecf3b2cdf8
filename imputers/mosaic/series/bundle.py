"""Some related columns of numbers, smoothed together over time and groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from imputers.mosaic.calibration import NORMAL_SIZE
from imputers.mosaic.series.patterns import Patterns
from imputers.mosaic.series.smoother import Smoother
from imputers.mosaic.series.timeline import StraightLines, Timeline
from imputers.table.codecs import Floats
from imputers.table.ordering import Rows

NEAR, FAR, ALONE = range(3)  # kinds of gap: short, long, and with nothing known in its group
SHORTEST_SCALE, LONGEST_SCALE = 1.5, 400.0
STEPS = 8
SURE = 2.5  # standard errors, for a pattern to be taken out
NARROW = 4  # so few columns can afford a fourth time scale, and more steps of learning


@dataclass(frozen=True)
class SmoothedGaps:
    """What the smoother makes of some gaps in one column."""

    places: Rows
    kinds: Rows
    groups: Rows
    names: Rows  # the same for the cells of one run
    line: Floats  # the straight line, or without time the group's mean
    smoothed: Floats
    deviation: Floats  # of the smoother's error, by its own account
    unrest: Floats  # how much larger than that its errors are nearby, and in the whole group
    departures: Floats  # of other things from their own smooth course, in deviations
    circumstances: Floats


@dataclass(frozen=True)
class Smoothing:
    """A bundle's columns over a timeline, with their gaps filled."""

    patterns: Patterns
    timed: bool
    lines: StraightLines
    line: Floats
    smoothed: Floats
    deviation: Floats
    means: Floats  # each group's
    unrest: Floats
    departures: Floats  # of each pattern from what the smoother would make of it
    traits: Floats
    errors: Floats | None  # a draw of all gaps' errors together, in deviations

    def gaps(self, column: int, places: Rows) -> SmoothedGaps:
        times, smoothed, lines = self.patterns.timeline.times, self.smoothed, self.lines
        before, after = lines.before[places, column], lines.after[places, column]
        own, deviation, alone = smoothed[places], self.deviation[places, column], before < 0
        line = smoothed[before] + lines.share[places, column, None] * (
            smoothed[after] - smoothed[before]
        )
        pulls = [-own[:, column], self.means[places, column] - own[:, column], np.ones(len(places))]
        departures = np.column_stack(
            [
                self.departures[places, column],
                own - (line if self.timed else self.means[places]),
                np.transpose(pulls) * deviation[:, None] ** 2,
            ]
        )
        turns = 2 * np.pi * times[places, None] / np.array(self.patterns.periods)
        circumstances = np.column_stack(
            [
                own,
                np.log(deviation),
                np.arcsinh(np.abs([times[places] - times[before], times[after] - times[places]])).T
                * ~alone[:, None],
                np.arcsinh((smoothed[after, column] - smoothed[before, column]) / deviation)
                * ~alone,
                self.unrest[places, column, 0],
                self.traits[places],
                np.sin(turns),
                np.cos(turns),
            ]
        )
        groups = self.patterns.timeline.groups[places]
        long = self.timed & (np.abs(places - before) + np.abs(after - places) > 3)
        return SmoothedGaps(
            places=places,
            groups=groups,
            kinds=np.select([alone, long], [ALONE, FAR], NEAR),
            names=np.where(alone, -1 - groups, before if self.timed else places),
            line=np.where(alone, own[:, column], self.line[places, column]),
            smoothed=own[:, column],
            deviation=deviation,
            unrest=self.unrest[places, column],
            departures=departures / deviation[:, None] * ~alone[:, None],
            circumstances=circumstances,
        )


@dataclass(frozen=True)
class Bundle:
    """The patterns are taken out, each by its amount, and the rest is smoothed."""

    timed: bool
    periods: tuple[float, ...]
    shared: bool
    amounts: Floats  # patterns, then the categories' traits, by columns
    smoother: Smoother

    @classmethod
    def learn(
        cls,
        values: Floats,
        traits: Floats,
        timeline: Timeline,
        timed: bool,
        periods: tuple[float, ...],
    ) -> Self:
        shared, lines = (
            timed and timeline.n_groups > 1,
            StraightLines.of(timeline, ~np.isnan(values)),
        )
        while True:
            patterns = Patterns(timeline, periods, shared)
            found = patterns.of(values, lines)
            amounts = _amounts(values, found, traits, patterns)
            kept = tuple(p for p in periods if amounts[: len(found)][patterns.owners == p].any())
            if kept == periods:
                break
            periods = kept
        rest = values - _offsets(found, traits, amounts)
        narrow = values.shape[1] <= NARROW
        scales = _time_scales(timeline, narrow) if timed else ()
        smoother = Smoother.learn(rest, timeline, scales, STEPS * (1 + narrow))
        return cls(timed, periods, shared, amounts, smoother)

    def patterns(self, timeline: Timeline) -> Patterns:
        return Patterns(timeline, self.periods, self.shared)

    def smooth(
        self,
        values: Floats,
        traits: Floats,
        patterns: Patterns,
        rng: np.random.Generator | None = None,
    ) -> Smoothing:
        """With a generator, the errors are drawn too, by Durbin and Koopman's simulation."""
        timeline, known = patterns.timeline, ~np.isnan(values)
        lines = StraightLines.of(timeline, known)
        found = patterns.of(values, lines)
        offsets = _offsets(found, traits, self.amounts)
        others = [*found, traits @ self.amounts[len(found) :]]
        simulated = [] if rng is None else [self.smoother.simulate(timeline, rng)]
        series = np.stack([values - offsets, *others, *simulated], axis=2)
        done = self.smoother.smooth(series, known, timeline)
        deviation, left = np.sqrt(done.variances), series - done.means
        surprise = np.where(known, np.abs(done.means[:, :, 0]) / deviation / NORMAL_SIZE, np.nan)
        unrest = [1 + timeline.chains.means(surprise - 1, reach, prior=2) for reach in (6.0, 60.0)]
        means = np.nan_to_num(timeline.group_means(values))
        return Smoothing(
            patterns=patterns,
            timed=self.timed,
            lines=lines,
            line=lines.through(values) if self.timed else means,
            smoothed=np.where(known, values, done.means[:, :, 0] + offsets),
            deviation=deviation,
            means=means,
            unrest=np.stack(unrest, axis=2),
            departures=left[:, :, 1 : 1 + len(others)],
            traits=traits,
            errors=left[:, :, -1] / deviation if simulated else None,
        )


def _time_scales(timeline: Timeline, narrow: bool) -> tuple[float, ...]:
    first, last = timeline.times[timeline.starts[:-1]], timeline.times[timeline.starts[1:] - 1]
    span = float(np.median((last - first)[timeline.groups])) + 1
    count = 2 if span < 60 else 3 + (narrow and span > 2 * LONGEST_SCALE)
    longest = np.clip(span, 8, LONGEST_SCALE * (15 if count > 3 else 1))
    return tuple(np.geomspace(SHORTEST_SCALE, longest, count).tolist())


def _offsets(found: list[Floats], traits: Floats, amounts: Floats) -> Floats:
    return sum(map(np.multiply, found, amounts), traits @ amounts[len(found) :])


def _amounts(values: Floats, found: list[Floats], traits: Floats, patterns: Patterns) -> Floats:
    """How much of each pattern and trait each column shows, judged by its changes.

    Levels would not do: any two things that drift seem related.
    """
    timeline, amounts, n_found = patterns.timeline, [], len(found)
    for column, own in enumerate(values.T):
        known = np.flatnonzero(~np.isnan(own))
        table = np.column_stack([*(each[:, column] for each in found), traits, own])
        parts, groups = [np.zeros((1, table.shape[1]))], timeline.groups[known]
        for lag in (1, 4):
            changes = (table[known[lag:]] - table[known[:-lag]])[groups[lag:] == groups[:-lag]]
            if len(changes):
                parts.append(changes / (2 * np.sqrt(np.mean(changes[:, -1] ** 2)) + 1e-4) * 1.4)
        if timeline.n_groups > 8:  # a trait that never changes in a group shows between them
            means = timeline.group_means(table)[timeline.starts[:-1]]
            means[:, :n_found] = 0
            parts.append(means[~np.isnan(means[:, -1])])
        stacked = np.vstack(parts)
        products = stacked.T @ stacked
        gram, pulls = products[:-1, :-1], products[:-1, -1]
        penalty = np.append(0.002 * gram.diagonal()[:n_found] + 1, np.full(traits.shape[1], 4.0))
        # Weights between like groups are fitted to these very cells, so only hidden ones can judge.
        used = np.append(patterns.owners != patterns.LIKE_GROUPS, np.ones(traits.shape[1], bool))
        while True:
            inverse = np.linalg.inv((gram + np.diag(penalty))[np.ix_(used, used)])
            amount, sureness = np.zeros(len(used)), np.full(len(used), np.inf)
            amount[used] = inverse @ pulls[used]
            noise = max(products[-1, -1] - amount @ pulls, 1e-9) / len(stacked) * 2
            sureness[used] = amount[used] / np.sqrt(inverse.diagonal() * noise)
            if sureness[:n_found].min(initial=np.inf) > SURE:
                break
            used[sureness[:n_found].argmin()] = False
        amount[:n_found] = np.minimum(amount[:n_found], 1.1)
        amounts.append(amount)
    return (
        np.reshape(amounts, (values.shape[1], -1)).T
        if n_found + traits.shape[1]
        else np.zeros((0, values.shape[1]))
    )
