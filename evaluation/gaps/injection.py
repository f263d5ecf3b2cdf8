"""Hide known cells, so that a fill can be held against the truth."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evaluation.gaps.patterns import (
    FEWEST_COLUMNS,
    PATTERNS,
    Hidden,
    Keys,
    RowQueue,
    hide_by_rows,
    hide_freely,
)
from evaluation.scoring.truth import Truth, as_frame
from imputers.errors import InputError
from imputers.table.inference import schema_for
from imputers.table.kinds import FEWEST_IDENTIFIERS, kind_by_dtype
from imputers.table.schema import Schema

MODELS = ("overall", "ud")
MECHANISMS = ("mcar", "mar", "mnar")
SLOPE = 2.0  # log odds of going missing, per standard deviation


@dataclass(frozen=True)
class Gaps:
    """A table in which cells were hidden.

    Parameters
    ----------
    table : DataFrame
        With its own gaps and the hidden cells.
    mask : DataFrame of bool
        True at the hidden cells only.
    ratio : float
        The hidden cells as a share of the cells in the columns that could lose any.
    schema : Schema, optional
        The schema to fill `table` by, so that every hidden cell is a gap.

    Examples
    --------
    >>> gaps = inject(pd.DataFrame({"a": range(10)}), ratio=0.2)
    >>> gaps.ratio, gaps.table.isna().equals(gaps.mask)
    (0.2, True)
    """

    table: pd.DataFrame
    mask: pd.DataFrame
    ratio: float
    schema: Schema | None = None


def inject(
    frame: pd.DataFrame,
    ratio: float = 0.05,
    pattern: str = "free",
    model: str = "overall",
    mechanism: str = "mcar",
    seed: int = 0,
    ignore: Collection[Hashable] | None = None,
    *,
    schema: Schema | None = None,
) -> Gaps:
    """Hide known cells in the columns that are filled.

    Parameters
    ----------
    frame : DataFrame or 2-D array
    ratio : float
        The share of those columns' cells to hide.
    pattern : str
        One of `PATTERNS`: which cells go together.
    model : {"overall", "ud"}
        Whether the columns are chosen at random, or lose equally many cells.
    mechanism : {"mcar", "mar", "mnar"}
        Whether a cell goes by chance, by other columns' values, or by its own.
    seed : int
    ignore : collection of column names, optional
        Columns in which nothing is hidden.
    schema : Schema, optional
        By default the plain one, which goes by the dtypes.

    Examples
    --------
    >>> frame = pd.DataFrame({"a": range(10), "b": [True, False] * 5})
    >>> inject(frame, ratio=0.2, pattern="simple", model="ud").mask.sum().tolist()
    [2, 2]
    """
    frame = as_frame(frame)
    truth = Truth.of(frame, schema_for(frame, schema, ignore=ignore))
    return hide(truth, ratio, pattern, model, mechanism, seed)


def hide(truth: Truth, ratio: float, pattern: str, model: str, mechanism: str, seed: int) -> Gaps:
    """`inject`, on a table that has been read once for many masks."""
    check_settings(ratio, pattern, model, mechanism)
    check_seed(seed)
    columns = np.flatnonzero(truth.hideable)
    known = truth.known[columns]
    _check_width(len(known), pattern)
    count = round(ratio * known.size)
    if not count:
        raise InputError(
            f"A ratio of {percent(ratio)} hides none of the {known.size:,} cells. "
            f"Raise it to {percent(1 / known.size)} or more."
        )
    rng = np.random.default_rng(seed)
    drivers = _drivers(truth, rng) if mechanism == "mar" else []
    targets = [i for i in columns.tolist() if i not in drivers and truth.known[i].sum() > 1]
    keys, row_keys = _inclinations(truth, targets, drivers, pattern, mechanism, rng)
    allowed, even = np.isfinite(keys), model == "ud"
    room = allowed.sum(axis=1)
    most = int(np.minimum(room, room.min() + 1).sum() if even and targets else room.sum())
    if pattern != "free":
        order = np.argsort(-row_keys, kind="stable")
        most = min(most, RowQueue.of(pattern, order, allowed.sum(axis=0), len(known)).high.sum())
    if count > most:
        raise InputError(
            f"A ratio of {percent(ratio)} is out of reach for the {pattern} pattern ({model}, "
            f"{mechanism.upper()}) on this table: the highest possible is "
            f"{percent(most * 10_000 // known.size / 10_000)}. "
            "Lower the ratio, or choose another pattern or model."
        )
    hidden: Hidden | None
    if pattern == "free":
        hidden = hide_freely(keys, count, even, rng)
    else:
        hidden = hide_by_rows(keys, order, pattern, len(known), count, even, rng)
    if hidden is None:
        raise InputError(
            f"The table's own gaps leave no way to spread {percent(ratio)} evenly over the "
            f"columns in the {pattern} pattern. Lower the ratio, or use the overall model."
        )
    mask = np.zeros(truth.frame.shape[::-1], dtype=bool)
    mask[[truth.positions[index] for index in targets]] = hidden
    cells = pd.DataFrame(mask.T, truth.frame.index, truth.frame.columns)
    achieved = float(hidden.sum() / known.size)
    return Gaps(blank(truth.frame, mask.T), cells, achieved, truth.schema_for_hiding)


def blank(frame: pd.DataFrame, mask: NDArray[np.bool_]) -> pd.DataFrame:
    """A copy with gaps at `mask`, in which integers stay integers and labels stay labels."""
    table = frame.copy(deep=False)
    for position in np.flatnonzero(mask.any(axis=0)):
        column = frame.iloc[:, position]
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub":
            column = pd.Series(pd.array(column.to_numpy()), index=column.index)
        gappy = column.mask(mask[:, position])
        # With fewer rows, text can pass for identifiers, dates or numbers.
        if column.dtype.kind in "OU" and kind_by_dtype(gappy).role != "categorical":
            is_label = kind_by_dtype(column).role == "categorical"
            gappy = gappy.astype("category") if is_label else gappy
        table.isetitem(position, gappy)
    return table


def check_settings(ratio: Any, pattern: Any, model: Any, mechanism: Any) -> None:
    if not (isinstance(ratio, Real) and 0 < float(ratio) < 1):
        raise InputError(f"The ratio must lie between 0 and 1 (0.05 is 5%), not {ratio!r}.")
    for name, value, choices in (
        ("pattern", pattern, PATTERNS),
        ("model", model, MODELS),
        ("mechanism", mechanism, MECHANISMS),
    ):
        if value not in choices:
            raise InputError(f"There is no {name} {value!r}. Choose from: {', '.join(choices)}.")


def check_seed(seed: Any) -> None:
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"The seed must be a whole number of at least 0, not {seed!r}.")


def percent(ratio: float) -> str:
    return f"{100 * ratio:.4g}%"


def _check_width(n_columns: int, pattern: str) -> None:
    if not n_columns:
        raise InputError("The table has no usable column. Mark one as numerical or categorical.")
    if n_columns < FEWEST_COLUMNS[pattern]:
        raise InputError(
            f"The {pattern} pattern needs {FEWEST_COLUMNS[pattern]} usable columns, and the table "
            f"has {n_columns}. Choose the simple or the free pattern."
        )


def _drivers(truth: Truth, rng: np.random.Generator) -> list[int]:
    """The fifth of the columns that stays observed under MAR: varying and nearly complete ones."""
    if len(truth.known) < 2:
        raise InputError("MAR needs a second column that stays observed. Choose MCAR or MNAR.")
    gappy = truth.known.mean(axis=1) < 0.9
    # A column that stays observed anyway comes first, so that the last one to hide in is spared.
    ranking = np.lexsort((rng.random(len(gappy)), truth.hideable, gappy, truth.constant))
    return list(ranking[: max(1, len(ranking) // 5)])


def _inclinations(
    truth: Truth,
    targets: list[int],
    drivers: list[int],
    pattern: str,
    mechanism: str,
    rng: np.random.Generator,
) -> tuple[Keys, Keys]:
    """Keys for cells and for rows. Cutting slope · z + logistic noise is a logistic model."""
    n_rows = len(truth.frame)
    pull = np.zeros(n_rows)
    if drivers:
        pull = _standardised(sum((_z_scores(truth, index, rng) for index in drivers), pull))
    keys = rng.random((len(targets), n_rows), dtype=np.float32)
    starts = rng.permutation(n_rows)
    for place, (column, index) in enumerate(zip(keys, targets, strict=True)):
        if mechanism == "mnar" or (drivers and pattern == "free"):
            z = pull if drivers else _z_scores(truth, index, rng)
            column[:] = SLOPE * z + np.log((column + 1e-9) / (1 - column))
        column[~truth.known[index]] = -np.inf
        column[_kept(truth, index, np.roll(starts, -place))] = -np.inf
    if mechanism == "mnar":
        return keys, keys.max(axis=0, initial=-np.inf)
    return keys, (SLOPE * pull + rng.logistic(size=n_rows)).astype(np.float32)


def _kept(truth: Truth, index: int, order: NDArray[np.int64]) -> NDArray[np.int64]:
    """Rows in which a column stays observed, so that it keeps its role."""
    level = index - len(truth.numbers)
    if level >= 0 and len(truth.labels[level]) >= FEWEST_IDENTIFIERS:
        # Labels that no longer repeat would be taken for identifiers.
        codes = truth.codes[level][order]
        repeated = (np.bincount(codes + 1)[codes + 1] > 1) & (codes >= 0)
        return order[codes == codes[repeated.argmax()]][:2]
    first = order[:1]
    return first if truth.known[index][first].all() else order[truth.known[index][order]][:1]


def _z_scores(truth: Truth, index: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """A column in standard deviations, 0 in its gaps. Categories are put in a random order."""
    level = index - len(truth.numbers)
    if level < 0:
        return np.nan_to_num(truth.numbers[index])
    places = np.append(rng.permutation(len(truth.labels[level])), np.nan)
    return _standardised(places[truth.codes[level]])


def _standardised(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1.0))
