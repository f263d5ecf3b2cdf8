"""How Mosaic's kernels are compiled."""

import numpy as np
from numpy.typing import NDArray

from imputers.numerics.kernels import kernel_with

Singles = NDArray[np.float32]

# Sums may be reordered, which lets them vectorise; NaN keeps its meaning.
kernel = kernel_with("contract", "reassoc")
