"""Find the nearest rows by brute force, laid out so that every pass is vectorised."""

import numpy as np
from numpy.typing import NDArray

from imputers.numerics.kernels import kernel
from imputers.numerics.randomness import sample_rows
from imputers.table.codecs import Floats
from imputers.table.encoding import Encoded

Singles = NDArray[np.float32]

# Each gap is compared with every donor, so their number is bounded to keep the time linear.
MOST_DONORS = 6_000
MOST_DONOR_CELLS = 600_000
LARGEST_FINITE = 0x7F7FFFFF  # as the bits of a single-precision number


def donor_rows(table: Encoded, seed: int) -> NDArray[np.intp]:
    return sample_rows(table, min(MOST_DONORS, MOST_DONOR_CELLS // table.n_columns), seed)


def by_column(values: NDArray[np.generic]) -> Singles:
    return np.array(values.T, dtype=np.float32, order="C")


def barriers(unknown: NDArray[np.bool_]) -> Singles:
    """For each column, distances to start from: infinite for the donors that lack it."""
    return by_column(np.where(unknown, np.inf, 0.0))


@kernel
def measure(row: Floats, weights: Floats, donors: Singles, distances: Singles) -> None:
    """Add each donor's weighted squared differences from `row`, over its known numbers."""
    for column in range(len(row)):
        if weights[column] > 0 and not np.isnan(row[column]):
            value, weight = np.float32(row[column]), np.float32(weights[column])
            for donor in range(len(distances)):
                difference = donors[column, donor] - value
                distances[donor] += weight * difference * difference


@kernel
def select(bits: NDArray[np.int32], k: int, found: NDArray[np.uint32]) -> int:
    """List the k nearest donors, and any as near as the last of them. Return their number.

    `bits` are the distances seen as integers, which keeps their order. Halving the range and
    counting has no branch to mispredict, and beats a partial sort several times over.
    """
    low, high = -1, LARGEST_FINITE
    while high - low > 1:
        limit, count = np.int32((low + high) // 2), np.int32(0)
        for donor in range(len(bits)):
            count = np.int32(count + np.int32(bits[donor] <= limit))
        if count < k:
            low = int(limit)
        else:
            high = int(limit)
            if count == k:
                break
    n_found = 0
    for donor in range(len(bits)):
        if bits[donor] <= high:
            found[n_found] = donor
            n_found += 1
    return n_found
