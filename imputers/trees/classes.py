"""Cut a numerical column into the classes that its tree predicts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imputers.table.codecs import Floats


@dataclass(frozen=True)
class Ranges:
    """round(√distinct values) ranges that hold about equally many of the observed values.

    >>> Ranges.learn(np.array([1.0, 2, 3, 4, 5, 6, 7, 8, 9]))
    Ranges(lows=array([1., 4., 7.]), highs=array([3., 6., 9.]))
    """

    lows: Floats
    highs: Floats

    @classmethod
    def learn(cls, observed: Floats) -> Self:
        values, counts = np.unique(observed, return_counts=True)
        n_classes, below = round(len(values) ** 0.5), np.cumsum(counts)[:-1]
        wanted = np.arange(1, n_classes) * len(observed) / n_classes
        # Equal values stay together, so a cut takes the nearest place between different ones.
        cuts = np.unique(np.searchsorted((below[:-1] + below[1:]) / 2, wanted))
        return cls(values[np.append(0, cuts + 1)], values[np.append(cuts, -1)])

    def __len__(self) -> int:
        return len(self.lows)

    def classify(self, values: Floats) -> NDArray[np.intp]:
        """A value between two ranges, as an early fill may be, joins the nearer."""
        return np.searchsorted((self.highs[:-1] + self.lows[1:]) / 2, values)
