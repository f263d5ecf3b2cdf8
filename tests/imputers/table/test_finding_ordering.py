import numpy as np
import pandas as pd
import pytest

from imputers import infer_schema
from tests.tables import related, sample, with_gaps


def walk(rows=200, seed=0):
    return np.random.default_rng(seed).normal(size=rows).cumsum()


def found(frame, **given):
    schema = infer_schema(frame, **given)
    return schema.time, schema.group


def test_dates_in_any_order_and_spelling():
    days = pd.date_range("2023-11-01", periods=200).strftime("%d/%m/%Y")
    frame = pd.DataFrame({"taken": days, "level": walk()}).sample(frac=1, random_state=0)
    schema = infer_schema(with_gaps(frame))
    assert schema.time == ("taken",)
    assert "“taken” orders the rows" in schema.time_evidence


def test_the_date_that_matters_is_chosen():
    born = pd.Timestamp("1950") + pd.to_timedelta(np.random.default_rng(1).permutation(200), "D")
    frame = pd.DataFrame({"born": born, "seen": pd.date_range("2020", periods=200), "x": walk()})
    assert found(frame) == (("seen",), None)


def test_a_year_and_a_month():
    months = pd.date_range("2000", periods=200, freq="MS")
    frame = pd.DataFrame({"Year": months.year, "Month": months.strftime("%b"), "sales": walk()})
    assert found(frame) == (("Year", "Month"), None)


def test_months_and_days_without_a_year():
    days = pd.date_range("2001", periods=200)
    frame = pd.DataFrame({"ozone": walk(), "Month": days.month, "Day": days.day})
    assert found(frame) == (("Month", "Day"), None)


def test_a_table_sorted_by_an_amount_of_time_is_no_series():
    frame = related(300).assign(time=lambda t: np.exp(t.height / 10)).sort_values("time")
    assert found(frame) == ((), None)


def test_a_date_and_a_time_of_day():
    hours = pd.date_range("2024", periods=200, freq="h")
    frame = pd.DataFrame({"on": hours.strftime("%F"), "at": hours.strftime("%H:%M"), "x": walk()})
    assert found(frame) == (("on", "at"), None)


def test_visits_beside_a_repeated_identifier():
    frame = pd.DataFrame(
        {"id": np.repeat(np.arange(50), 4), "visit": np.tile(np.arange(4), 50), "score": walk()}
    )
    assert found(frame) == (("visit",), "id")
    assert found(frame, time=False) == ((), "id")
    assert found(frame, group=False)[1] is None


def test_a_panel_whose_groups_have_no_telling_name():
    frame = sample("gapminder").rename(columns={"country": "where"})
    assert found(frame.sample(frac=1, random_state=0)) == (("year",), "where")


def test_groups_without_time_must_differ():
    rng, school = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    frame = pd.DataFrame({"school": school, "mark": rng.normal(size=300)})
    assert found(frame) == ((), None)
    schema = infer_schema(frame.assign(mark=frame.mark + rng.normal(size=30)[school]))
    assert schema.group == "school"
    assert not schema["school"].filled


def test_row_order_is_used_for_a_clear_series_and_offered_for_a_faint_one():
    clear = infer_schema(pd.DataFrame({"x": walk(500)}))
    faint = infer_schema(pd.DataFrame({"x": np.convolve(np.diff(walk(500)), np.ones(6), "same")}))
    assert (clear.row_order, faint.row_order) == (True, False)
    assert "could stand in" in faint.time_evidence


@pytest.mark.parametrize("name", ["auto_mpg", "yeast", "iris", "ecoli", "pima", "penguins", None])
def test_independent_rows_have_no_ordering_even_if_sorted(name):
    schema = infer_schema(sample(name) if name else related(500).sort_values("height"))
    assert not (schema.timed or schema.grouped or schema.time_evidence)
