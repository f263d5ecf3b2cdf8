"""Arithmetic on columns, read from a user's text. The text is parsed, and never run."""

import ast
import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from imputers.errors import InputError
from imputers.table.codecs import Floats

LONGEST, DEEPEST = 20_000, 250
_SIGNS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "≤": "<=", "≥": ">="})
_POWERS = {"^": "**", "²": "** 2.0", "³": "** 3.0"}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_RELATIONS = {ast.Eq: "=", ast.LtE: "<=", ast.GtE: ">="}
_APPLY = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_SLOPES: dict[str, Callable[[Floats, Floats], tuple[Floats | float, Floats | float]]] = {
    "+": lambda a, b: (1.0, 1.0),
    "-": lambda a, b: (1.0, -1.0),
    "*": lambda a, b: (b, a),
    "/": lambda a, b: (1 / b, -a / b**2),
    "^": lambda a, b: (b * a ** (b - 1), a**b * np.log(a)),
}
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_HOW = "Write it with numbers, columns, + - * / ^, brackets and one of =, <= and >="


@dataclass(frozen=True)
class Node:
    """A `number`, the column at a `place`, or an `operator` between two nodes."""

    operator: str = ""
    operands: tuple["Node", ...] = ()
    number: float = 0.0
    place: int | None = None
    places: tuple[int, ...] = ()  # of the columns below, once for each mention

    def value(self, columns: Floats) -> Floats:
        """For each row of `columns`, which is rows × places."""
        if self.operands:
            return _APPLY[self.operator](*(node.value(columns) for node in self.operands))
        return np.full(len(columns), self.number) if self.place is None else columns[:, self.place]

    def slopes(self, columns: Floats) -> Floats:
        """The derivative by each column, as rows × places."""
        values: dict[int, Floats] = {}
        slopes, pending = np.zeros(columns.shape), [(self, np.ones(len(columns)))]
        self._record(columns, values)
        while pending:
            node, outer = pending.pop()
            if node.place is not None:
                slopes[:, node.place] += outer
            elif node.places:
                inner = _SLOPES[node.operator](*(values[id(each)] for each in node.operands))
                pending += [(n, outer * s) for n, s in zip(node.operands, inner, strict=True)]
        return slopes

    @property
    def linear(self) -> bool:
        """Whether it is a weighted sum of columns."""
        if not (self.operands and self.places):
            return True
        left, right = self.operands
        weighted = {"*": not (left.places and right.places), "/": not right.places, "^": False}
        return weighted.get(self.operator, True) and left.linear and right.linear

    def raises(self, place: int) -> bool:
        """Whether the column stands in a power, which may hide its sign."""
        return place in self.places and (
            self.operator == "^" or any(node.raises(place) for node in self.operands)
        )

    def _record(self, columns: Floats, values: dict[int, Floats]) -> Floats:
        below = [node._record(columns, values) for node in self.operands]
        values[id(self)] = _APPLY[self.operator](*below) if below else self.value(columns)
        return values[id(self)]

    def solved(self, place: int, columns: Floats) -> Floats:
        """The value that a column, mentioned once, needs for the expression to be 0."""
        node, wanted = self, np.zeros(len(columns))
        while node.operands:
            left, right = node.operands
            first = place in left.places
            other = (right if first else left).value(columns)
            match node.operator:
                case "+":
                    wanted = wanted - other
                case "-":
                    wanted = wanted + other if first else other - wanted
                case "*":
                    wanted = wanted / other
                case "/":
                    wanted = wanted * other if first else other / wanted
                case _:
                    wanted = wanted ** (1 / other) if first else np.log(wanted) / np.log(other)
            node = left if first else right
        return wanted


@dataclass(frozen=True)
class ParsedFormula:
    """A formula as `excess` = 0 or `excess` <= 0."""

    relation: str
    excess: Node
    names: tuple[Hashable, ...]  # the columns, by place
    subject: int | None  # the column that stands alone on one side


def quoted(name: Hashable) -> str:
    """A column's name as a formula spells it.

    >>> quoted("rent"), quoted("net pay"), quoted(2024)
    ('rent', '`net pay`', '`2024`')
    """
    text = str(name)
    return text if text.isidentifier() else f"`{text.replace('`', '``')}`"


@lru_cache(maxsize=256)
def parse(text: str, columns: tuple[Hashable, ...]) -> ParsedFormula:
    """Read a formula about `columns`.

    >>> formula = parse("area = side^2", ("side", "colour", "area"))
    >>> formula.names, formula.excess.solved(1, np.array([[9.0, np.nan]])).tolist()
    (('area', 'side'), [3.0])
    """
    if len(text) > LONGEST:
        raise InputError(f"A rule can have at most {LONGEST:,} characters.")
    source, names = _with_placeholders(text, columns)
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        tree = None
    if (
        not isinstance(tree, ast.Compare)
        or len(tree.ops) > 1
        or type(tree.ops[0]) not in _RELATIONS
    ):
        raise InputError(f"Cannot read the rule {text!r}. {_HOW}.")
    if not names:
        raise InputError(f"The rule {text!r} names no column.")
    relation = _RELATIONS[type(tree.ops[0])]
    sides = [_node(side, text, 0) for side in (tree.left, *tree.comparators)]
    subject = next((side.place for side in sides if side.place is not None), None)
    excess = _joined("-", *(reversed(sides) if relation == ">=" else sides))
    return ParsedFormula(relation, excess, names, subject)


def _with_placeholders(text: str, columns: Iterable[Hashable]) -> tuple[str, tuple[Hashable, ...]]:
    """The text in Python's spelling with `c0`, `c1`, … for its columns, and those columns."""
    by_text = {str(name): name for name in columns}
    bare = [name for name in by_text if re.search(r"[^\W\d]", name)]
    spellings = "|".join(map(re.escape, sorted(bare, key=len, reverse=True))) or "(?!)"
    token = re.compile(
        rf"`(?P<quoted>(?:[^`]|``)*)`|(?P<bare>{spellings})(?![^\W²³])|(?P<number>{_NUMBER})(?![^\W²³])"
        r"|(?P<sign>[<>=]=|\*\*|[-+*/^()=<>×·÷−≤≥²³])|(?P<other>\w+|\S)"
    )
    names: list[Hashable] = []
    parts = []
    for found in token.finditer(text):
        word = found[found.lastgroup or 0]
        if found.lastgroup == "number":
            parts.append(repr(float(word)))
        elif found.lastgroup == "sign":
            parts.append("==" if word == "=" else _POWERS.get(word, word.translate(_SIGNS)))
        elif (word := word.replace("``", "`") if found["quoted"] else word) in by_text:
            names += [] if by_text[word] in names else [by_text[word]]
            parts.append(f"c{names.index(by_text[word])}")
        else:
            raise InputError(f"The table has no column {word!r}, which the rule {text!r} names.")
    return " ".join(parts), tuple(names)


def _node(tree: ast.expr, text: str, depth: int) -> Node:
    if depth > DEEPEST:
        raise InputError(f"A rule can have at most {DEEPEST} terms.")
    match tree:
        case ast.Name(id=name) if name != "inf":
            return Node(place=int(name[1:]), places=(int(name[1:]),))
        case ast.Constant(value=float() as number):
            return Node(number=number)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            operator = "-" if isinstance(sign, ast.USub) else "+"
            return _joined(operator, Node(), _node(operand, text, depth + 1))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            operands = (_node(side, text, depth + 1) for side in (left, right))
            return _joined(_OPERATORS[type(op)], *operands)
    raise InputError(f"Cannot read the rule {text!r}. {_HOW}.")


def _joined(operator: str, *operands: Node) -> Node:
    return Node(operator, operands, places=sum((node.places for node in operands), ()))
