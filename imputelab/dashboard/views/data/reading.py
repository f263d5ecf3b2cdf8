"""What was guessed about a file's format, each guess open to change."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets.text import note, refusal
from imputelab.files import Guesses
from imputers import InputError

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "cp950": "Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
    "mac_roman": "Western (Mac)",
}
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"}
DECIMALS = {".": "Point (1.5)", ",": "Comma (1,5)"}
_REFUSAL = "format_refusal"


def reread(space: Workspace, **changes: Any) -> None:
    space.load(replace(space.source, settings=replace(space.source.settings, **changes)))


def _turn_to_sheet(space: Workspace, sheet: str | None) -> None:
    """Each sheet has its own settings and schema, and comes back with them."""
    table = space.table
    by_sheet = st.session_state.setdefault(f"sheet_settings_{table.file.digest}", {})
    leaving, settings = table.file.guesses.sheet, table.source.settings
    own_schema = replace(table.schema, marks=()) if table.is_overruled else None
    by_sheet[leaving] = replace(settings, sheet=leaving), own_schema
    settings, schema = by_sheet.get(sheet, (settings.for_sheet(sheet), None))
    space.load(replace(space.source, settings=settings, schema=schema))


def _set(space: Workspace, name: str, value: Any) -> None:
    try:
        if name == "sheet":
            _turn_to_sheet(space, value)
        else:
            reread(space, **{name: None if value == "" else value})
    except InputError as cause:
        st.session_state[_REFUSAL] = str(cause)


def edit_format(space: Workspace) -> None:
    """For the table in use or, after a refusal, for the file that was refused."""
    file, settings = space.table.file, space.source.settings
    same_file = space.source.upload is space.table.source.upload
    guesses = file.guesses if space.source is space.table.source else Guesses()

    if cause := st.session_state.pop(_REFUSAL, None):
        refusal(cause)

    def control(name: str, widget: Callable[..., Any], label: str, **looks: Any) -> None:
        given, key = getattr(settings, name), f"format_{name}"
        st.session_state[key] = getattr(guesses, name, None) if given is None else given
        guessed = " (guessed)" if given is None and st.session_state[key] is not None else ""
        widget(
            label + guessed,
            key=key,
            placeholder="Guess",
            on_change=lambda: _set(space, name, st.session_state[key]),
            **looks,
        )

    def choice(name: str, label: str, names: Mapping[str, str]) -> None:
        found = getattr(settings, name) or getattr(guesses, name)
        options = {**names} if found is None else {found: found, **names}
        control(name, st.selectbox, label, options=options, index=None, format_func=options.get)

    if same_file and file.guesses.header_row is None:
        note("The file states its own columns and numbers, so nothing was guessed.")
        if file.format != "parquet":
            with st.container(width=260):
                choice("encoding", "Encoding, if letters look wrong", ENCODINGS)
        return
    with st.container(horizontal=True):
        if same_file and file.sheets:
            choice("sheet", "Sheet", {sheet: sheet for sheet in file.sheets})
        else:
            choice("encoding", "Encoding", ENCODINGS)
            choice("separator", "Separator", SEPARATORS)
        choice("decimal", "Decimal mark", DECIMALS)
        about = "The line that names the columns; 0 if there is none."
        control("header_row", st.number_input, "Header row", min_value=0, value=None, help=about)
        about = "Such as 3- or 2-40,45-. These lines are then records, and no others."
        control("records", st.text_input, "Records' lines", value=None, help=about)
