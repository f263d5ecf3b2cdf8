"""How much to trust each expert for a column, judged by its guesses at held-out cells."""

import numpy as np
from scipy.optimize import nnls

from imputers.table.codecs import Floats

PRIOR_ROWS = 20.0


def blend_weights(guesses: Floats, target: Floats, prior: Floats) -> Floats:
    """Weights, none negative and one in all, with the least squared error (stacking).

    They lean towards `prior`, which decides when rows are few or the experts agree.

    >>> truth = np.linspace(-1, 1, 1000)[:, None]
    >>> blend_weights(np.array([truth + 3, truth - 1]), truth, np.array([0.5, 0.5])).round(2)
    array([0.25, 0.75])
    """
    misses, identity = (guesses - target).reshape(len(guesses), -1), np.eye(len(guesses))
    # One outlier must not choose the weights, so no cell counts for much more than a twentieth.
    influence = np.mean(misses**2, axis=0)
    most_influence = max(10 * influence.mean(), influence.sum() / 20) + 1e-12
    misses /= np.sqrt(np.maximum(influence / most_influence, 1))
    gram = misses @ misses.T
    gram /= gram.diagonal().min() / len(target) + 1e-7 * gram.diagonal().mean() + 1e-12
    # Since the weights add up to one, the whole cost is a quadratic form in them.
    away = identity - prior[:, None]
    strengths, axes = np.linalg.eigh(gram + PRIOR_ROWS * away.T @ away + 1e-6 * identity)
    root = np.sqrt(strengths.clip(0) / len(target))[:, None] * axes.T
    weights = nnls(np.vstack([root, np.ones(len(prior))]), np.append(0 * prior, 1))[0]
    return weights / weights.sum()
