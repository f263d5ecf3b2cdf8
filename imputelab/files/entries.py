"""How a file was read, as plain values for an experiment file or a link."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

from imputelab.files import ReadSettings
from imputers import InputError

_PAIRS = ("column_missing", "keep")


def entries_of(settings: ReadSettings) -> dict[str, Any]:
    """Only what the user has set.

    >>> entries_of(ReadSettings(decimal=",", header_row=0))
    {'decimal': ',', 'header_row': 0}
    """
    return {name: value for name, value in asdict(settings).items() if value not in (None, ())}


def settings_from(entries: Mapping[str, Any]) -> ReadSettings:
    """
    >>> settings_from({"keep": [["age", "-999"]]}).keep
    (('age', '-999'),)
    """
    defaults = {field.name: field.default for field in fields(ReadSettings)}
    settings = {name: _as_tuples(value) for name, value in entries.items()}
    for name, value in settings.items():
        if name not in defaults or not _fits(name, value, listed=defaults[name] == ()):
            raise InputError(f"The reading setting {name!r} is unknown or malformed; remove it.")
    return ReadSettings(**settings)


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value


def _texts(value: Any) -> bool:
    return isinstance(value, tuple) and all(isinstance(item, str) for item in value)


def _fits(name: str, value: Any, listed: bool) -> bool:
    if name in _PAIRS:
        return isinstance(value, tuple) and all(_texts(pair) and len(pair) == 2 for pair in value)
    return _texts(value) if listed else isinstance(value, int if name == "header_row" else str)
