import pandas as pd
import pytest

from imputelab.files import LIMITS, frame_bytes, read_table
from imputers import InputError


@pytest.fixture
def lower(monkeypatch):
    return lambda **limits: [monkeypatch.setitem(vars(LIMITS), *pair) for pair in limits.items()]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize(("limit", "size"), [("rows", 30), ("columns", 3), ("cells", 90)])
def test_a_table_at_a_limit_is_read_and_one_past_it_is_refused(lower, suffix, limit, size):
    data = frame_bytes(pd.DataFrame({name: range(30) for name in "abc"}), suffix)
    lower(**{limit: size})
    assert read_table(data).frame.shape == (30, 3)
    lower(**{limit: size - 1})
    with pytest.raises(InputError, match=f"limit of {size - 1} {limit}"):
        read_table(data)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_small_file_that_unpacks_to_much_is_refused(lower, suffix):
    data = frame_bytes(pd.DataFrame({"text": ["x" * 2000] * 1000, "n": 1}), suffix)
    lower(unpacked_bytes=1_000_000)
    assert len(data) < 50_000
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_table(data)


def test_a_large_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(LIMITS.bytes + 1)
    with pytest.raises(InputError, match="limit of 500 MB"):
        read_table(path)
