import numpy as np
import pandas as pd

from evaluation import compare
from evaluation.comparison.defaults import default_methods
from imputers import infer_schema
from tests.tables import related

ORDERED = {"interpolate", "locf", "group_mean"}


def test_methods_for_series_join_only_where_they_apply():
    frame = related().assign(day=pd.date_range("2024", periods=120))
    plain = infer_schema(related())
    assert not ORDERED & set(default_methods(plain, related()).names)
    panel = infer_schema(frame).overruled(time="day", group="town")
    assert set(default_methods(panel, frame).names) >= ORDERED


def test_what_is_too_slow_for_a_wide_table_is_left_out_by_name():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 200)))
    wide = default_methods(infer_schema(frame), frame)
    assert {"mean", "emi", "mosaic"} <= set(wide.names)
    assert all(label in wide.sentence for label in ("Forest", "Iterative", "LDI", "LSI"))


def test_many_labels_make_a_table_too_wide_for_methods_that_give_each_a_column():
    frame = pd.DataFrame(np.random.default_rng(0).integers(200, size=(1000, 3))).astype("category")
    assert set(default_methods(infer_schema(frame), frame).too_slow) == {
        "knn",
        "iterative",
        "forest",
    }


def test_a_comparison_passes_time_on_to_the_methods():
    walk = np.random.default_rng(0).normal(size=200).cumsum()
    frame = pd.DataFrame({"day": range(200), "level": walk}).sample(frac=1, random_state=0)
    schema = infer_schema(frame).overruled(time="day")
    scores = compare(frame, "interpolate", repeats=2, schema=schema, workers=1)
    assert scores.query("method == 'interpolate'")["skill"].min() > 0.8
