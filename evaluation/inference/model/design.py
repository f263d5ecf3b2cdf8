"""From a formula's terms to the columns of a regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, Literal, Self

import numpy as np

from evaluation.inference.model.formula import Factor, ModelFormula, Term
from evaluation.inference.model.variables import Variable
from imputers import InputError
from imputers.explaining.wording import count, listed, number, quoted
from imputers.table.codecs import Floats

Family = Literal["linear", "logistic"]
INTERCEPT, MOST_COEFFICIENTS = "Intercept", 200


@dataclass(frozen=True)
class Part:
    """A number made from one variable: its value, logarithm or power, or 1 at one category."""

    variable: int
    label: str
    level: float | None = None
    log: bool = False
    power: int = 1

    def of(self, values: Floats) -> Floats:
        if self.level is not None:
            return (values == self.level).astype(np.float64)
        values = np.log(values) if self.log else values
        return values if self.power == 1 else values**self.power


@dataclass(frozen=True)
class ModelDesign:
    """A regression on variables, counted as in `ModelFormula.columns`: the outcome is 0."""

    family: Family
    outcome: Part
    products: tuple[tuple[Part, ...], ...]  # one for each coefficient; the intercept's is empty
    n_variables: int
    references: tuple[str, ...] = ()  # as in `sex[female]`: what the categories are compared with

    @classmethod
    def of(cls, formula: ModelFormula, variables: Sequence[Variable], family: str | None) -> Self:
        if family not in (None, "linear", "logistic"):
            raise InputError(f"The family is linear or logistic, not {family!r}.")
        places = {name: place for place, name in enumerate(formula.columns)}
        present = {frozenset(f.column for f in term) for term in ((), *formula.terms)}
        products: list[tuple[Part, ...]] = [()]
        references: dict[str, None] = {}

        def parts(factor: Factor, term: Term) -> list[Part]:
            found = _parts(factor, places[factor.column], variables[places[factor.column]])
            # As in R, `x:group` without `x` has a slope for every group.
            if (
                found[0].level is None
                or frozenset(f.column for f in term if f != factor) not in present
            ):
                return found
            references[found[0].label] = None
            return found[1:]

        for term in formula.terms:
            choices = [parts(factor, term) for factor in term]
            if len(products) + prod(map(len, choices)) > MOST_COEFFICIENTS:
                raise InputError(
                    f"With {quoted(':'.join(map(str, term)))} the model has more than "
                    f"{MOST_COEFFICIENTS} coefficients. Take fewer terms or categories."
                )
            products += product(*choices)
        if family is None and not formula.terms:
            family = "linear"  # a share, and not its log odds
        outcome, chosen = _outcome(formula.outcome, variables[0], family)
        return cls(chosen, outcome, tuple(products), len(places), tuple(references))

    @property
    def labels(self) -> list[str]:
        return [":".join(part.label for part in parts) or INTERCEPT for parts in self.products]

    @property
    def categories(self) -> list[int]:
        """The variables that terms take as categories."""
        return sorted(
            {part.variable for parts in self.products for part in parts if part.level is not None}
        )

    def variables_of(self, coefficient: int) -> frozenset[int]:
        return frozenset(part.variable for part in self.products[coefficient])

    def is_curved(self, coefficient: int) -> bool:
        """Whether it belongs to an interaction or a power."""
        return sum(part.power for part in self.products[coefficient]) > 1

    def column(self, coefficient: int, values: Any) -> Floats:
        """`values` has an array for each variable, by its place; they must broadcast."""
        first, *others = (part.of(values[part.variable]) for part in self.products[coefficient])
        return prod(others, start=first)

    def matrix(self, values: Sequence[Floats]) -> Floats:
        """Rows × coefficients."""
        columns = [self.column(k, values) for k in range(1, len(self.products))]
        return np.array([np.ones(len(values[0])), *columns]).T


def _parts(factor: Factor, place: int, variable: Variable) -> list[Part]:
    """A number's one part, or a part for each category with the reference first."""
    name = quoted(variable.name)
    if factor.needs_numbers and not variable.holds_numbers:
        raise InputError(f"{name} holds categories, so {factor} has no meaning.")
    if factor.log and (low := int(np.sum(variable.values <= 0))):
        raise InputError(f"{name} is 0 or less in {count(low, 'row')}, so it has no logarithm.")
    if factor.needs_numbers or not variable.labels:
        plain = not (factor.log or factor.power > 1)
        label = str(variable.name if plain else factor)
        return [Part(place, label, log=factor.log, power=factor.power)]
    texts = variable.texts
    first = texts[0] if factor.reference is None else factor.reference
    if first not in texts:
        others = listed([quoted(text) for text in texts], 8)
        raise InputError(f"{name} has no category {quoted(first)}; it has {others}.")
    pairs = sorted(zip(texts, variable.levels.tolist(), strict=True), key=lambda p: p[0] != first)
    return [Part(place, f"{variable.name}[{text}]", level) for text, level in pairs]


def _outcome(factor: Factor, variable: Variable, family: str | None) -> tuple[Part, Family]:
    parts, name = _parts(factor, 0, variable), quoted(variable.name)
    if parts[0].level is None:
        if factor.log or len(variable.distinct) != 2:
            if family == "logistic":
                raise InputError(
                    f"A logistic regression needs an outcome with two values: {name} has more."
                )
            return parts[0], "linear"
        if family == "linear" or (family is None and variable.distinct.tolist() != [0, 1]):
            return parts[0], "linear"
        event = float(variable.distinct[1])
        return Part(0, f"{variable.name}[{number(event, 10)}]", event), "logistic"
    if len(parts) > 2:
        hint = f" To take them as numbers, write {Factor(variable.name, read_as='number')}."
        raise InputError(
            f"The outcome {name} has {len(parts)} categories; it must be a number, or have two."
            + hint * variable.holds_numbers
        )
    return parts[1], "linear" if family == "linear" else "logistic"
