"""What every method promises, whatever its idea."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
    check_set_output_transform_pandas,
    check_set_output_transform_polars,
    check_transformer_get_feature_names_out_pandas,
)

from imputers import METHODS, InputError, make_imputer, progress
from tests.tables import related, with_gaps

NUMBERS = ["height", "weight", "age"]
QUICK = {"forest": {"n_trees": 3}}


@pytest.fixture(params=list(METHODS), scope="module")
def make(request):
    return partial(make_imputer, request.param, random_state=0, **QUICK.get(request.param, {}))


@pytest.fixture
def table():
    return with_gaps(related())


def fill(imputer, table):
    """Fill, checking what holds for every table."""
    before = table.copy()
    result = imputer.fit_impute(table)
    assert_frame_equal(table, before)
    assert_series_equal(result.table.dtypes, table.dtypes)
    assert_frame_equal(result.table.mask(result.filled), table, check_exact=True)
    assert_frame_equal(result.table.isna(), result.left)
    assert_frame_equal(result.filled | result.left, table.isna())
    return result


def fill_whole(imputer, table):
    result = fill(imputer, table)
    assert not result.left.any(axis=None)
    return result.table


def test_one_seed_gives_one_result(make, table):
    table.index += 1000
    assert_frame_equal(fill_whole(make(), table), make().fit_transform(table), check_exact=True)


def test_clones_and_pickles(make, table):
    fitted = make().fit(table)
    expected = fitted.transform(table)
    assert_frame_equal(clone(fitted).fit_transform(table), expected)
    assert_frame_equal(pickle.loads(pickle.dumps(fitted)).transform(table), expected)


def test_works_in_a_pipeline(make, table):
    truth = related()
    model = make_pipeline(make(), LinearRegression()).fit(table[NUMBERS], truth.weight)
    assert model.score(table[NUMBERS], truth.weight) > 0.8


def test_passes_scikit_learn_checks(make):
    check_estimator(make(), on_skip=None)


@pytest.mark.parametrize(
    "check",
    [
        check_dataframe_column_names_consistency,
        check_transformer_get_feature_names_out_pandas,
        check_set_output_transform_pandas,
        check_set_output_transform_polars,
    ],
)
def test_passes_scikit_learn_checks_of_names_and_output(make, check):
    check(type(make()).__name__, make())


def test_an_array_is_all_numbers(make, table):
    filled = make().fit_transform(table[NUMBERS].to_numpy())
    np.testing.assert_array_equal(filled, make().fit_transform(table[NUMBERS]).to_numpy())


def test_a_row_does_not_depend_on_its_companions(make, table):
    fitted, new = make().fit(table), with_gaps(related(12, seed=1), 0.3)
    alone = pd.concat(fitted.transform(new.iloc[[row]]) for row in range(len(new)))
    assert_frame_equal(alone, fitted.transform(new))


def test_categories_are_matched_by_label(make, table):
    fitted = make().fit(table)
    rows = table[table.build != "large"]
    fewer = rows.assign(build=rows.build.cat.remove_unused_categories())
    assert_frame_equal(fitted.transform(fewer).astype(str), fitted.transform(rows).astype(str))


def test_fills_a_typed_in_row_with_an_unseen_label(make, table):
    row = {"height": 190, "weight": None, "age": np.nan, "build": np.nan, "town": "Bath"}
    filled = make().fit(table).transform(pd.DataFrame([row])).iloc[0]
    assert filled.town == "Bath"
    assert filled.build in {"large", "small"}
    assert table.weight.min() <= filled.weight <= table.weight.max()


def test_other_columns_are_named(make, table):
    with pytest.raises(InputError, match=r"(?s)years.*age"):
        make().fit(table).transform(table.rename(columns={"age": "years"}))


def test_unusable_columns_pass_through_and_are_reported(make, table):
    passed = {
        "empty": np.nan,
        "id": [None, *(f"P{row}" for row in range(119))],
        "when": pd.to_datetime([None, *["2024-01-01"] * 119]),
        "day": [None, *["08/01/2024"] * 119],
        "skipped": [np.nan, *range(119)],
    }
    result = fill(make(ignore=["skipped"]), table.assign(**passed))
    assert result.left[list(passed)].iloc[0].all()
    assert all(repr(name) in note for name, note in zip(passed, result.notes, strict=True))
    assert_frame_equal(result.table[table.columns], make().fit_transform(table))


def test_constant_and_collinear_columns(make):
    truth = related().assign(fixed=0.1, inches=lambda t: t.height / 2.54, unit="kg")
    filled = fill_whole(make(), with_gaps(truth))
    assert (filled.fixed == 0.1).all()
    assert (filled.unit == "kg").all()


def test_units_do_not_change_fills(make, table):
    units = pd.Series({"height": 1e7, "weight": 1e-5, "age": 1.0})
    rescaled = make().fit_transform(table.assign(**table[NUMBERS] * units))
    rescaled[NUMBERS] /= units
    assert_frame_equal(rescaled, make().fit_transform(table), rtol=1e-6)


def test_fills_keep_the_range_and_precision(make, table):
    table = table.assign(height=np.exp(table.height / 4 - 42), age=table.age.round())
    filled = fill_whole(make(), table.round({"weight": 1}))
    assert filled.height.between(table.height.min(), table.height.max()).all()
    assert_frame_equal(filled, filled.round({"age": 0, "weight": 1}), check_exact=True)


def test_precision_can_be_left_unmatched(make, table):
    table = table.round().astype({"height": "Int64"})
    filled = fill_whole(make(match_precision=False), table)
    assert (filled.age % 1 != 0).any() or make().card.label == "Median"


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_nullable_dtypes_are_kept(make, backend):
    truth = related().round({"age": 0}).assign(tall=lambda t: t.height > 170)
    fill_whole(make(), with_gaps(truth.convert_dtypes(dtype_backend=backend)))


@pytest.mark.parametrize("columns", [["build", "town"], ["height"], ["town"], ["age", "town"]])
def test_narrow_tables(make, table, columns):
    fill_whole(make(), table[columns])


def test_no_complete_row(make):
    fill_whole(make(), related().mask(np.arange(120)[:, None] % 5 == np.arange(5)))


def test_two_rows(make):
    filled = fill_whole(make(), pd.DataFrame({"a": [1.5, np.nan], "b": [None, "x"]}))
    assert filled.to_numpy().tolist() == [[1.5, "x"], [1.5, "x"]]


def test_repeated_names(make, table):
    renamed = fill_whole(make(), table.set_axis(["a", "a", "", "b", "b"], axis=1))
    assert_frame_equal(renamed.set_axis(table.columns, axis=1), make().fit_transform(table))


def test_infinity_is_kept_unused_and_reported(make, table):
    row = table.height.first_valid_index()
    table.loc[row, "height"] = np.inf
    result = fill(make(), table)
    expected = make().fit_transform(table.replace(np.inf, np.nan))
    expected.loc[row, "height"] = np.inf
    assert_frame_equal(result.table, expected)
    assert "infinite" in result.notes[0]


def test_no_gaps_no_change(make):
    assert_frame_equal(fill_whole(make(), related()), related())


@pytest.mark.parametrize("columns", [slice(None), slice(3, 5), slice(0, 1)])
def test_an_explanation_adds_up_to_the_fill(make, columns):
    table = with_gaps(related().round({"age": 1}), 0.2).iloc[:, columns]
    fitted = make().fit(table)
    filled = fitted.transform(table)
    for row, position in np.argwhere(table.isna().to_numpy())[:40]:
        why = fitted.explain(table, row, table.columns[position])
        value = filled.iat[row, position]
        if isinstance(value, str):
            assert why.value == value
            assert sum(vote.amount for vote in why.votes) == pytest.approx(1)
            assert max(why.votes, key=lambda vote: vote.amount).label == value
        else:
            assert why.value == pytest.approx(value, rel=1e-9)
            assert sum(term.amount for term in why.terms) == pytest.approx(value, rel=1e-9)
            rounding = sum(term.amount for term in why.terms if term.label == "rounding")
            assert abs(rounding) <= (0.05 if why.column == "age" else 0) + 1e-6


@pytest.mark.parametrize("name", [name for name in METHODS if hasattr(METHODS[name], "draw")])
def test_identical_rows_get_their_own_draws_and_explanations(name):
    twins = related().iloc[[0] * 3].assign(age=np.nan)
    table = pd.concat([related(), twins], ignore_index=True)
    fitted = make_imputer(name, draw=True, random_state=0).fit(table)
    drawn = fitted.transform(table).age.iloc[120:].tolist()
    assert len(set(drawn)) == 3
    assert [fitted.explain(table, 120 + n, "age").value for n in range(3)] == pytest.approx(drawn)


def test_a_watcher_can_cancel(make, table):
    def cancel(done, stage):
        raise progress.Cancelled

    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        make().fit_impute(table)


@settings(max_examples=10)
@given(rows=st.integers(3, 40), share=st.floats(0.05, 0.8), seed=st.integers(0, 99))
def test_any_pattern_of_gaps(make, rows, share, seed):
    table = with_gaps(related(rows, seed), share, seed)
    result = fill(make(), table)
    assert not result.left.loc[:, table.notna().any()].any(axis=None)
