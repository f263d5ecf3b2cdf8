"""Whatever is not filled comes back equal, as Python's own CSV reader sees it."""

import csv
import io

import pandas as pd
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from imputelab.files import ReadSettings, filled_bytes, read_table

LABELS = ['12" pizza', "a, b; c", "two\nlines", "Köln", "x\ty", "'q'", "=1+1"]
ROW = st.tuples(
    st.lists(st.sampled_from([*'a ,;"\n\t|é', "\r\n"]), max_size=6).map(
        lambda t: f"k{''.join(t)}k"
    ),
    st.sampled_from(["", "NA", "1.50", "-2.25", "007.5", "1e3", "<0.5", "3.5 p"]),
    st.sampled_from(["", *LABELS]),
)


@settings(max_examples=60, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    rows=st.lists(ROW, max_size=6),
    label=st.sampled_from(LABELS),
    separator=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    last_end=st.booleans(),
    mark=st.booleans(),
)
def test_only_the_gaps_change(rows, label, separator, end, quoting, encoding, last_end, mark):
    rows = [("key", "amount", "item"), ("k", "4.25", label), *rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
    data = text.getvalue().removesuffix("" if last_end else end).encode(encoding)
    told = ReadSettings(
        separator=separator, header_row=1, records="2-", ignore=("key",), fill_all=True,
        numerical=("amount",), categorical=("item",),
    )  # fmt: skip
    table = read_table(data, told)
    assert filled_bytes(table, table.frame) == data

    filled = table.frame.fillna({"amount": 9.75, "item": label})
    back = filled_bytes(table, filled, mark=mark).decode(encoding)
    found = list(csv.reader(io.StringIO(back, newline=""), delimiter=separator, strict=True))
    for (key, amount, item), row in zip(rows, found, strict=True):
        assert (row[0], row[2]) == (key, item or label)
        assert float(row[1]) == 9.75 if amount in ("", "NA") else row[1] == amount
    marks = pd.DataFrame(found[1:], columns=found[0]).filter(like="_filled")
    gaps = sum((amount in ("", "NA")) + (not item) for _, amount, item in rows)
    assert (marks == "1").to_numpy().sum() == gaps * mark
