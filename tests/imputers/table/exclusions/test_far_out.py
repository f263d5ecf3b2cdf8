import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from imputers import CellState, infer_schema, make_imputer
from tests.tables import related, with_gaps


def far_rows(values, **others):
    frame = pd.DataFrame({"x": values, **others})
    return np.flatnonzero(infer_schema(frame).cells(frame).states[:, 0] == CellState.FAR_OUT)


@pytest.mark.parametrize("slips", [[1e9], [1.75], [-5000], [1750, 1820, 1e6]])
def test_typos_and_slips_of_units_are_set_aside(slips):
    heights = np.random.default_rng(0).normal(172, 8, 300).round()
    assert far_rows([*slips, *heights]).tolist() == list(range(len(slips)))


TAILS = {
    "lognormal": lambda rng, n: rng.lognormal(0, 3, n),
    "pareto": lambda rng, n: rng.pareto(0.8, n),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "mostly zero": lambda rng, n: rng.lognormal(5, 2, n) * (rng.random(n) < 0.2),
}


@given(st.sampled_from(list(TAILS)), st.sampled_from([60, 500, 5000]), st.integers(0, 999))
def test_heavy_tails_stay_in_use(tail, rows, seed):
    assert not len(far_rows(TAILS[tail](np.random.default_rng(seed), rows)))


def test_a_rare_category_vouches_for_its_values():
    values = np.random.default_rng(0).normal(10, 1, 1000)
    values[:8] += 500
    assert len(far_rows(values)) == 8
    assert not len(far_rows(values, kind=["whale"] * 8 + ["cod", "eel"] * 496))


@pytest.mark.parametrize("method", ["mean", "emi", "mosaic"])
def test_the_fills_are_as_without_the_typo(method):
    table = with_gaps(related())
    row, typo, blank = table.height.first_valid_index(), table.copy(), table.copy()
    typo.loc[row, "height"], blank.loc[row, "height"] = 1e9, np.nan
    filled, expected = (
        make_imputer(method, schema=infer_schema(t), random_state=0).fit_transform(t)
        for t in (typo, blank)
    )
    expected.loc[row, "height"] = 1e9
    assert_frame_equal(filled, expected)
