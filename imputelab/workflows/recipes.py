"""The Python lines and the command that repeat a fill exactly."""

import csv
import io
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from imputelab.files import TableFile
from imputelab.files.entries import entries_of
from imputelab.files.formats.archives import split_name
from imputelab.samples import SAMPLES
from imputelab.shell import command_line
from imputers.table.schema import OUTCOME

_FLAGS = {"column_missing": "missing-in", "header_row": "header-row", "fill_all": "fill-all"}


def filled_name(file: TableFile, suffix: str | None = None) -> str:
    return f"{split_name(file.name)[0]}_filled{suffix or file.suffix}"


def schema_name(file: TableFile) -> str:
    return f"{split_name(file.name)[0]}_schema.toml"


@dataclass(frozen=True)
class Recipe:
    file: TableFile
    source: str  # the file's path as the user would type it, or a sample's name
    method: str
    seed: int
    output: str
    mark: bool = False
    outcome: Hashable | None = None

    @property
    def python(self) -> str:
        sample = self.source in SAMPLES and self.file.path == str(
            SAMPLES[self.source].path.absolute()
        )
        settings = ", ".join(f"{k}={v!r}" for k, v in entries_of(self.file.settings).items())
        mark = ", mark=True" if self.mark else ""
        read = f"SAMPLES[{self.source!r}].read(" if sample else f"read_table({self.source!r}, "
        saved = f", {self.file.schema_file!r}" if self.file.schema_file else ""
        without = "" if self.outcome is None else f".without({self.outcome!r}, {OUTCOME!r})"
        names = "write_filled" if sample else "read_table, write_filled"
        lines = [
            f"from imputelab.files import ReadSettings, {names}",
            *["from imputelab.samples import SAMPLES"] * sample,
            "from imputers import make_imputer",
            "",
            f"table = {read}ReadSettings({settings}){saved})",
            f"schema = table.schema{without}",
            f"imputer = make_imputer({self.method!r}, random_state={self.seed}, schema=schema)",
            f"write_filled(table, imputer.fit_transform(table.frame), {self.output!r}{mark})",
        ]
        return "\n".join(lines)

    @property
    def command(self) -> str:
        entries = entries_of(self.file.settings)
        if self.outcome is not None:
            entries["outcome"] = self.outcome
        words = ["imputelab", "impute", _as_path(self.source), "-o", _as_path(self.output)]
        words += ["--method", self.method, "--seed", str(self.seed), *["--mark"] * self.mark]
        if self.file.schema_file:
            entries["schema"] = self.file.schema_file
        for name, value in entries.items():
            flag = f"--{_FLAGS.get(name, name)}"
            words += [flag] if value is True else [f"{flag}={t}" for t in _arguments(name, value)]
        return command_line(words)


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _arguments(name: str, value: object) -> Iterable[str]:
    if not isinstance(value, tuple):
        return ["tab" if value == "\t" else str(value)]
    if name in ("column_missing", "keep"):
        return [f"{column}={token}" for column, token in value]
    if name == "missing":
        return value
    line = io.StringIO()
    csv.writer(line).writerow(value)
    return [line.getvalue().removesuffix("\r\n")]
