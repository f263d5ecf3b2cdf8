"""The table that a visitor works on."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

import pandas as pd

from imputelab.dashboard.server import FIRST_FILE
from imputelab.files import ReadSettings, TableFile, read_table
from imputelab.samples import SAMPLES, Sample

# Up to this many cells, a fill starts without being asked for.
SMALL_CELLS = 100_000


@dataclass(frozen=True)
class Source:
    """A sample or an uploaded file, with how to read it."""

    name: str
    settings: ReadSettings
    upload: bytes | None = field(default=None, repr=False)  # None for a sample

    @classmethod
    def of_sample(cls, name: str) -> "Source":
        return cls(name, SAMPLES[name].settings)

    def read(self) -> "Loaded":
        if self.upload is None:
            return Loaded(self, _read_sample(self.name, self.settings))
        return Loaded(self, read_table(self.upload, self.settings, name=self.name))


@dataclass(frozen=True)
class Loaded:
    source: Source
    file: TableFile

    @property
    def frame(self) -> pd.DataFrame:
        return self.file.frame

    @property
    def sample(self) -> Sample | None:
        return SAMPLES[self.source.name] if self.source.upload is None else None

    @property
    def title(self) -> str:
        return self.sample.title if self.sample else self.source.name

    @property
    def key(self) -> Hashable:
        return self.file.digest, self.file.settings

    @property
    def small(self) -> bool:
        return self.frame.size <= SMALL_CELLS

    @property
    def own_gaps(self) -> int:
        return sum(column.gaps for column in self.file.columns)

    def named(self, *roles: str) -> list[str]:
        return [column.name for column in self.file.columns if column.role in roles]

    @property
    def usable(self) -> list[str]:
        return self.named("numerical", "categorical")

    @property
    def natural_target(self) -> str | None:
        if self.sample and self.sample.target in self.usable:
            return self.sample.target
        return next(reversed(self.named("categorical") or self.usable), None)


@lru_cache(maxsize=32)
def _read_sample(name: str, settings: ReadSettings) -> TableFile:
    return read_table(SAMPLES[name].path, settings)


@cache
def first_file() -> Source | None:
    """The file that the server was started with, which every new visitor then begins with."""
    path = os.environ.get(FIRST_FILE)
    return Source(Path(path).name, ReadSettings(), Path(path).read_bytes()) if path else None
