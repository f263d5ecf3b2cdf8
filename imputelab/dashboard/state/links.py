"""A link that opens a sample table with the same settings, in a workspace of the opener's own."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from imputelab.dashboard.state.loaded import Source
from imputelab.dashboard.state.workspace import Workspace
from imputelab.files.entries import entries_of, settings_from
from imputelab.samples import SAMPLES
from imputers import InputError
from imputers.table.schema_file import schema_from_dict, schema_to_dict

MOST_CHARACTERS = 16_000


def query_for(space: Workspace) -> str | None:
    """None for an uploaded file, which never leaves its workspace."""
    sample = space.table.sample
    if sample is None:
        return None
    entries = {"sample": sample.name, **space.choices, **vars(space.gap_settings)}
    if space.table.file.settings != sample.settings:
        entries["reading"] = entries_of(space.table.file.settings)
    if space.table.is_overruled:
        entries["schema"] = schema_to_dict(space.table.schema)
    plain = {k: v for k, v in entries.items() if isinstance(v, str | int | float | list | dict)}
    return urlencode({key: _spelled(value) for key, value in plain.items()})


def follow(space: Workspace, query: Mapping[str, str]) -> None:
    if len(urlencode(query)) > MOST_CHARACTERS:
        raise InputError("This link is too long to be one of ImputeLab's. Ask for it again.")
    entries = {key: _value(text) for key, text in query.items()}
    name, reading = str(entries.pop("sample")), entries.pop("reading", None)
    if name not in SAMPLES:
        raise InputError(f"This link names no sample table. There are: {', '.join(SAMPLES)}.")
    source = Source.of_sample(name)
    if isinstance(reading, dict):
        source = replace(source, settings=settings_from(reading))
    space.use(source.read())
    if isinstance(schema := entries.pop("schema", None), dict):
        space.use_schema(schema_from_dict(schema))
    if (target := entries.pop("target", None)) in space.table.usable:  # as version 0.1 put it
        space.use_schema(space.table.schema.overruled(target=target))
    space.choices.update(entries)


def _spelled(value: Any) -> str:
    """Text goes bare, unless it would then be read as something else.

    >>> _spelled("edi"), _spelled("2019"), _spelled(True)
    ('edi', '"2019"', 'true')
    """
    return value if isinstance(value, str) and _value(value) == value else json.dumps(value)


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
