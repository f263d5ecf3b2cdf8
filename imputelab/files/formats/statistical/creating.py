"""Any table as a new file of SPSS or Stata: legal names, and categories as labelled codes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from imputelab.files.formats.export import Export
from imputers.errors import InputError

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


@dataclass(frozen=True)
class ProgramLimits:
    """What a program allows. Lengths are in bytes."""

    program: str
    name_length: int
    label_length: int
    reserved: str

    def names(self, wanted: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
        """
        >>> allowed = ProgramLimits("Stata", 8, 80, "if|in")
        >>> allowed.names(["2nd try", "in", "weight_kg", "weight_kgs"])
        ['v2nd_try', 'vin', 'weight_k', 'weight_2']
        """
        used, names = {name.casefold() for name in taken}, []
        for text in wanted:
            base = re.sub(r"[^\w]+|[²³¹¼½¾]", "_", text).strip("_")
            if not base[:1].isalpha() or re.fullmatch(self.reserved, base):
                base = f"v{base}"
            name, number = cut(base, self.name_length), 1
            while name.casefold() in used:
                ending = f"_{(number := number + 1)}"
                name = cut(base, self.name_length - len(ending)).rstrip("_") + ending
            used.add(name.casefold())
            names.append(name)
        return names


@dataclass
class LabelledTable:
    frame: pd.DataFrame
    column_labels: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[int, str]] = field(default_factory=dict)
    measures: dict[str, str] = field(default_factory=dict)


def labelled(export: Export, limits: ProgramLimits, taken: Iterable[str] = ()) -> LabelledTable:
    """A name that had to change is kept as the variable's label, unless it has another."""
    headings = list(export.frame.columns)
    result, columns = LabelledTable(pd.DataFrame()), {}
    for place, name in enumerate(limits.names(headings, taken)):
        column, labels = export.frame.iloc[:, place], export.labels(place)
        description = export.about[place].description if place in export.about else ""
        if description := description or (headings[place] if name != headings[place] else ""):
            result.column_labels[name] = description
        if labels is not None:
            result.measures[name] = "ordinal" if export.is_ordered(place) else "nominal"
        source = export.codes.get(place, {})
        is_text = source or any(isinstance(label, str) for label in labels or ())
        if labels and is_text and all(len(str(x).encode()) <= limits.label_length for x in labels):
            codes = _codes(list(map(str, labels)), source)
            result.value_labels[name] = {code: label for label, code in codes.items()}
            columns[name] = column.astype("str").map(codes).astype("Int32")
        else:
            columns[name] = _storable(column)
    result.frame = pd.DataFrame(columns, export.frame.index)
    return result


def written(function: str, limits: ProgramLimits, frame: pd.DataFrame, **options: Any) -> bytes:
    import pyreadstat

    with TemporaryDirectory() as folder:  # it writes only to a path
        path = Path(folder, "table")
        try:
            getattr(pyreadstat, function)(frame, path, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            if re.search("Unable to write|Could not open", str(error)):
                raise OSError("there is no room in the folder for temporary files") from None
            raise InputError(
                f"{limits.program} cannot hold this table ({error}); write .csv or .parquet."
            ) from None
        return path.read_bytes()


def cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _codes(labels: list[str], source: Mapping[str, Any]) -> dict[str, int]:
    """The source's own codes where they are whole numbers; else 1, 2, 3 in the labels' order."""
    whole = {
        label: int(code)
        for label, code in source.items()
        if not isinstance(code, str) and code % 1 == 0 and abs(code) < 2e9
    }
    return whole if whole.keys() >= set(labels) else {x: n for n, x in enumerate(labels, start=1)}


def _storable(column: pd.Series) -> pd.Series:
    column = column.astype(object) if isinstance(column.dtype, pd.CategoricalDtype) else column
    content = types.infer_dtype(column)
    if content in _NUMBERS:
        numbers = column.astype("Float64").astype(np.float64)
        # Neither program has infinity, or integers longer than a float's.
        if not (numbers.abs() >= (2**53 if content == "integer" else 8e307)).any():
            return numbers
    elif content in ("date", "time", "datetime", "datetime64") and column.map(type).nunique() <= 2:
        kinds = set(column.dropna().map(type))
        if len(kinds) == 1 and not getattr(column.dropna().iloc[0], "tzinfo", None):
            return column
    return column.astype("str").fillna("")
