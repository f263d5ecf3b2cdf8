"""The kinds of gaps that a comparison runs through, and both papers' own."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from evaluation.comparison.candidates import variants
from evaluation.gaps.injection import MECHANISMS, MODELS, check_settings, percent
from evaluation.gaps.patterns import PATTERNS
from imputers.errors import InputError

AXES = ("ratio", "model", "pattern", "mechanism")
MOST_COMBINATIONS = 3_000


@dataclass(frozen=True)
class Combination:
    """One kind of gaps in a grid.

    Parameters
    ----------
    ratio, model, pattern, mechanism
        As for `inject`.

    Examples
    --------
    >>> Combination(0.05, "ud", "simple", "mcar").label
    '5% · UD · simple · MCAR'
    """

    ratio: float
    model: str
    pattern: str
    mechanism: str

    @property
    def label(self) -> str:
        model = "UD" if self.model == "ud" else self.model
        return f"{percent(self.ratio)} · {model} · {self.pattern} · {self.mechanism.upper()}"

    def seed(self, seed: int, repeat: int) -> int:
        """What `inject` and the methods are seeded with. No other part of the grid affects it."""
        kinds = (
            MODELS.index(self.model),
            PATTERNS.index(self.pattern),
            MECHANISMS.index(self.mechanism),
        )
        key = (round(self.ratio * 1e9), *kinds, repeat)
        return int(np.random.SeedSequence(seed, spawn_key=key).generate_state(1)[0] >> 1)


@dataclass(frozen=True)
class Grid:
    """Every ratio with every model, pattern and mechanism.

    Parameters
    ----------
    ratios, patterns, models, mechanisms : list
        The settings of `inject`.
    simple_limit : float, optional
        The most that the simple pattern hides. Its scores keep the ratio that was asked for.

    Examples
    --------
    >>> len(Grid(ratios=[0.01, 0.05], patterns=["simple", "medium"]).combinations)
    4
    """

    ratios: Iterable[float] = (0.05,)
    patterns: Iterable[str] = ("free",)
    models: Iterable[str] = ("overall",)
    mechanisms: Iterable[str] = ("mcar",)
    simple_limit: float | None = None

    def __post_init__(self) -> None:
        size = 1
        for name in ("ratios", "patterns", "models", "mechanisms"):
            values = _distinct(name, getattr(self, name))
            object.__setattr__(self, name, values)
            size *= len(values)
        if size > MOST_COMBINATIONS:
            raise InputError(
                f"The grid has {size:,} combinations; the limit is {MOST_COMBINATIONS:,}. "
                "Use fewer ratios."
            )
        for settings in product(self.ratios, self.patterns, self.models, self.mechanisms):
            check_settings(*settings)
        if self.simple_limit is not None:
            check_settings(self.simple_limit, "simple", "overall", "mcar")
        object.__setattr__(self, "ratios", tuple(map(float, self.ratios)))

    @property
    def combinations(self) -> list[Combination]:
        """In the order of the first paper's tables."""
        axes = product(self.ratios, self.models, self.patterns, self.mechanisms)
        return [Combination(*values) for values in axes]

    def ratio_to_hide(self, combination: Combination) -> float:
        if combination.pattern == "simple" and self.simple_limit is not None:
            return min(combination.ratio, self.simple_limit)
        return combination.ratio


@dataclass(frozen=True)
class Preset:
    """A paper's experiment, as `PRESETS` holds them.

    Parameters
    ----------
    title : str
    methods : tuple of str
    grid : Grid
    repeats : int

    Examples
    --------
    >>> len(PRESETS["two-layer"].grid.combinations)
    32
    """

    title: str
    methods: tuple[str, ...]
    grid: Grid
    repeats: int = 10


def _distinct(name: str, given: Any) -> tuple[Any, ...]:
    values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not values or not all(np.isscalar(value) for value in values):
        raise InputError(f"A grid's {name} must be a list of one or more, not {given!r}.")
    return tuple(dict.fromkeys(v.lower() if isinstance(v, str) else v for v in values))


PRESETS = {
    "two-layer": Preset(
        title="The two-layer paper: 7 methods, 32 combinations",
        methods=("edi", "esi", "ldi", "lsi", "dmi", "emi", "iblls"),
        grid=Grid(
            ratios=(0.01, 0.03, 0.05, 0.10),
            patterns=("simple", "medium", "complex", "blended"),
            models=("overall", "ud"),
            simple_limit=0.06,
        ),
    ),
    "k-means": Preset(
        title="The k-means paper: 3 methods, k from 3 to 8, 6 ratios",
        methods=tuple(
            label for name in ("ci", "mci", "emci") for label in variants(name, k=range(3, 9))
        ),
        grid=Grid(ratios=(0.02, 0.04, 0.06, 0.10, 0.20, 0.40)),
    ),
}
