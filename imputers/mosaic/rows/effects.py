"""What a column of many categories says about a number: each category's mean."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from imputers.table.codecs import Codes, Floats
from imputers.table.kinds import MAX_CATEGORIES

FOLDS = 10
PRIOR_ROWS = 1.0


@dataclass(frozen=True)
class Effects:
    means: Floats  # columns by categories, shrunk to 0; the last place is for a gap

    @classmethod
    def learn(cls, codes: Codes, values: Floats, rng: np.random.Generator) -> tuple[Self, Floats]:
        """The effects, and for each row those found without its part of the rows."""
        folds, held_out = rng.permutation(len(codes)) % FOLDS, np.zeros(codes.shape)
        for fold in range(FOLDS if codes.size else 0):
            inside = folds == fold
            held_out[inside] = cls._of(codes[~inside], values[~inside]).predict(codes[inside])
        return cls._of(codes, values), held_out

    @classmethod
    def _of(cls, codes: Codes, values: Floats) -> Self:
        sums, counts = np.zeros((2, codes.shape[1], MAX_CATEGORIES + 1))
        places = np.arange(codes.shape[1]), codes
        np.add.at(sums, places, values[:, None] * (codes >= 0))
        np.add.at(counts, places, 1)
        return cls(sums / (counts + PRIOR_ROWS))

    def predict(self, codes: Codes) -> Floats:
        return self.means[np.arange(codes.shape[1]), codes]
