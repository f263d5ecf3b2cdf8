"""Race the methods on shared masks, dropping clear losers after each round."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from evaluation.advice.course import YARDSTICK, Course, Heat
from evaluation.advice.evidence import Ratio, loss_ratio
from evaluation.parallel.threads import side_by_side
from evaluation.stats.paired import ALPHA, holm
from imputers import METHODS, progress

FIRST_ROUND_CELLS, FEWEST_FIRST_ROWS = 15_000, 300
# Later rounds run two masks each, as many rounds as fit into this many cells of table.
RACE_CELLS, MOST_ROUNDS = 80_000, 4
# Methods that are not clearly behind stay in, as far as a mask's runs fit into this many cells.
FIELD_CELLS, FEWEST_LEADERS = 24_000, 3
# A tie also needs an error this close to the best, or a weak test would let a worse method win.
TIE_MARGIN = 0.01
# Flexible methods gain most from rows, so on a first sample only a wide lead counts.
SAMPLE_MARGIN = 0.05
CELLS_PER_COLUMN, CELLS_WITHOUT_GAPS, FEWEST_CELLS = 600, 100, 10

STANDINGS = ["label", "status", "skill", "lower", "upper", "behind", "rounds", "fallbacks", "note"]


@dataclass
class Race:
    course: Course
    methods: list[str]
    rounds: list[list[Heat]] = field(default_factory=list)
    extra: list[Heat] = field(default_factory=list)  # for the chosen method's errors by column
    dropped: set[str] = field(default_factory=set)
    failed: dict[str, str] = field(default_factory=dict)

    @property
    def heats(self) -> list[Heat]:
        return [heat for heats in self.rounds for heat in heats]

    @property
    def full_heats(self) -> list[Heat]:
        return [heat for heat in self.heats + self.extra if len(heat.hidden) == self.course.n_rows]

    @property
    def contenders(self) -> list[str]:
        """The methods still in the race, best first."""
        sound = [method for method in self.methods if method not in self.failed]
        running = [method for method in sound if method not in self.dropped] or sound
        shared = [heat for heat in self.heats if heat.runs.keys() >= set(running)]
        return sorted(
            running, key=lambda m: (sum(h.runs[m].losses.sum() for h in shared), _complexity(m))
        )

    @property
    def level(self) -> list[str]:
        """The leader and the methods tied with it, simplest first."""
        leader, *others = self.contenders
        gaps = self._behind(leader, others)
        tied = [m for m, (gap, clear) in gaps.items() if not clear and gap <= TIE_MARGIN]
        return sorted([leader, *tied], key=_complexity)

    def run(self, on_standings: Callable[[pd.DataFrame], object] | None = None) -> bool:
        """False if the table has too few cells to hide."""
        course, width = self.course, len(self.course.truth.known)
        rows = max(FIRST_ROUND_CELLS // width, FEWEST_FIRST_ROWS)
        first = [course.heat(rows) for _ in range(2 if rows >= 2 * course.n_rows else 1)]
        later = int(np.clip(RACE_CELLS // (2 * course.n_rows * width), 1, MOST_ROUNDS))
        if len(first[0].rows) < 2 or course.n_rows < FEWEST_CELLS:
            return False
        edges = [0.0, *np.linspace(0.3, 0.75, later + 1)]
        for number in range(later + 1):
            if number > 1 and len(self.contenders) == 1:
                break
            with progress.span(edges[number], edges[number + 1], f"Round {number + 1}"):
                heats = [course.heat(course.n_rows) for _ in range(2)] if number else first
                self._play(heats, self.contenders)
            self.rounds.append(heats)
            if number < later:
                self._drop()
            if on_standings:
                on_standings(self.standings(final=False))
        with progress.span(0.75, 1.0, "Measuring each column"):
            self._measure(2 * min(later, 2))
        return True

    def standings(self, final: bool = True) -> pd.DataFrame:
        """Skill is the leader's, less each method's distance from it on the masks they shared."""
        running, level = self.contenders, self.level
        gaps = self._behind(running[0], running[1:])
        statuses = {method: "behind" if clear else "close" for method, (_, clear) in gaps.items()}
        statuses |= dict.fromkeys(level, "tied") | {level[0]: "chosen"}
        top = loss_ratio(self.heats, running[0], YARDSTICK).value
        rows = {}
        for method in self.methods:
            runs = [heat.runs[method] for heat in self.heats if method in heat.runs]
            versus, own = (loss_ratio(self.heats, method, to) for to in (running[0], YARDSTICK))
            if method in self.failed:
                status, versus, own = "failed", Ratio(), Ratio()
            elif method not in running:
                status = "dropped"
            elif not final:
                status = "leading" if method == running[0] else "racing"
            else:
                status = statuses[method]
            shared = [heat for heat in self.heats if method in heat.runs]
            shift = loss_ratio(shared, running[0], YARDSTICK).value - top
            skill = 0.0 if method == YARDSTICK else 1 - own.value + shift
            causes = pd.DataFrame([run.fallbacks for run in runs]).fillna(0).mean()
            rows[method] = (
                METHODS[method].card.label,
                status,
                *(skill + side * own.margin for side in (0, -1, 1)),
                np.sqrt(versus.value) - 1,
                sum(method in heats[0].runs for heats in self.rounds),
                min(float(causes.sum()), 1.0),
                self.failed.get(method, "; ".join(causes.index)),
            )
        table = pd.DataFrame(rows.values(), pd.Index(rows, name="method"), STANDINGS)
        order = table.assign(out=~table.index.isin(running))
        return table.loc[order.sort_values(["out", "skill"], ascending=[True, False]).index]

    def _play(self, heats: list[Heat], methods: list[str]) -> None:
        # The slowest go first, so that both threads finish together.
        entrants = sorted({*methods, YARDSTICK}, key=lambda m: (-_complexity(m), m))
        pairs = [(method, heat) for method in entrants for heat in heats]
        results = side_by_side([partial(self.course.run, *pair) for pair in pairs])
        for (method, heat), result in zip(pairs, results, strict=True):
            if not isinstance(result, Exception):
                heat.runs[method] = result
            elif method == YARDSTICK:
                raise result
            else:
                self.failed[method] = str(result).partition("\n")[0] or type(result).__name__

    def _behind(self, leader: str, others: list[str]) -> dict[str, tuple[float, bool]]:
        """By what share each method's error exceeds the leader's, and whether that is clear."""
        ratios = [loss_ratio(self.heats, method, leader) for method in others]
        clear = holm(np.array([ratio.p_value for ratio in ratios])) < ALPHA
        gaps = [np.sqrt(ratio.value) - 1 for ratio in ratios]
        return dict(zip(others, zip(gaps, clear, strict=True), strict=True))

    def _drop(self) -> None:
        leader, *others = self.contenders
        margin = 0.0 if self.full_heats else SAMPLE_MARGIN
        gaps = self._behind(leader, others)
        close = [leader, *(m for m, (gap, clear) in gaps.items() if not (clear and gap > margin))]
        places = max(FIELD_CELLS // self.course.truth.known.size, FEWEST_LEADERS)
        # The simplest could win a tie, and the most intricate could pull ahead on more rows.
        kept = {*close[:places], min(close, key=_complexity), max(close, key=_complexity)}
        self.dropped |= set(others) - kept

    def _measure(self, most_heats: int) -> None:
        """Test the chosen method further in the columns where the race hid few cells."""
        course, heats = self.course, []
        most = np.where(course.shapes.gaps, CELLS_PER_COLUMN, CELLS_WITHOUT_GAPS)
        enough = np.minimum(0.8 * course.truth.known.sum(axis=1), most).astype(int)
        for left in range(most_heats, 0, -1):
            wanted = np.maximum(enough - course.tested.sum(axis=0), 0)
            if (wanted > enough / 4).any():
                heats.append(course.heat(course.n_rows, -(-wanted // left) * course.shapes.rare))
        self._play(heats, self.level[:1])
        self.extra = heats


def _complexity(method: str) -> int:
    return METHODS[method].card.complexity
