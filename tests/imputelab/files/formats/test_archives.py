import gzip

import pandas as pd
import pytest

from imputelab.files import LIMITS, read_table, write_filled
from imputers import InputError
from tests.imputelab.files.formats.workbook.books import workbook, zipped
from tests.imputelab.files.helpers import CLEAN, FILLS, assert_clean, read, text


def test_what_travels_with_a_table_is_overlooked():
    parts = {"__MACOSX/data/._t.tsv": "x", "README.txt": "x", "t.names": "x", "data/": ""}
    table = read(zipped(parts | {"data/t.tsv": text(separator="\t")}))
    assert_clean(table)
    assert table.suffix == ".tsv"
    assert_clean(read(zipped({"t.xlsx": workbook()})))


@pytest.mark.parametrize("name", ["out.csv.gz", "out.gz", "out.zip", "out.csv"])
def test_a_packed_table_is_written_back_packed_or_not(tmp_path, name):
    table = read_table(gzip.compress(text(separator=";").encode()), name="t.csv.gz")
    write_filled(table, table.frame.fillna(FILLS), tmp_path / name)
    result = pd.read_csv(tmp_path / name, sep=";")
    assert result.to_numpy().tolist() == CLEAN.fillna(FILLS).to_numpy().tolist()


def test_several_tables_are_named():
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'"):
        read(zipped({"a.csv": text(), "b.csv": text()}))


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"t.csv": data})])
def test_the_limit_holds_for_the_unpacked_size(monkeypatch, pack):
    monkeypatch.setitem(vars(LIMITS), "unpacked_bytes", 1_000_000)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(pack(b"1,2\n" * 300_000))
