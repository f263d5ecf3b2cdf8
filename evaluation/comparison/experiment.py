"""A comparison written down, so that anyone with the same table gets the same scores."""

import hashlib
import re
import tomllib
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from evaluation.comparison import toml_text
from evaluation.comparison.candidates import candidates_of
from evaluation.comparison.comparing import check_size, complete, plan, schema_with
from evaluation.comparison.digest import table_digest
from evaluation.comparison.grids import Grid
from evaluation.comparison.journal import journalled
from evaluation.comparison.runs import names_of
from evaluation.gaps.injection import check_seed
from imputers.errors import InputError
from imputers.table.roles import role_of

VERSION = 1
MOST_CHARACTERS = 200_000
MOST_METHODS = 500

# Each section's entries and their types; those in REQUIRED have no default.
FORMAT: dict[str, dict[str, Any]] = {
    "": {
        **dict.fromkeys(("version", "repeats", "seed"), int),
        **dict.fromkeys(("table", "roles", "grid", "reading"), dict),
        "methods": list,
    },
    "table": {"name": str, "digest": str},
    "roles": {"categorical": list, "ignore": list, "target": str | int},
    "grid": {
        **dict.fromkeys(("ratios", "patterns", "models", "mechanisms"), list),
        "simple_limit": float,
    },
}
REQUIRED = {"": ("version", "methods", "table"), "table": ("name", "digest")}


@dataclass(frozen=True, kw_only=True)
class Experiment:
    table: str  # a name for people; the digest is what identifies it
    digest: str
    methods: tuple[str, ...]
    grid: Grid = field(default_factory=Grid)
    repeats: int = 10
    seed: int = 0
    categorical: tuple[Hashable, ...] = ()
    ignore: tuple[Hashable, ...] = ()
    target: Hashable | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)  # the caller's; never looked into

    def __post_init__(self) -> None:
        for name in ("methods", "categorical", "ignore"):
            object.__setattr__(self, name, names_of(getattr(self, name)))
        if not re.fullmatch(r"[0-9a-f]{64}", self.digest):
            raise InputError("The table's digest must be 64 hexadecimal digits. Save it again.")
        if not 0 < len(self.methods) <= MOST_METHODS:
            raise InputError(f"An experiment lists from 1 to {MOST_METHODS} methods.")
        if not all(isinstance(method, str) for method in self.methods):
            raise InputError('An experiment gives its methods by name, as "edi" or "ci(k=3)".')
        if not all(isinstance(name, str | int) for name in (*self.categorical, *self.ignore)):
            raise InputError("An experiment gives its columns by name, as text or whole numbers.")
        check_size(len(candidates_of(self.methods)), self.grid, self.repeats)
        check_seed(self.seed)

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        table: str,
        methods: Iterable[str],
        grid: Grid | None = None,
        repeats: int = 10,
        seed: int = 0,
        *,
        ignore: Collection[Hashable] | None = None,
        target: Hashable | None = None,
        reading: Mapping[str, Any] | None = None,
    ) -> Self:
        """The experiment on this frame, with the frame's digest and categorical columns."""
        return cls(
            table=table,
            digest=table_digest(frame),
            methods=(methods,) if isinstance(methods, str) else tuple(methods),
            grid=grid or Grid(),
            repeats=repeats,
            seed=seed,
            categorical=tuple(n for n, c in frame.items() if role_of(c).kind == "categorical"),
            ignore=names_of(ignore),
            target=target,
            reading=reading or {},
        )

    @classmethod
    def from_toml(cls, text: str) -> Self:
        document = _parsed(text)
        version = document.get("version")
        if isinstance(version, int) and version > VERSION:
            raise InputError(
                f"This experiment file is of version {version}, and this ImputeLab reads version "
                f"{VERSION}. Update ImputeLab."
            )
        for section in FORMAT:
            _check_section(section, document.get(section, {}) if section else document)
        if document.pop("version") != VERSION:
            raise InputError(f"There is no version {version} of experiment files. Save it again.")
        table, roles, grid = (document.pop(name, {}) for name in ("table", "roles", "grid"))
        return cls(
            table=table["name"], digest=table["digest"], grid=Grid(**grid), **roles, **document
        )

    def to_toml(self) -> str:
        return toml_text.dumps(
            {
                "version": VERSION,
                "methods": self.methods,
                "repeats": self.repeats,
                "seed": self.seed,
                "table": {"name": self.table, "digest": self.digest},
                "roles": {name: getattr(self, name) for name in FORMAT["roles"]},
                "grid": asdict(self.grid),
                "reading": self.reading,
            }
        )

    def checked(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with this experiment's categorical columns; refused if it is another table."""
        if table_digest(frame) == self.digest:
            return frame
        frame = frame.copy(deep=False)
        for position, (name, column) in enumerate(frame.items()):
            if name in self.categorical and role_of(column).kind != "categorical":
                frame.isetitem(position, column.astype("category"))
        if (digest := table_digest(frame)) != self.digest:
            raise InputError(
                f"This experiment was made for another table ({self.table!r}, digest "
                f"{self.digest[:8]}; this one has {digest[:8]}). Load that table, read with the "
                "same settings, or save a new experiment."
            )
        return frame

    def run(
        self,
        frame: pd.DataFrame,
        workers: int | None = None,
        scheduler: str | None = None,
        journal: Path | str | None = None,
    ) -> pd.DataFrame:
        """The table of `compare`. Runs that the journal holds are not made again."""
        frame = self.checked(frame)
        schema = schema_with(frame, None, self.ignore, self.target)
        ledger = plan(frame, self.methods, self.grid, self.repeats, self.seed, schema)
        # Renaming or moving the table makes no other experiment.
        identity = hashlib.sha256(ascii(replace(self, table="", reading={}).to_toml()).encode())
        with journalled(ledger, Path(journal), identity.hexdigest()) if journal else nullcontext():
            return complete(ledger, workers, scheduler)


def _parsed(text: str) -> dict[str, Any]:
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"An experiment file has at most {MOST_CHARACTERS:,} characters, and this one has "
            f"{len(text):,}. Choose a file that ImputeLab saved."
        )
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"The experiment file is not valid TOML: {error}. Correct it.") from None


def _check_section(section: str, entries: dict[str, Any]) -> None:
    known, place = FORMAT[section], f"The experiment file{f'’s [{section}]' if section else ''}"
    for name in REQUIRED.get(section, ()):
        if name not in entries:
            raise InputError(f"{place} lacks {name!r}. Add it, or save the experiment again.")
    for name, value in entries.items():
        if name not in known:
            raise InputError(f"{place} has an unknown entry {name!r}. Use: {', '.join(known)}.")
        if isinstance(value, bool) or not isinstance(value, known[name]):
            wanted = {int: "a whole number", float: "a share", list: "a list", dict: "a section"}
            raise InputError(f"{place} must give {name!r} as {wanted.get(known[name], 'text')}.")
