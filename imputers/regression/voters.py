"""A category by the vote of the ten nearest rows that have one."""

import numpy as np
from numpy.typing import NDArray

from imputers.numerics.kernels import kernel
from imputers.regression.nearest import Singles, barriers, by_column, measure, select
from imputers.table.codecs import Codes, Floats
from imputers.table.encoding import Encoded

N_VOTERS = 10
MISMATCH = 2.0  # the mean squared difference between two values of a standardised number


class Voters:
    """Rows with their numbers filled, and their categories as observed."""

    def __init__(self, donors: Encoded, positions: NDArray[np.intp]) -> None:
        self.positions = positions
        self.numbers = by_column(donors.numbers)
        self.codes = np.array(donors.codes.T, order="C")
        self.barriers = barriers(donors.codes < 0)

    def vote(self, rows: Encoded, category: int) -> tuple[Floats, NDArray[np.intp]]:
        """Each row's shares for the levels of a category, and the last row's voters."""
        counts = np.zeros((len(rows), rows.n_levels[category]))
        found = np.empty(len(self.positions), np.uint32)
        donors = (self.numbers, self.codes, self.barriers[category])
        weights = np.ones(rows.n_numbers)
        n_found = _vote(
            rows.numbers, rows.codes, category, N_VOTERS, weights, *donors, counts, found
        )
        return counts / counts.sum(axis=1, keepdims=True), self.positions[found[:n_found]]


@kernel
def _vote(
    numbers: Floats,
    codes: Codes,
    category: int,
    k: int,
    weights: Floats,
    donor_numbers: Singles,
    donor_codes: Codes,
    barrier: Singles,
    counts: Floats,
    found: NDArray[np.uint32],
) -> int:
    distances, n_found = np.empty(len(barrier), np.float32), 0
    bits, mismatch, match = distances.view(np.int32), np.float32(MISMATCH), np.float32(0)
    for row in range(len(counts)):
        for donor in range(len(distances)):
            distances[donor] = barrier[donor]
        measure(numbers[row], weights, donor_numbers, distances)
        for column in range(codes.shape[1]):
            code = codes[row, column]
            for donor in range(len(distances) if code >= 0 else 0):
                distances[donor] += match if donor_codes[column, donor] == code else mismatch
        n_found = select(bits, k, found)
        for place in range(n_found):
            counts[row, donor_codes[category, found[place]]] += 1.0
    return n_found
