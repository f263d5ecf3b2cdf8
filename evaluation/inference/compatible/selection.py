"""Which predictors help: forward selection, so that idle columns add no noise to the draws."""

from collections.abc import Mapping, Sequence

import numpy as np

from imputers.table.cells import Mask
from imputers.table.codecs import Floats

MOST_ROWS, MOST_CANDIDATES = 10_000, 80


def select(
    matrix: Floats,
    targets: Floats,
    rows: Mask,
    given: Sequence[int],
    thresholds: Mapping[int, float],
    most: int,
) -> list[int]:
    """Up to `most` of the features in `thresholds`, each of which reaches its t for some target.

    `matrix` and `targets` have a column for each row. The `given` features are allowed for first.
    """
    candidates = np.array([k for k in thresholds if k not in given], dtype=np.intp)
    chosen: list[int] = []
    places = np.flatnonzero(rows)
    places = places[:: len(places) // MOST_ROWS + 1]
    if most <= 0 or not (len(candidates) and len(places) and len(targets)):
        return chosen
    block = np.vstack([matrix[np.ix_(candidates, places)], targets[:, places]])
    sizes = np.einsum("ij,ij->i", block, block) + 1e-12
    basis = matrix[list(given)][:, places]
    block -= (block @ basis.T) @ np.linalg.pinv(basis @ basis.T, hermitian=True) @ basis
    block /= np.sqrt(sizes)[:, None]
    own, aims = block[: len(candidates)], block[len(candidates) :]
    strength = np.abs(own @ aims.T).max(axis=1) / (np.linalg.norm(own, axis=1) + 1e-6)
    best = np.argsort(-strength, kind="stable")[:MOST_CANDIDATES]
    candidates, block, count = candidates[best], np.vstack([own[best], aims]), len(best)
    gram, needed = block @ block.T, np.array([thresholds[k] for k in candidates.tolist()]) ** 2
    while len(chosen) < most and (df := len(places) - len(given) - len(chosen) - 1) > 2:
        left = np.diag(gram)
        live = np.outer(left[:count] > 1e-6, left[count:] > 1e-9)
        shares = live * gram[:count, count:] ** 2 / np.outer(left[:count], left[count:]).clip(1e-15)
        share = shares.max(axis=1).clip(max=1 - 1e-9)
        margins = df * share / (1 - share) / needed
        if margins[pick := int(margins.argmax())] < 1:
            break
        chosen.append(int(candidates[pick]))
        gram = gram - np.outer(gram[pick], gram[pick]) / gram[pick, pick]
    return chosen
