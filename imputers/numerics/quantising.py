"""Remove the last bits of scaled numbers, in which a change of units would show.

Real tables are full of ties, between distances and between splits. On a binary grid a table is
the same bit for bit in any units, and so every tie falls the same way.
"""

import numpy as np

from imputers.table.encoding import Encoded

STEPS = 2.0**28  # in a standard deviation


def on_grid(table: Encoded, steps: float = STEPS) -> Encoded:
    """A copy of the table, which the caller may fill in place."""
    numbers = table.numbers * steps
    np.rint(numbers, out=numbers)
    numbers /= steps
    return Encoded(numbers, table.codes.copy(), table.n_levels)
