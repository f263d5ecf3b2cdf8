"""The ten published methods on real and on wide tables."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from evaluation import inject, score
from imputers import make_imputer
from tests.tables import sample, with_gaps

TEN = ["ci", "mci", "emci", "emi", "iblls", "dmi", "edi", "esi", "ldi", "lsi"]
PATTERNS = ["simple", "medium", "complex", "blended"]
PRINTED_RMSE = pd.DataFrame(
    [
        [0.090, 0.095, 0.095, 0.096, 0.097, 0.104, 0.118],
        [0.109, 0.176, 0.169, 0.190, 0.113, 0.119, 0.129],
    ],
    index=["auto_mpg", "yeast"],
    columns=["edi", "esi", "ldi", "lsi", "dmi", "emi", "iblls"],
)


@pytest.mark.parametrize(
    ("name", "ratios"), [("auto_mpg", [0.01, 0.03, 0.05, 0.06]), ("yeast", [0.03])]
)
def test_comes_near_the_printed_errors(name, ratios):
    """On a small grid like the paper's; `imputelab replicate` runs the real one."""
    printed, table = PRINTED_RMSE.loc[name], sample(name).dropna()
    errors = []
    for seed, (ratio, pattern) in enumerate(product(ratios, PATTERNS)):
        gaps = inject(table, ratio, pattern, seed=seed)
        fills = (make_imputer(m, random_state=0).fit_transform(gaps.table) for m in printed.index)
        errors.append([score(table, filled, gaps.mask)["rmse"] for filled in fills])
    ours = pd.DataFrame(errors, columns=printed.index).mean()
    assert (ours <= 1.15 * printed).all()
    assert name == "yeast" or ours.edi <= 0.95 * ours.emi


@pytest.mark.parametrize("method", TEN)
@pytest.mark.parametrize("name", ["auto_mpg", "ecoli", "bupa"])
def test_ties_fall_the_same_way_in_any_units(method, name):
    table = with_gaps(sample(name), 0.1)
    numbers = table.select_dtypes("number")
    units = np.resize([1e7 / 3, 1e-5, 2.54], numbers.shape[1])
    imputer = make_imputer(method, random_state=0, match_precision=False)
    rescaled = imputer.fit_transform(table.assign(**(numbers + 32) * units))
    rescaled[numbers.columns] = rescaled[numbers.columns] / units - 32
    assert_frame_equal(rescaled, imputer.fit_transform(table), atol=1e-7)


@pytest.mark.parametrize("method", TEN[3:])
def test_more_columns_than_a_leaf_can_use(method):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(150, 3)) @ rng.normal(size=(3, 50)) + rng.normal(0, 0.2, (150, 50))
    table = with_gaps(pd.DataFrame(truth), 0.02)
    fitted = make_imputer(method, random_state=0).fit(table)
    filled, gaps = fitted.transform(table).to_numpy(), table.isna().to_numpy()
    assert (filled - truth)[gaps].std() < 0.3 * truth.std()
    for row, column in np.argwhere(gaps)[:5]:
        assert fitted.explain(table, row, column).value == pytest.approx(filled[row, column])
