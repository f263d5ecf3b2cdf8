"""Write simple values as TOML. The standard library only reads it."""

import json
import re
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from imputers.errors import InputError


def dumps(document: Mapping[str, Any]) -> str:
    """Top-level values, then a section for each mapping. Entries that are None are left out.

    >>> print(dumps({"a": 1, "b": {"c d": [0.5, "é"], "e": None}}), end="")
    a = 1
    <BLANKLINE>
    [b]
    "c d" = [0.5, "é"]
    """
    sections = {name: part for name, part in document.items() if isinstance(part, Mapping)}
    lines = _entries({name: value for name, value in document.items() if name not in sections})
    for name, section in sections.items():
        lines += ["", f"[{_key(name)}]", *_entries(section)] if section else []
    return "\n".join(lines) + "\n"


def _entries(table: Mapping[str, Any]) -> list[str]:
    return [f"{_key(name)} = {_value(value)}" for name, value in table.items() if value is not None]


def _key(name: Any) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name := str(name)) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return repr(float(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(_entries(value)) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    raise InputError(
        f"An experiment file holds text, numbers and lists of them, not a {type(value).__name__}."
    )
