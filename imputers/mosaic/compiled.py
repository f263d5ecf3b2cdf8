"""How Mosaic's kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Singles = NDArray[np.float32]

# Sums may be reordered, which lets them vectorise; NaN keeps its meaning.
kernel: Callable[[Any], Any] = njit(
    nogil=True, cache=True, error_model="numpy", fastmath={"contract", "reassoc"}
)
