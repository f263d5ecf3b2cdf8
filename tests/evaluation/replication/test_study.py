from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from evaluation import PRESETS, Grid
from evaluation.replication import TABLES, claims, replicate
from imputers import InputError
from tests.tables import sample


def scores(errors, ks=(None,), repeats=10):
    """Runs in which each method has the given error, a function of ratio and k, and some noise."""
    rng = np.random.default_rng(0)
    rows = []
    for base, ratio, repeat in product(errors, (0.01, 0.05, 0.1), range(repeats)):
        for k in (None,) if base == "mean" else ks:
            error = errors[base](ratio, k) + rng.normal(0, 0.002)
            rows.append((f"{base}{k}", base, k, ratio, ratio, repeat, error, error, error))
    columns = ["method", "base", "k", "ratio", "achieved", "repeat", "rmse", "mse", "cat_mae"]
    return pd.DataFrame(rows, columns=columns).assign(model="ud", pattern="free", mechanism="mcar")


def flat(**errors):
    return {base: lambda *_, error=error: error for base, error in errors.items()}


def verdicts(which, runs):
    return [row["verdict"] for row in claims.judge(which, runs)]


def test_verdicts_follow_the_figures_either_way():
    errors = flat(edi=1, emi=0.9, iblls=1, esi=1.1, ldi=1.2, lsi=1.1)
    rising, falling = (
        verdicts(claims.TWO_LAYER, scores(errors | {"dmi": lambda r, _, s=slope: 1.1 + s * r}))
        for slope in (0.5, -0.5)
    )
    assert rising[:5] == ["confirmed", "contradicted", "unclear", "confirmed", "contradicted"]
    assert (rising[5:], falling[5:]) == (["confirmed"] * 2, ["contradicted", "confirmed"])


@pytest.mark.parametrize(
    ("at_large_k", "agreement"), [(1, "confirmed"), (1.0103, "unclear"), (1.05, "contradicted")]
)
def test_agreement_is_an_equivalence_test(at_large_k, agreement):
    errors = flat(ci=1, mci=1.003, mean=0.8) | {"emci": lambda _, k: 0.9 if k < 5 else at_large_k}
    found = verdicts(claims.K_MEANS, scores(errors, range(3, 9)))
    assert found == ["confirmed", "contradicted", agreement, "contradicted"]


def test_the_whole_replication_runs_on_a_reduced_grid(monkeypatch):
    for paper, preset in list(PRESETS.items()):
        monkeypatch.setitem(PRESETS, paper, replace(preset, grid=Grid(ratios=[0.02, 0.1])))
    result = replicate({name: sample(name) for name in TABLES}, repeats=1, workers=1)
    assert len(result.claims) == 2 * 7 + 4 * 4
    assert all((runs["status"] == "ok").all() for runs in result.scores.values())
    assert result.scores["Auto MPG"]["achieved"].max() == 314 / (392 * 8)
    rmse = result.figures.query("table == 'Auto MPG' and metric == 'rmse'").set_index("method")
    assert rmse.at["edi", "printed"] == 0.090
    assert rmse.at["edi", "mean"] < 0.6 * rmse.at["mean", "mean"]
    assert result.figures.query("table == 'Iris'")["k"].dropna().unique().tolist() == [*range(3, 9)]


def test_absent_tables_are_named():
    with pytest.raises(InputError, match="yeast, iris"):
        replicate({"auto_mpg": sample("auto_mpg")})
