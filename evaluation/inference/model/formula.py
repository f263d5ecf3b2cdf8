"""A formula's text as data. It is parsed by the grammar below, and nothing in it is run.

formula := factor "~" sum
sum     := product ("+" product)*
product := joint ("*" joint)*                  a * b is a + b + a:b
joint   := unit (":" unit)*
unit    := "1" | "(" sum ")" | "I(" factor ("*" factor)* ")" | "C(" name ["," name] ")" | factor
factor  := (name | "log(" name ")") [("^" | "**") digit]
name    := letters, digits, "_" and "."; or any text in backticks or quotation marks
"""

import difflib
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

from imputers import InputError
from imputers.explaining.wording import quoted, shorten

MOST_TERMS, MOST_DEPTH, POWERS = 200, 10, ("2", "3", "4")

_BARE = r"[\w.]+"
_TOKEN = re.compile(rf"""`(?:[^`]|``)*`|"(?:[^"]|"")*"|'(?:[^']|'')*'|{_BARE}|\*\*|\S""")


def written(name: Hashable) -> str:
    """A column's name as a formula spells it.

    >>> written("Sepal.Length"), written("w [kg]"), written(1)
    ('Sepal.Length', '`w [kg]`', '`1`')
    """
    text = str(name)
    bare = re.fullmatch(_BARE, text) and text[0] not in "0123456789."
    return text if bare else "`" + text.replace("`", "``") + "`"


@dataclass(frozen=True)
class Factor:
    """One column inside a term."""

    column: Hashable
    power: int = 1
    log: bool = False
    read_as: Literal["number", "category"] | None = None  # whatever the schema says
    reference: str | None = None  # the category that the others are compared with

    @property
    def needs_numbers(self) -> bool:
        return self.log or self.power > 1 or self.read_as == "number"

    def __str__(self) -> str:
        name = written(self.column)
        if self.read_as == "category":
            return (
                f"C({name})" if self.reference is None else f"C({name}, {written(self.reference)})"
            )
        if self.log:
            name = f"log({name})"
        if self.power > 1:
            return f"I({name}^{self.power})"
        return f"I({name})" if self.read_as and not self.log else name


Term = tuple[Factor, ...]


@dataclass(frozen=True)
class ModelFormula:
    """An outcome and terms. There is always an intercept, which is not among the terms."""

    outcome: Factor
    terms: tuple[Term, ...]

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The outcome, then each other column once."""
        factors = (self.outcome, *(factor for term in self.terms for factor in term))
        return tuple(dict.fromkeys(factor.column for factor in factors))

    def __str__(self) -> str:
        terms = " + ".join(":".join(map(str, term)) for term in self.terms)
        return f"{self.outcome} ~ {terms or 1}"


def parse_formula(text: str, columns: Iterable[Hashable]) -> ModelFormula:
    """
    >>> print(parse_formula("y ~ a * 'b c' + a^2", ["y", "a", "b c"]))
    y ~ a + `b c` + a:`b c` + I(a^2)
    """
    if not isinstance(text, str):
        raise InputError(f'A formula is text, such as "y ~ x + z", not a {type(text).__name__}.')
    return _Parser(text, list(columns)).formula()


class _Parser:
    def __init__(self, text: str, columns: list[Hashable]) -> None:
        self.text, self.columns, self.place = text, columns, 0
        self.tokens: list[str] = _TOKEN.findall(text)

    def formula(self) -> ModelFormula:
        if "~" not in self.tokens[1:]:
            raise InputError("A formula has an outcome, a ~ and terms, as in: y ~ x + z.")
        outcomes = self.unit(0)
        self.expect("~")
        if len(outcomes) != 1 or len(outcomes[0]) != 1:
            raise InputError("The outcome, before the ~, must be one column.")
        (outcome,), terms = outcomes[0], self.sum(0)
        if self.peek():
            self.refuse("a +")
        if outcome.power > 1:
            raise InputError("The outcome can be a column or its logarithm, but not a power.")
        if any(factor.column == outcome.column for term in terms for factor in term):
            raise InputError(
                f"{quoted(outcome.column)} is the outcome, so it cannot be a term too."
            )
        return ModelFormula(outcome, tuple(terms))

    def sum(self, depth: int) -> list[Term]:
        terms = self.product(depth)
        while self.take("+"):
            terms = _distinct(terms + self.product(depth))
        return terms

    def product(self, depth: int) -> list[Term]:
        terms = self.joint(depth)
        while self.take("*"):
            others = self.joint(depth)
            terms = _distinct(terms + others + _crossed(terms, others))
        return terms

    def joint(self, depth: int) -> list[Term]:
        terms = self.unit(depth)
        while self.take(":"):
            terms = _distinct(_crossed(terms, self.unit(depth)))
        return terms

    def unit(self, depth: int) -> list[Term]:
        if self.take("1"):
            return []
        if self.take("("):
            if depth >= MOST_DEPTH:
                raise InputError(f"The formula's brackets are more than {MOST_DEPTH} deep.")
            terms = self.sum(depth + 1)
        elif self.take("I", "("):
            factors = [self.factor()]
            while self.take("*"):
                factors.append(self.factor())
            terms = [_multiplied(factors)]
        elif self.take("C", "("):
            column = self.column()
            reference = self.name() if self.take(",") else None
            terms = [(Factor(column, read_as="category", reference=reference),)]
        else:
            return [(self.factor(),)]
        self.expect(")")
        return terms

    def factor(self) -> Factor:
        log = self.take("log", "(")
        column = self.column()
        if log:
            self.expect(")")
        if not (self.take("^") or self.take("**")):
            return Factor(column, log=log)
        if (power := self.peek()) not in POWERS:
            self.refuse("a power of 2, 3 or 4")
        self.place += 1
        return Factor(column, int(power), log)

    def column(self) -> Hashable:
        if self.peek() == "0":
            self.refuse("a column")
        name = self.name()
        if self.peek() == "(" and name not in map(str, self.columns):
            raise InputError(f"A formula knows log(), I() and C(), but not {shorten(name, 40)}().")
        found = [column for column in self.columns if str(column) == name]
        if len(found) > 1:
            raise InputError(f"Several columns are called {quoted(name)}; rename all but one.")
        if not found:
            raise InputError(
                f"The table has no column {quoted(shorten(name, 60))}.{self.hint(name)}"
            )
        return found[0]

    def name(self) -> str:
        token = self.peek()
        mark = token[:1]
        in_marks = len(token) > 1 and mark in "`\"'"
        if not (in_marks or re.fullmatch(_BARE, token)):
            self.refuse("a column")
        self.place += 1
        return token[1:-1].replace(2 * mark, mark) if in_marks else token

    def hint(self, name: str) -> str:
        names = {str(column).lower(): column for column in self.columns}
        close = [low for low, c in names.items() if name in str(c) and str(c) in self.text]
        close += difflib.get_close_matches(name.lower()[:200], names, 1)
        return f" Did you mean {written(names[close[0]])}?" if close else ""

    def peek(self) -> str:
        return self.tokens[self.place] if self.place < len(self.tokens) else ""

    def take(self, *tokens: str) -> bool:
        found = tuple(self.tokens[self.place : self.place + len(tokens)]) == tokens
        self.place += found * len(tokens)
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            self.refuse(f"a {token}")

    def refuse(self, wanted: str) -> NoReturn:
        token = self.peek()
        if not token:
            raise InputError(f"The formula ends where it needs {wanted}.")
        if token in "`\"'":
            raise InputError(f"The formula opens a name with {token} and does not close it.")
        why = "Put a name with spaces or signs in backticks, as in `body mass`."
        if token in ("-", "0"):
            why = f"Terms cannot be taken away, and there is always an intercept. {why}"
        raise InputError(
            f"The formula has {quoted(shorten(token, 40))} where it needs {wanted}. {why}"
        )


def _crossed(terms: list[Term], others: list[Term]) -> list[Term]:
    return [tuple(dict.fromkeys(term + other)) for term in terms for other in others]


def _multiplied(factors: list[Factor]) -> Term:
    """Arithmetic, as inside I(): x * x is a square, where x:x is x."""
    powers: dict[Factor, int] = {}
    for factor in factors:
        base = replace(factor, power=1)
        powers[base] = powers.get(base, 0) + factor.power
    if max(powers.values()) > int(POWERS[-1]):
        raise InputError(f"A power can be at most {POWERS[-1]}.")
    return tuple(
        replace(base, power=power, read_as="number" if power == 1 and not base.log else None)
        for base, power in powers.items()
    )


def _distinct(terms: list[Term]) -> list[Term]:
    """Each term once, where it first stands; a:b is b:a."""
    first: dict[frozenset[Factor], Term] = {}
    for term in terms:
        first.setdefault(frozenset(term), term)
    if len(first) > MOST_TERMS:
        raise InputError(f"The formula has more than {MOST_TERMS} terms; take fewer.")
    return list(first.values())
