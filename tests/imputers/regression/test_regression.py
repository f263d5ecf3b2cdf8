import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from imputers import EMI, IBLLS, InputError
from imputers.regression.nearest import select
from tests.tables import related, with_gaps

NUMBERS = ["height", "weight", "age"]


def test_emi_is_least_squares_when_one_column_has_gaps():
    table = related(400)[NUMBERS]
    table.loc[:49, "weight"] = np.nan
    design = np.column_stack([np.ones(400), table.height, table.age])
    line = np.linalg.lstsq(design[50:], table.weight[50:])[0]
    fitted = EMI().fit(table)
    assert_allclose(fitted.transform(table).weight[:50], design[:50] @ line, atol=0.01)
    mean, height, age = fitted.explain(table, 0, "weight").terms
    assert (mean.label, height.label, age.label) == ("mean", "height", "age")
    assert height.amount == pytest.approx(line[1] * (table.height[0] - table.height.mean()), 1e-3)


def test_draws_keep_the_covariances_that_best_guesses_distort():
    truth = related(6000)[NUMBERS]
    table = with_gaps(truth, 0.4)
    best, drawn = (EMI(draw=draw, random_state=0).fit_transform(table) for draw in (False, True))
    assert best.age.var() < 0.7 * truth.age.var()
    assert_allclose(drawn.var(), truth.var(), rtol=0.07)
    assert_allclose(drawn.corr(), truth.corr(), atol=0.04)


def test_a_draw_depends_on_the_seed_and_the_row_alone_and_is_explained():
    table = with_gaps(related(), 0.15)
    fitted = EMI(draw=True, random_state=0).fit(table)
    filled, row = fitted.transform(table), table.age.isna().argmax()
    assert filled.age[row] != EMI(draw=True, random_state=1).fit_transform(table).age[row]
    assert fitted.transform(table.iloc[[row]]).age[row] == pytest.approx(filled.age[row])
    why = fitted.explain(table, row, "age")
    assert why.value == pytest.approx(filled.age[row])
    assert "random draw" in [term.label for term in why.terms]


@pytest.mark.parametrize("method", [EMI, IBLLS])
def test_a_category_is_the_mode_of_the_ten_nearest_rows(method):
    table = related()
    table.loc[:19, "town"] = None
    fitted = method(random_state=0).fit(table)
    scaled, filled = table[NUMBERS] / table[NUMBERS].std(ddof=0), fitted.transform(table)
    for row in range(20):
        distances = ((scaled - scaled.loc[row]) ** 2).sum(axis=1)
        nearest = (distances + 2 * (table.build != table.build[row]))[20:].nsmallest(10).index
        assert set(fitted.explain(table, row, "town").donors.rows) == set(nearest)
        assert filled.town[row] == table.town[nearest].mode()[0]


@given(st.lists(st.sampled_from([0, 0.5, 1, 3, 1e30, np.inf]), min_size=1), st.integers(1, 9))
def test_the_nearest_include_ties_and_never_a_barred_donor(values, k):
    distances, found = np.array(values, np.float32), np.empty(len(values), np.uint32)
    count = select(distances.view(np.int32), k, found)
    wanted = np.isfinite(distances) & (distances <= np.sort(distances)[:k][-1])
    assert found[:count].tolist() == np.flatnonzero(wanted).tolist()


@pytest.mark.parametrize("threshold", [0, 0.5])
def test_iblls_follows_the_published_steps(threshold):
    rng = np.random.default_rng(0)
    known = rng.normal(size=(300, 4))
    target = np.sin(2 * known[:, 0]) + 0.5 * known[:, 1] + rng.normal(0, 0.1, 300)
    table = pd.DataFrame(np.column_stack([known, target]))
    table = (table - table.mean()) / table.std(ddof=0)
    fitted = IBLLS(k=30, threshold=threshold).fit(table)
    known, target = table.to_numpy()[:, :4], table[4].to_numpy()
    for row in rng.normal(0, 0.7, (10, 4)):
        first = ((known - row) ** 2).sum(axis=1).argsort()[:30]
        r = (target[first] - target[first].mean()) @ (known[first] - known[first].mean(axis=0))
        second = ((known - row) ** 2 @ r**2).argsort()[:30]
        kept = np.flatnonzero(abs(r) >= threshold * abs(r).max())
        design = np.column_stack([np.ones(30), known[second][:, kept]])
        expected = np.append(1, row[kept]) @ np.linalg.lstsq(design, target[second])[0]
        why = fitted.explain(np.append(row, np.nan)[None], 0, 4)
        assert why.value == pytest.approx(expected, abs=2e-3)
        assert set(why.donors.rows) == set(second)
        assert why.donors.columns == tuple(kept)


def test_iblls_takes_few_neighbours_for_a_curve_and_many_for_noise():
    x, noise = np.random.default_rng(0).uniform(-3, 3, (2, 600))
    curve = IBLLS(random_state=0).fit(np.column_stack([x, np.sin(3 * x), np.cos(3 * x)]))
    assert curve.k_ <= 30 < IBLLS(random_state=0).fit(np.column_stack([x, noise])).k_


@pytest.mark.parametrize("settings", [{"k": 121}, {"k": 0}, {"threshold": 1.5}])
def test_iblls_refuses_impossible_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        IBLLS(**settings).fit(related())


@pytest.mark.parametrize("method", [EMI, IBLLS])
def test_fallbacks_are_named_and_counted(method):
    table = related()
    table.loc[0, NUMBERS] = np.nan
    table.loc[1, "town"] = None
    in_rows, in_columns = (method().fit_impute(t).fallbacks for t in (table, table.iloc[:, 3:]))
    assert in_rows == {"no number in the row to go by: column mean": 3}
    assert in_columns == {"no numerical column: mode of the nearest rows": 1}
