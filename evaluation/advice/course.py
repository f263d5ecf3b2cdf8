"""The rows on which methods are tried, and each method's losses on one mask."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evaluation.advice.weights import cell_weights
from evaluation.gaps.like_real import Cells, Shapes, hide_like
from evaluation.missingness import diagnose
from evaluation.scoring.truth import Truth, encode
from imputers import make_imputer, progress
from imputers.table.codecs import Floats
from imputers.table.frames import as_floats
from imputers.table.roles import Role

YARDSTICK = "mean"
MOST_CELLS, FEWEST_ROWS, MOST_ROWS = 75_000, 600, 10_000
# A wrong category counts against the mode's error rate, but no more than at this one.
LEAST_MODE_ERROR = 0.05


@dataclass(frozen=True)
class Run:
    losses: Floats  # for each scored cell; mean or mode filling averages about 1
    gap_fills: Floats  # the standardised numbers given to the table's own gaps
    fallbacks: dict[str, float]  # the share of the filled cells, by cause


@dataclass(frozen=True)
class Heat:
    """One mask on the first `len(hidden)` rows, and the methods' runs on it."""

    hidden: Cells
    rows: NDArray[np.intp]  # of the scored cells
    columns: NDArray[np.intp]
    seed: int
    runs: dict[str, Run] = field(default_factory=dict)


@dataclass(frozen=True)
class Course:
    """A shuffled sample of the usable columns, the numerical ones first."""

    truth: Truth
    shapes: Shapes
    weights: Floats  # for the errors by column; in the ranking they add more noise than truth
    tested: Cells
    rng: np.random.Generator

    @classmethod
    def of(cls, frame: pd.DataFrame, roles: list[Role], seed: int) -> Self:
        rng = np.random.default_rng(seed)
        sample = sample_of(frame, roles, rows_for(roles, MOST_CELLS), rng)
        truth = Truth.of(sample)
        missing = np.empty((len(truth.positions), len(frame)), dtype=bool)
        positions = list(sample.columns[truth.positions])
        for index, position in enumerate(progress.each(positions)):
            missing[index] = frame.iloc[:, position].isna()
        weights = cell_weights(truth, diagnose(sample).predictors.query("predicted")["predictor"])
        return cls(truth, Shapes.of(missing.T, rng), weights, np.zeros_like(truth.known.T), rng)

    @property
    def n_rows(self) -> int:
        return len(self.truth.frame)

    def heat(self, n_rows: int, wanted: NDArray[np.intp] | None = None) -> Heat:
        missing, gappy = np.ascontiguousarray(~self.truth.known.T[:n_rows]), self.shapes.gaps > 0
        if wanted is None:
            # One empty, unpredictable column must not decide the method for all the others.
            wanted = (gappy & self.shapes.rare) * -(-len(missing) // (6 * max(gappy.sum(), 1)))
        hidden, scored = hide_like(self.shapes, missing, self.tested, self.rng, wanted)
        if len(missing) == self.n_rows:
            self.tested[scored] = True
        rows, columns = np.nonzero(scored)
        return Heat(hidden, rows, columns, int(self.rng.integers(2**31)))

    def run(self, method: str, heat: Heat) -> Run:
        truth, n_rows = self.truth, len(heat.hidden)
        table = truth.frame.iloc[:n_rows]
        mask = np.zeros(table.shape, dtype=bool)
        mask[:, truth.positions] = heat.hidden
        imputer, gappy = make_imputer(method, random_state=heat.seed), table.mask(mask)
        # Hiding cells tips a close mode against them, which would make any guess look skilful.
        result = (
            imputer.fit(table).impute(gappy) if method == YARDSTICK else imputer.fit_impute(gappy)
        )
        numbers, codes = encode(truth.encoding, result.table)
        squares = (numbers - truth.numbers[:, :n_rows]) ** 2
        wrong = (codes != truth.codes[:, :n_rows]) / self.mode_errors[:, None]
        losses = np.vstack([squares, wrong])[heat.columns, heat.rows]
        if np.isnan(losses).any():
            raise ValueError("hidden cells were left unfilled")
        filled = max(int(result.filled.sum(axis=None)), 1)
        shares = {cause: cells / filled for cause, cells in result.fallbacks.items()}
        return Run(losses, numbers[np.isnan(truth.numbers[:, :n_rows])], shares)

    @property
    def mode_errors(self) -> Floats:
        counts = [np.bincount(codes[codes >= 0]) for codes in self.truth.codes]
        return np.maximum([1 - count.max() / count.sum() for count in counts], LEAST_MODE_ERROR)


def usable(roles: Collection[Role]) -> list[int]:
    return [position for position, role in enumerate(roles) if role.kind != "passed"]


def rows_for(roles: list[Role], cells: int) -> int:
    return int(np.clip(cells // max(len(usable(roles)), 1), FEWEST_ROWS, MOST_ROWS))


def sample_of(
    frame: pd.DataFrame, roles: list[Role], most: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Shuffled rows of the usable columns, named by position, in dtypes that fix their roles."""
    rows = frame.take(rng.permutation(len(frame))[:most])
    columns: dict[Hashable, object] = {}
    for position in usable(roles):
        column = rows.iloc[:, position]
        if roles[position].kind == "numerical":
            values = as_floats(column)
            columns[position] = np.where(np.isfinite(values), values, np.nan)
        else:
            columns[position] = pd.Categorical(column.array)
    return pd.DataFrame(columns, index=range(len(rows)))
