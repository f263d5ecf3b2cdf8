"""Tables of five shapes with equally many cells, so that their times can be set side by side."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.synthetic import synthetic
from evaluation import inject

FORMULA = "x1 ~ x2 + x3"  # every shape has these columns
LABELS, SITES = 300, 20


def _scattered(frame: pd.DataFrame, share: float = 0.1) -> pd.DataFrame:
    return frame.mask(np.random.default_rng(1).random(frame.shape) < share)


def _many_labelled(cells: int) -> pd.DataFrame:
    """Half of the columns are cut into labels, in no telling order."""
    frame, rng = synthetic(cells // 20, 20), np.random.default_rng(2)
    for name in frame.columns[10:]:
        labels = np.char.add("kind ", rng.permutation(LABELS).astype(str))
        frame[name] = labels[(frame[name].rank(pct=True) * (LABELS - 1)).astype(int)]
    return _scattered(frame)


def _ordered(cells: int) -> pd.DataFrame:
    """Hourly series at several sites, with gaps in runs."""
    hours = cells // 10 // SITES
    frame = synthetic(hours * SITES, 8).ewm(alpha=0.1).mean().round(4)
    frame["site"] = np.repeat([f"site {n}" for n in range(SITES)], hours)
    frame["time"] = np.tile(pd.date_range("2024", periods=hours, freq="h"), SITES)
    return inject(frame, 0.1, "runs", time="time", group="site").table


SHAPES: dict[str, Callable[[int], pd.DataFrame]] = {
    "long": lambda cells: _scattered(synthetic(cells // 10, 10)),
    "wide": lambda cells: _scattered(synthetic(cells // 200, 200)),
    "labelled": _many_labelled,
    "half-empty": lambda cells: _scattered(synthetic(cells // 10, 10), 0.5),
    "ordered": _ordered,
}
