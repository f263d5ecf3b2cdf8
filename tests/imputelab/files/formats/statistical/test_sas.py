import datetime as dt

import pandas as pd
import pyreadstat
import pytest

from imputelab.files import check_destination, filled_bytes
from imputers import InputError
from tests.imputelab.files.formats.statistical.surveys import saved
from tests.imputelab.files.helpers import read


@pytest.mark.parametrize("write", ["write_xport", "write_sas7bdat"])
def test_sas_is_read_with_its_labels_and_dates_and_goes_back_as_csv(write):
    frame = pd.DataFrame(
        {
            "BMI": [21.5, None],
            "BORN": [dt.date(1959, 5, 1), dt.date(2001, 2, 3)],
            "SEEN": [dt.datetime(2020, 1, 1, 8, 30), dt.datetime(2020, 1, 2)],
            "WOKE": [dt.time(6, 5), dt.time(23, 0, 1)],
        }
    )
    table = read(saved(getattr(pyreadstat, write), frame, column_labels={"BMI": "Body mass"}))
    assert (table.schema["BMI"].description, table.suffix) == ("Body mass", ".csv")
    assert filled_bytes(table, table.frame.fillna({"BMI": 24.5})).decode().splitlines() == [
        "BMI,BORN,SEEN,WOKE",
        "21.5,1959-05-01,2020-01-01 08:30:00,06:05:00",
        "24.5,2001-02-03,2020-01-02 00:00:00,23:00:01",
    ]


def test_sas_cannot_be_written(tmp_path):
    with pytest.raises(InputError, match=r"\.sav"):
        check_destination(tmp_path / "out.xpt", tmp_path / "in.xpt")
