"""What a click on the chart over time costs as a series grows: python -m benchmarks.timeline"""

import sys
import time

import numpy as np
import pandas as pd

from imputelab.charts.timeline import ColumnOverTime, timeline_chart
from imputers import infer_schema, make_imputer
from imputers.table.ordering import Ordering


def sensor_log(rows: int) -> pd.DataFrame:
    """A reading each minute, with single gaps and outages. Times are text, as a file has them."""
    rng, minutes = np.random.default_rng(0), np.arange(rows)
    level = 5 * np.sin(minutes * np.pi / 720) + rng.normal(0, 0.02, rows).cumsum()
    level[rng.random(rows) < 0.02] = np.nan
    for start in rng.integers(0, rows, rows // 10_000):
        level[start : start + rng.integers(20, 400)] = np.nan
    times = pd.Timestamp("2020") + pd.to_timedelta(minutes, unit="min")
    return pd.DataFrame({"time": times.astype(str), "level": level.round(2)})


def click(method: str, rows: int) -> dict[str, object]:
    table = sensor_log(rows)
    schema = infer_schema(table)
    imputer = make_imputer(method, schema=schema, random_state=0)
    imputation, ordering = imputer.fit_impute(table), Ordering.of(table, schema)
    start = time.process_time()
    line = ColumnOverTime.of(imputation, schema, ordering, "level")
    sent = timeline_chart(line, line.deepest_row).to_json()
    drawn = time.process_time()
    imputer.explain(table, line.deepest_row, "level")
    seconds = {"chart, s": drawn - start, "explanation, s": time.process_time() - drawn}
    return {"method": method, "rows": rows, **seconds, "sent, kB": len(sent) // 1000}


if __name__ == "__main__":
    methods = sys.argv[1:] or ["interpolate", "mosaic"]
    click(methods[-1], 2_000)  # loads what is loaded once
    lines = [click(method, rows) for method in methods for rows in (100_000, 1_000_000)]
    print(pd.DataFrame(lines).round(2).to_string(index=False))
