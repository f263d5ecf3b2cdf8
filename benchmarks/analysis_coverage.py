"""Bias and coverage of `analyse` in simulated tables that break its models' assumptions.

python -m benchmarks.analysis_coverage [REPEATS] [DESIGN ...]

Each table has 300 rows. About a third of x is missing, more often at a high y, unless the design
says otherwise. The figures are for the last coefficient, with 5 draws.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from evaluation import analyse
from evaluation.inference.compatible.run import COMPLETE, POOLED
from imputers.table.codecs import Floats
from imputers.table.inference import plain_schema

ROWS, DRAWS, TRUTH = 300, 5, 0.5
LINE, CURVE = "y ~ z + x", "y ~ z + x + I(x^2)"
FORMULAS = {
    "skewed x": LINE,
    "skewed x, square": CURVE,
    "bounded x, square": CURVE,
    "x piled at 0": LINE,
    "skewed errors": LINE,
    "helper that follows y, square": CURVE,
    "y missing by a helper": LINE,
    "both factors missing": "y ~ z * x",
    "groups of 10": LINE,
    "x missing for whole groups": LINE,
}
SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "skewed x": lambda x: np.exp(0.7 * x),
    "skewed x, square": lambda x: np.exp(0.5 * x),
    "bounded x, square": lambda x: 4 * special.ndtr(x) - 2,
    "x piled at 0": lambda x: x.clip(0),
}


def table(design: str, rng: np.random.Generator) -> pd.DataFrame:
    z, own, noise, blur = rng.normal(size=(4, ROWS))
    x, further = SHAPES.get(design, np.positive)(0.4 * z + 0.92 * own), {}
    if "groups" in design:
        further["group"] = groups = np.arange(ROWS) % 30
        levels, effects = rng.normal(size=(2, 30))[:, groups]
        x, noise = levels + own * ("whole" not in design), noise + effects
    if design == "skewed errors":
        noise = rng.exponential(size=ROWS)
    last = {LINE: x, CURVE: x**2}.get(FORMULAS[design], x * z)
    y = 0.5 * z + TRUTH * last + noise
    if "helper" in design:
        further["helper"] = y + 0.5 * blur
    frame = pd.DataFrame({"y": y, "z": z, "x": x, **further})

    def hidden(cause: np.ndarray) -> np.ndarray:
        return rng.random(len(cause)) < special.expit((cause - cause.mean()) / cause.std() - 0.75)

    if design == "y missing by a helper":
        return frame.assign(y=frame["y"].mask(hidden(further["helper"])))
    if design == "both factors missing":
        frame["z"] = frame["z"].mask(hidden(y))
    gaps = hidden(np.bincount(groups, y))[groups] if "whole" in design else hidden(y)
    return frame.assign(x=frame["x"].mask(gaps))


def figures(design: str, repeats: int) -> pd.Series:
    lines = []
    for repeat in range(repeats):
        frame = table(design, np.random.default_rng([repeat, list(FORMULAS).index(design)]))
        schema = plain_schema(frame).overruled(group="group" if "group" in frame else None)
        result = analyse(frame, FORMULAS[design], DRAWS, repeat, schema=schema)
        lines.append(result.comparison.tail(3))
    found = pd.concat(lines).query(
        "approach in @approaches", local_dict={"approaches": [POOLED, COMPLETE]}
    )
    held = (found["lower"] <= TRUTH) & (found["upper"] >= TRUTH)
    both = pd.DataFrame({"bias": found["estimate"] / TRUTH - 1, "coverage": held})
    return both.groupby(found["approach"], sort=False).mean().stack()


if __name__ == "__main__":
    repeats, designs = int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or list(FORMULAS)
    print(pd.DataFrame({name: figures(name, repeats) for name in designs}).T.round(3).to_string())
