import io

import pytest
from scipy.io import arff

from imputelab.files import filled_bytes
from imputers import InputError
from tests.imputelab.files.helpers import CLEAN, read

HEAD = (
    b"% Caf\xe9, in another encoding\r\n@RELATION 'a b'\r\n@ATTRIBUTE 'size (m)'\tREAL\r\n"
    b"@attribute kind {0, 'it\\'s, so', NA}  % three\r\n@attribute day date \"yyyy-MM-dd\"\r\n"
)
ROWS = (
    b"\r\n@DATA\r\n1.50, 0, 2024-01-05\r\n% a remark\r\n ? , NA ,? % ?\r\n"
    b"2.25,?,?,{3}\r\n{1 ?, 2 ?}"
)


def test_dense_sparse_and_weighted_rows_are_read():
    table = read(HEAD + ROWS)
    assert table.frame["size (m)"].fillna(-1).tolist() == [1.5, -1, 2.25, 0]
    assert table.frame["kind"].tolist()[:2] == ["0", "NA"]
    assert [column.kind for column in table.schema.columns] == ["number", "category", "time"]


def test_only_the_gaps_change():
    table = read(HEAD + ROWS)
    assert filled_bytes(table, table.frame) == HEAD + ROWS
    assert filled_bytes(table, table.frame.fillna({"kind": "NA", "size (m)": 2.75})) == HEAD + (
        ROWS.replace(b" ? ,", b" 2.75 ,").replace(b"5,?", b"5,NA").replace(b"1 ?, ", b"1 NA,")
    )


def test_marks_are_declared_and_stand_before_a_weight():
    table = read(HEAD + ROWS)
    filled = table.frame.astype({"kind": "str"}).fillna({"kind": "it's, so"})
    result = filled_bytes(table, filled, mark=True)
    assert result.startswith(HEAD + b"@attribute kind_filled numeric\r\n\r\n@DATA")
    assert result.endswith(b"2.25,'it\\'s, so',?,1,{3}\r\n{1 'it\\'s, so',2 ?,3 1}")


def test_a_conversion_opens_in_scipy():
    table = read(
        CLEAN.assign(town=CLEAN["town"].cat.rename_categories(["a", "b c", "d"])).to_csv(
            index=False
        )
    )
    records, about = arff.loadarff(
        io.StringIO(filled_bytes(table, table.frame, suffix=".arff").decode())
    )
    assert (about.types(), about["town"][1]) == (
        ["nominal", "numeric", "numeric"],
        ("a", "b c", "d"),
    )
    assert records["income"][:4].tolist() == CLEAN["income"][:4].tolist()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEAD + b"@data\n1,0\n", "Line 7 has 2 values for 3"),
        (HEAD + b"@data\n{9 1}\n", "Line 7"),
        (HEAD, "no @data"),
        (HEAD + b"@data\n", "no rows"),
        (HEAD + b"@attribute bag relational\n@data\n", "line 6"),
        (HEAD + b"@data\n1,\xe9,?\n", "encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
