"""The papers' claims, each with the test that decides it and the reading that it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

import numpy as np
import pandas as pd

from evaluation.comparison.candidates import method_label
from evaluation.stats.paired import ALPHA, MASK, holm, t_test

SMALL_K, LARGE_K = (3, 4), (7, 8)
AGREEMENT = 0.01  # methods agree if their errors differ by less than this share


@dataclass(frozen=True)
class ClaimResult:
    holds: bool  # which way the figures lean
    p: float  # of leaning so by chance
    evidence: str


class Test(Protocol):
    def __call__(self, scores: pd.DataFrame) -> ClaimResult: ...


@dataclass(frozen=True)
class Claim:
    statement: str
    test: Test
    reading: str


def errors(
    scores: pd.DataFrame, metric: str, bases: Sequence[str], ks: Sequence[int] = ()
) -> pd.DataFrame:
    """Masks × methods, averaged over the given k, on the masks where all of them have a score."""
    rows = scores[scores["base"].isin(bases) & (scores["k"].isin(ks) | (not ks))]
    wide = rows.pivot(index=MASK, columns=["base", "method"], values=metric).dropna()
    return pd.DataFrame({base: wide[base].mean(axis=1) for base in bases})


def beats(winner: str, loser: str, metric: str, name: str, ks: Sequence[int] = ()) -> Test:
    def test(scores: pd.DataFrame) -> ClaimResult:
        pair = errors(scores, metric, (winner, loser), ks)
        gains = (pair[loser] - pair[winner]).to_numpy()
        gain, n, _, _, p = t_test(gains)
        return ClaimResult(
            gain > 0,
            p,
            f"{name} {pair[winner].mean():#.3g} for {method_label(winner)} against "
            f"{pair[loser].mean():#.3g} for {method_label(loser)}; lower on "
            f"{(gains > 1e-12).sum()} and higher on {(gains < -1e-12).sum()} of {n} masks",
        )

    return test


def early_layer_helps_more(scores: pd.DataFrame) -> ClaimResult:
    """Regress EDI's gain on the share hidden, within each model, pattern and repeat."""
    pair = errors(scores, "rmse", ("edi", "dmi"))
    gains = (pair["dmi"] - pair["edi"]).rename("gain").to_frame()
    gains = gains.join(scores.groupby(MASK)["achieved"].first())
    series = gains.groupby(["model", "pattern", "repeat"])
    slopes = [np.polyfit(s["achieved"], s["gain"], 1)[0] for _, s in series if len(s) > 1]
    slope, n, _, _, p = t_test(np.array(slopes))
    by_ratio = gains.groupby("ratio")["gain"].mean()
    steps = ", ".join(f"{gain:+.4f} at {ratio:.0%}" for ratio, gain in by_ratio.items())
    return ClaimResult(
        slope > 0, p, f"DMI's RMSE less EDI's is {steps}; slope tested over {n} series"
    )


def all_three_agree(scores: pd.DataFrame) -> ClaimResult:
    """An equivalence test: finding no difference is not yet finding agreement."""
    three = errors(scores, "mse", ("ci", "mci", "emci"), LARGE_K)
    margin, gaps, tests = AGREEMENT * three["ci"].mean(), [], []
    for one, other in combinations(three.columns, 2):
        differences = (three[one] - three[other]).to_numpy()
        gaps.append(abs(differences.mean()))
        excess, *_, p = t_test(differences * np.sign(differences.mean()) - margin)
        tests.append((excess, p))
    apart = [p for excess, p in tests if excess >= 0]
    # Agreement needs every pair inside the margin; one pair outside it, of three tried, refutes it.
    p = float(np.minimum(3 * np.min(apart), 1) if apart else np.max([p for _, p in tests]))
    figures = ", ".join(f"{three[base].mean():#.3g} for {method_label(base)}" for base in three)
    spread = max(gaps) / three["ci"].mean()
    return ClaimResult(
        not apart, p, f"MSE {figures}: up to {spread:.1%} apart over {len(three)} masks"
    )


def judge(claims: Sequence[Claim], scores: pd.DataFrame) -> list[dict[str, object]]:
    """A verdict for each claim on one table, with Holm's correction over the claims."""
    results = [claim.test(scores) for claim in claims]
    rows: list[dict[str, object]] = []
    for claim, found, p in zip(
        claims, results, holm(np.array([f.p for f in results])), strict=True
    ):
        verdict = ("confirmed" if found.holds else "contradicted") if p < ALPHA else "unclear"
        chance = (
            "too few for a test" if np.isnan(p) else "p < 0.001" if p < 1e-3 else f"p = {p:.3f}"
        )
        rows.append(
            {
                "statement": claim.statement,
                "verdict": verdict,
                "evidence": f"{found.evidence} ({chance}).",
                "reading": claim.reading,
                "p": p,
            }
        )
    return rows


_LEAVES = (
    "The paper is silent on small leaves. Ours borrow rows from their ancestors, in DMI as in EDI, "
    "which may leave the early layer less to repair. DMI's leaves hold complete rows only."
)
_ONE_TREE = (
    "The single tree is grown for the class column, and its small leaves are treated like those "
    "of the other trees."
)
_CENTROIDS = (
    "Centroids come from the complete rows only, with standardised columns and without the class. "
    "One seed gives all three methods the same k-means run."
)
_SMALL = f"Small k is {SMALL_K[0]} and {SMALL_K[1]}. {_CENTROIDS}"

TWO_LAYER = (
    Claim("EDI beats DMI", beats("edi", "dmi", "rmse", "RMSE"), _LEAVES),
    Claim(
        "EDI beats EMI",
        beats("edi", "emi", "rmse", "RMSE"),
        "EMI fills with the conditional mean, without the paper's random residual.",
    ),
    Claim(
        "EDI beats IBLLS",
        beats("edi", "iblls", "rmse", "RMSE"),
        "Our IBLLS centres its neighbours and fits an intercept, which the paper does not mention.",
    ),
    Claim(
        "A tree for each column beats a single tree: EDI beats ESI",
        beats("edi", "esi", "rmse", "RMSE"),
        _ONE_TREE,
    ),
    Claim(
        "A tree for each column beats a single tree: LDI beats LSI",
        beats("ldi", "lsi", "rmse", "RMSE"),
        _ONE_TREE,
    ),
    Claim(
        "The early layer helps more as the ratio grows",
        early_layer_helps_more,
        f"The early layer's help is DMI's RMSE less EDI's. {_LEAVES}",
    ),
    Claim(
        "EDI beats DMI on categories",
        beats("edi", "dmi", "cat_mae", "Share wrong"),
        "A wrong category counts 1, so the paper's categorical MAE is the share of wrong ones.",
    ),
)

K_MEANS = (
    Claim("EMCI beats MCI at small k", beats("emci", "mci", "mse", "MSE", SMALL_K), _SMALL),
    Claim("MCI beats CI at small k", beats("mci", "ci", "mse", "MSE", SMALL_K), _SMALL),
    Claim(
        "CI, MCI and EMCI agree at large k",
        all_three_agree,
        f"Large k is {LARGE_K[0]} and {LARGE_K[1]}, and to agree is to differ by under "
        f"{AGREEMENT:.0%} of CI's error. {_CENTROIDS}",
    ),
    Claim(
        "CI beats the mean",
        beats("ci", "mean", "mse", "MSE"),
        "CI's error is averaged over k from 3 to 8, ratios count cells and not rows, and each "
        "column is scaled from 0 to 1.",
    ),
)
