"""Race the methods on shared masks, drop losers after each round, and measure the finalists."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from evaluation.advice.evidence import LossRatio, ScoredCells
from evaluation.advice.holdout import MEAN, YARDSTICK, Holdout, HoldoutTable
from evaluation.parallel.threads import side_by_side
from evaluation.stats.paired import ALPHA, holm_against_best
from imputers import METHODS, progress

FIRST_ROUND_CELLS, FEWEST_FIRST_ROWS = 15_000, 300
# Later rounds run two masks each, as many rounds as fit into this many cells of table.
RACE_CELLS, MOST_ROUNDS = 80_000, 4
# The finalists get further masks in pairs, while a column needs them and they fit into this.
MEASURING_CELLS, MOST_PAIRS = 200_000, 6
LEAST_WIDTH, LEAST_LENGTH = 4, 200  # a row or a column takes its time, however few its cells
# Methods that are not clearly behind stay in, as far as a mask's runs fit into this many cells.
FIELD_CELLS, FEWEST_LEADERS = 24_000, 3
# A tie also needs an error this close to the best, or a weak test would let a worse method win.
TIE_MARGIN = 0.01
# Flexible methods gain most from rows, so on a first sample only a wide lead counts.
SAMPLE_MARGIN = 0.05
CELLS_PER_COLUMN, UNITS_PER_COLUMN, MOST_OF_KNOWN = 400, 40, 0.85
FEWEST_ROWS = 10
WORTHWHILE_SKILL = 0.05

STANDINGS = ["label", "status", "skill", "lower", "upper", "behind", "rounds", "fallbacks", "note"]


@dataclass
class Race:
    table: HoldoutTable
    methods: list[str]
    rounds: list[list[Holdout]] = field(default_factory=list)
    extra: list[Holdout] = field(default_factory=list)  # for the finalists alone
    finalists: list[str] = field(default_factory=list)
    dropped: set[str] = field(default_factory=set)
    failed: dict[str, str] = field(default_factory=dict)

    @property
    def holdouts(self) -> list[Holdout]:
        return [each for holdouts in self.rounds for each in holdouts] + self.extra

    @property
    def on_all_rows(self) -> list[Holdout]:
        """A first round on fewer rows overstates the errors, so it counts only for the ranking."""
        return [each for each in self.holdouts if len(each.hidden) == self.table.n_rows]

    @property
    def baselines(self) -> list[str]:
        """The simple ways to fill this table. They are cheap, and fill every mask."""
        simple = [m for m in self.methods if m == MEAN or METHODS[m].card.needs]
        return [method for method in simple if method not in self.failed]

    @property
    def contenders(self) -> list[str]:
        """The methods that can still be chosen, best first."""
        running = self.finalists or [m for m in self.methods if m not in self.dropped]
        running = [method for method in running if method not in self.failed] or self.baselines
        cells = ScoredCells.of(self.table, self.holdouts, *running)
        return sorted(running, key=lambda m: (round(cells.mean_loss(m), 12), _complexity(m)))

    @property
    def level(self) -> list[str]:
        """The leader and the methods tied with it; first the one to choose.

        That is the simplest, unless it fails in a column whose few gaps hardly show in the total.
        """
        leader, *others = self.contenders
        gaps = self._behind(leader)
        near = [leader, *(m for m in others if gaps[m][0] <= TIE_MARGIN)]
        tied = [m for m in near if m == leader or not gaps[m][1]]
        outdone = ScoredCells.of(self.table, self.holdouts, *near).outdone()
        tied = near if outdone.issuperset(tied) and len(outdone) < len(near) else tied
        return sorted(tied, key=lambda method: (method in outdone, _complexity(method)))

    @property
    def _cells(self) -> int:
        """What one fill of the sample costs."""
        return max(self.table.n_rows, LEAST_LENGTH) * max(self.table.width, LEAST_WIDTH)

    def measured(self, *methods: str) -> ScoredCells:
        """The cells from which these methods' figures come, with the yardstick's losses."""
        return ScoredCells.of(self.table, self.on_all_rows or self.holdouts, *methods, YARDSTICK)

    def run(self, on_standings: Callable[[pd.DataFrame], object] | None = None) -> bool:
        """False if the table has too few cells to hide."""
        table = self.table
        rows = max(int(FIRST_ROUND_CELLS / table.width / table.slowness), FEWEST_FIRST_ROWS)
        first = [table.hold_out(rows) for _ in range(2 if rows >= 2 * table.n_rows else 1)]
        if len(first[0].rows) < 2:
            first = [table.hold_out(table.n_rows)]
        if len(first[0].rows) < 2 or table.n_rows < FEWEST_ROWS:
            return False
        pair_cells = 2 * self._cells * table.slowness
        later = int(np.clip(RACE_CELLS // pair_cells, 1, MOST_ROUNDS))
        edges = [0.0, *np.linspace(0.3, 0.7, later + 1)]
        for number in range(later + 1):
            if number > 1 and len(self.contenders) == 1:
                break
            with progress.span(edges[number], edges[number + 1], f"Round {number + 1}"):
                holdouts = [table.hold_out(table.n_rows) for _ in range(2)] if number else first
                self._fill(holdouts, self.contenders if number else self.methods)
            self.rounds.append(holdouts)
            if number < later:
                self._drop()
            if on_standings:
                on_standings(self.standings(final=False))
        with progress.span(0.7, 1.0, "Measuring each column"):
            # A wide table needs a pair to reach every column; one of many labels can't afford it.
            fewest = int(table.slowness < 2)
            self._measure(int(np.clip(MEASURING_CELLS // pair_cells, fewest, MOST_PAIRS)))
        return True

    def standings(self, final: bool = True) -> pd.DataFrame:
        """Each method's skill on the table's own gaps.

        The chosen method's is measured. A method that left early met other masks, so it keeps
        the place between the mean and the chosen method that it had on those.
        """
        leader, level = self.contenders[0], self.level
        anchor = level[0] if final else leader
        statuses = {
            m: "behind" if clear else "close" for m, (_, clear) in self._behind(leader).items()
        }
        statuses = statuses if final else dict.fromkeys(statuses, "racing") | {leader: "leading"}
        statuses |= dict.fromkeys(self.dropped, "dropped")
        if final:
            statuses |= dict.fromkeys(level, "tied") | {anchor: "chosen"}
        anchored = self.measured(anchor).ratio(anchor, YARDSTICK)
        rows = {}
        for method in self.methods:
            results = [each.results[method] for each in self.holdouts if method in each.results]
            causes = pd.DataFrame([result.fallbacks for result in results]).fillna(0).mean()
            failed = method in self.failed
            behind = LossRatio() if failed else self._ratio(method, leader)
            rows[method] = (
                METHODS[method].card.label,
                "failed" if failed else statuses[method],
                *([np.nan] * 3 if failed else self._skill(method, anchor, anchored)),
                np.sqrt(behind.value) - 1,
                sum(method in holdouts[0].results for holdouts in self.rounds),
                min(float(causes.sum()), 1.0),
                self.failed.get(method, "; ".join(causes.index)),
            )
        table = pd.DataFrame(rows.values(), pd.Index(rows, name="method"), STANDINGS)
        if abs(table.at[MEAN, "skill"]) > 0:
            table.loc[MEAN, "note"] = "as moved or replaced by the rules between columns"
        order = table.assign(out=table["status"].isin(["dropped", "failed"]))
        return table.loc[order.sort_values(["out", "skill"], ascending=[True, False]).index]

    def _skill(self, method: str, anchor: str, anchored: LossRatio) -> list[float]:
        own, shift = anchored, 0.0
        if method != anchor:
            cells = ScoredCells.of(self.table, self.holdouts, method, anchor, YARDSTICK)
            own, there = (cells.ratio(each, YARDSTICK) for each in (method, anchor))
            place = (1 - own.value) / (1 - there.value) if there.value < 1 else 0.0
            shift = np.clip(place, 0, 1) * (there.value - anchored.value)
        return [min(1 - ratio + shift, 1.0) for ratio in (own.value, own.high, own.low)]

    def _ratio(self, method: str, other: str) -> LossRatio:
        return ScoredCells.of(self.table, self.holdouts, method, other).ratio(method, other)

    def _fill(self, holdouts: list[Holdout], methods: Collection[str]) -> None:
        # The slowest go first, so that both threads finish together.
        entrants = sorted({*methods, *self.baselines}, key=lambda m: (-_complexity(m), m))
        pairs = [(method, each) for method in [*entrants, YARDSTICK] for each in holdouts]
        results = side_by_side([partial(self.table.losses, *pair) for pair in pairs])
        for (method, holdout), result in zip(pairs, results, strict=True):
            if not isinstance(result, Exception):
                holdout.results[method] = result
            elif method in (MEAN, YARDSTICK):
                raise result
            else:
                self.failed[method] = str(result).partition("\n")[0] or type(result).__name__

    def _behind(self, leader: str) -> dict[str, tuple[float, bool]]:
        """By what share each method's error exceeds the leader's, and whether that is clear."""
        others = [method for method in self.methods if method not in (leader, *self.failed)]
        ratios = [self._ratio(method, leader) for method in others]
        p_values = np.array([ratio.p_value for ratio in ratios])
        # Methods that are out could not have led, and the mean is the one rival named beforehand.
        rivals = np.array([m not in self.dropped and m != MEAN for m in others], dtype=bool)
        p_values[rivals] = holm_against_best(p_values[rivals])
        clear = p_values < ALPHA
        return {
            method: (np.sqrt(ratio.value) - 1, bool(sure and ratio.value > 1))
            for method, ratio, sure in zip(others, ratios, clear, strict=True)
        }

    def _drop(self) -> None:
        leader, *others = self.contenders
        margin, gaps = TIE_MARGIN if self.on_all_rows else SAMPLE_MARGIN, self._behind(leader)
        close = [leader, *(m for m in others if not (gaps[m][1] and gaps[m][0] > margin))]
        places = max(FIELD_CELLS // self._cells, FEWEST_LEADERS)
        # The simplest could win a tie, and the most intricate could pull ahead on more rows.
        kept = {*close[:places], min(close, key=_complexity), max(close, key=_complexity)}
        self.dropped |= set(others) - kept

    def _measure(self, most_pairs: int) -> None:
        """Hide more cells in the columns that were hardly tested, or whose result is in doubt."""
        flexible = max(self.contenders, key=_complexity)
        self.finalists = list(dict.fromkeys([*self.level, flexible, *self.baselines]))
        table, known = self.table, self.table.hideable.sum(axis=0)
        for done in range(most_pairs):
            level, tested = self.level, table.tested.sum(axis=0)
            cells = {method: self.measured(method) for method in {level[0], self.contenders[0]}}
            untested = np.maximum(MOST_OF_KNOWN * known - tested, 0).astype(int)
            wanted, settled = np.zeros(table.width, dtype=np.intp), True
            for index in np.flatnonzero(table.real.any(axis=1)).tolist():
                ratios = [own.in_column(index).ratio(m, YARDSTICK) for m, own in cells.items()]
                settled &= all(ratio.high < 1 for ratio in ratios)
                if any(in_doubt(ratio) or ratio.units < UNITS_PER_COLUMN for ratio in ratios):
                    wanted[index], settled = untested[index], False
                elif tested[index] < 0.75 * CELLS_PER_COLUMN:
                    wanted[index] = min(untested[index], CELLS_PER_COLUMN - tested[index])
            if not wanted.any():
                break
            # Once every column is won, only the size of the chosen method's errors is open.
            methods = level[:1] if settled else self.contenders
            with progress.span(done / most_pairs, (done + 1) / most_pairs):
                pair = [table.hold_out(table.n_rows, -(-wanted // 2)) for _ in range(2)]
                self._fill(pair, methods)
            self.extra += pair


def in_doubt(ratio: LossRatio) -> bool:
    """Whether the interval against the mean holds both no gain and one worth having."""
    return not (ratio.high < 1 or ratio.low > 1 - WORTHWHILE_SKILL)


def _complexity(method: str) -> int:
    return METHODS[method].card.complexity
