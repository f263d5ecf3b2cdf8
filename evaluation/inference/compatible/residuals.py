"""The density of an outcome's residuals, where they are skewed, long-tailed or fan out.

Under a normal density, a covariate would be pulled far out to explain every large outcome, and its
effect overstated. So the prediction and the residual get a mixture of bivariate normals.
"""

import numpy as np

from imputers.table.codecs import Floats

# Jarque and Bera's statistic plus Koenker's, on 3 degrees of freedom, that normal residuals stay
# under.
NOT_NORMAL = 25.0
PARTS, FIRST_ROUNDS, LATER_ROUNDS, MOST_ROWS = 4, 25, 3, 5_000
LEAST_VARIANCE = 0.01  # of a part, where both coordinates have a variance of 1


class ResidualDensity:
    """Residuals come in units of their deviation. Each fit starts from the one before."""

    def __init__(self) -> None:
        self.normal, self.centre, self.size = True, 0.0, 1.0
        self.shares: Floats | None = None  # parts × rows
        self.parts: Floats

    def learn(self, means: Floats, residuals: Floats, rng: np.random.Generator) -> None:
        self.centre, self.size = means.mean(), means.std() + 1e-9
        x, y = (means - self.centre) / self.size, (residuals - residuals.mean()) / residuals.std()
        squares = y * y
        skew, excess = np.mean(squares * y), np.mean(squares * squares) - 3
        fanning = np.mean(squares * x) ** 2 / max(excess + 2, 0.1)
        self.normal = len(y) * (skew**2 / 6 + excess**2 / 24 + fanning) < NOT_NORMAL
        if self.normal:
            return
        x, y = (values[:: len(x) // MOST_ROWS + 1] for values in (x, residuals))
        rounds = LATER_ROUNDS
        if self.shares is None:
            rounds, ranks = FIRST_ROUNDS, y.argsort().argsort()
            self.shares = np.eye(PARTS)[:, ranks * PARTS // len(y)]
        weights = rng.exponential(
            size=len(y)
        )  # a Bayesian bootstrap, for the doubt about the shape
        powers = np.array([np.ones_like(x), x, y, x * x, x * y, y * y])
        for _ in range(rounds):
            # Each part has half a row more, spread like the whole, so that none can die out.
            sums = (powers * weights) @ self.shares.T + np.array([1, 0, 0, 1, 0, 1])[:, None] / 2
            mean_x, mean_y, xx, xy, yy = sums[1:] / sums[0]
            var_x, cross = xx - mean_x**2 + LEAST_VARIANCE, xy - mean_x * mean_y
            var_y = yy - mean_y**2 - cross**2 / var_x + LEAST_VARIANCE
            self.parts = np.array([sums[0], mean_x, var_x, mean_y, cross / var_x, var_y]).T
            joint = self._densities(x, y)[1] + 1e-300
            self.shares = joint / joint.sum(axis=0)

    def log_density(self, means: Floats, residuals: Floats) -> Floats:
        """Up to a constant."""
        if self.normal:
            return residuals**2 / -2
        alone, joint = self._densities((means - self.centre) / self.size, residuals)
        # A trace of the normal density leads back from where no part reaches.
        return np.logaddexp(
            np.log(joint.sum(axis=0) + 1e-300) - np.log(alone.sum(axis=0) + 1e-100),
            residuals**2 / -2 - 7,
        )

    def _densities(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """For each part: that of the prediction, and that of both."""
        alone, joint = np.empty((2, PARTS, *np.broadcast_shapes(x.shape, y.shape)))
        for part, (weight, mean_x, var_x, mean_y, slope, var_y) in enumerate(self.parts):
            off = x - mean_x
            alone[part] = weight / np.sqrt(var_x) * np.exp(off**2 / (-2 * var_x))
            joint[part] = (
                alone[part]
                / np.sqrt(var_y)
                * np.exp((y - mean_y - slope * off) ** 2 / (-2 * var_y))
            )
        return alone, joint
