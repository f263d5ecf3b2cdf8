"""What holds for every format."""

import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from imputelab.files import filled_bytes, read_table
from imputelab.files.formats.registry import CREATED, FORMATS
from imputers import make_imputer
from tests.imputelab.files.formats.statistical.surveys import saved
from tests.imputelab.files.formats.workbook.books import ods, workbook, zipped
from tests.tables import ROOT

INPUTS = ROOT / "tests" / "inputs"


def through(write):
    write(output := io.BytesIO())
    return output.getvalue()


@pytest.fixture(scope="module")
def files():
    """One table as other libraries save it."""
    rng = np.random.default_rng(1)
    age = rng.integers(18, 80, 90)
    frame = pd.DataFrame(
        {
            "age": age,
            "score": (age / 2 + rng.normal(30, 3, 90)).round(1),
            "opinion": np.array(["Disagree", "Neutral", "Agree"])[
                (age + rng.integers(0, 9, 90)) // 30
            ],
            "town": rng.choice(["Gent", "Bonn", "Lyon"], 90),
        }
    ).mask((rng.random((90, 4)) < 0.25) & (np.arange(90)[:, None] % 4 == np.arange(4)))
    labels = {
        "opinion": {1: "Disagree", 2: "Neutral", 3: "Agree"},
        "town": {7: "Lyon", 8: "Bonn", 9: "Gent"},
    }
    coded = frame.assign(**{n: frame[n].map({v: k for k, v in labels[n].items()}) for n in labels})
    text = frame.to_csv(index=False).encode()
    rows = [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]
    nominal = {name: "{" + ",".join(own.values()) + "}" for name, own in labels.items()}
    declared = "".join(f"@attribute {name} {nominal.get(name, 'real')}\n" for name in frame)
    return {
        "csv": text,
        "gzip": gzip.compress(text),
        "zip": zipped({"t.csv": text}),
        "xlsx": workbook(rows),
        "ods": ods(*rows),
        "parquet": frame.to_parquet(),
        "sav": saved(pyreadstat.write_sav, coded, variable_value_labels=labels),
        "zsav": saved(pyreadstat.write_sav, coded, variable_value_labels=labels, compress=True),
        "dta": through(
            lambda file: coded.astype("float32").to_stata(
                file, write_index=False, value_labels=labels
            )
        ),
        "xpt": saved(pyreadstat.write_xport, frame),
        "sas7bdat": saved(pyreadstat.write_sas7bdat, frame),
        "arff": f"@relation t\n{declared}@data\n".encode()
        + frame.to_csv(index=False, header=False, na_rep="?").encode(),
    }


def fill(data, suffix=None):
    table = read_table(data)
    filled = make_imputer("emi", schema=table.schema, random_state=0).fit_transform(table.frame)
    return table.format, read_table(filled_bytes(table, filled, suffix=suffix)).frame


def test_one_table_gets_the_same_fills_in_every_format(files):
    results = {name: fill(data) for name, data in files.items()}
    expected = results["csv"][1]
    assert expected.notna().all(axis=None)
    assert {form for form, _ in results.values()} == FORMATS.keys() - {"xls", "xlsm"}
    for name, (_, frame) in results.items():
        pd.testing.assert_frame_equal(frame, expected, check_exact=True, obj=name)


@pytest.mark.parametrize("source", ["csv", "xlsx", "parquet", "sav"])
def test_a_conversion_to_any_format_holds_the_same_table(files, source):
    expected = fill(files[source])[1]
    for suffix in (*CREATED, ".zsav", ".tsv", ".parquet.gz"):
        pd.testing.assert_frame_equal(fill(files[source], suffix)[1], expected, obj=suffix)


@pytest.mark.parametrize("name", ["table.dta", "table.csv.gz", "table.zip"])
def test_the_same_records_as_people_bring_them(name):
    frame = read_table(INPUTS / name).frame
    assert frame.isna().any(axis=None)
    pd.testing.assert_frame_equal(frame, read_table(INPUTS / "table.arff").frame)


FULL_DISK = """
import resource, signal, sys
import numpy as np, pandas as pd
from imputelab.files import frame_bytes, read_table, write_filled
from imputers import InputError

frame = pd.DataFrame(np.random.default_rng(0).random((900, 2)), columns=["a", "b"])
tables = {path: read_table(frame_bytes(frame, path[path.rindex("."):])) for path in sys.argv[1:]}
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
for path, own in tables.items():
    for table in (own, tables[sys.argv[1]]):
        try:
            write_filled(table, table.frame, path)
        except InputError as error:
            print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_gets_one_line_and_the_old_file_stays(tmp_path):
    paths = [tmp_path / f"old{suffix}" for suffix in (*CREATED, ".zsav")]
    for path in paths:
        path.write_text("old")
    command = [sys.executable, "-c", FULL_DISK, *paths]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    named = [line.partition("': ")[0] for line in run.stdout.splitlines()]
    assert (named, run.stderr) == ([f"Cannot write '{p}" for p in paths for _ in "ab"], "")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * len(paths)
