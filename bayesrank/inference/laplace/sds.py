"""The marginal posterior of a random term's SD, from how far its coefficients are shrunk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_COARSE = np.linspace(-14, 7, 169)  # log(SD / the current one)
_FINE = np.linspace(0, 1, 400)
_NEGLIGIBLE = 16.0  # in log density below the peak


@dataclass(frozen=True, eq=False)
class SDPosterior:
    """The term is taken as ν = freedom / ρ contrasts, each with the same shrinkage factor ρ.

    With t = (SD / sd)² and D = 1 + ρ (t - 1), the marginal log-likelihood is then
    -ν/2 · log D + squares/2 · (t - 1) / D. Its slope at `sd` is right however the ρ differ.
    """

    sd: float
    """The SD at which the other fields were measured."""
    squares: float
    """u'Qu / sd², for the term's mean coefficients u."""
    freedom: float
    """The effective number of coefficients: the sum of the shrinkage factors."""
    reliability: float
    """ρ: the data's part in the precision of a typical contrast."""
    scale: float
    power: float = 2.0
    """With `scale`, the `SDPrior`."""

    def shift(self, log_ratio: np.ndarray) -> np.ndarray:
        """(t - 1) / 2D: the change in ρ, in units of log SD. The means are linear in it."""
        excess = np.expm1(2 * log_ratio)
        return excess / (2 + 2 * self.reliability * excess)

    @property
    def step(self) -> float:
        """The change in log SD at which ρ is its posterior mean."""
        log_ratio, weight = self._grid
        mean = weight @ self.shift(log_ratio)
        return float(np.log1p(2 * mean / (1 - 2 * self.reliability * mean)) / 2)

    @property
    def variance(self) -> float:
        """Of the log SD."""
        log_ratio, weight = self._grid
        return float(weight @ (log_ratio - weight @ log_ratio) ** 2)

    def score(self, log_ratio: float) -> float:
        """The slope of the log density."""
        ratio = np.exp(2 * log_ratio)
        spread = 1 + self.reliability * (ratio - 1)
        fit = self.squares / spread**2 - self.freedom / spread
        return float(1 + ratio * fit - self._in_scales(log_ratio) ** self.power)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Of log(SD / sd)."""
        log_ratio, weight = self._grid
        return np.interp(levels, np.cumsum(weight) - weight / 2, log_ratio)

    def _in_scales(self, log_ratio: np.ndarray | float) -> np.ndarray:
        return self.sd / self.scale * np.exp(log_ratio)

    def _log_density(self, log_ratio: np.ndarray) -> np.ndarray:
        spread = np.log1p(self.reliability * np.expm1(2 * log_ratio))
        prior = log_ratio - self._in_scales(log_ratio) ** self.power / self.power
        fit = self.squares * self.shift(log_ratio) - self.freedom / self.reliability * spread / 2
        return fit + prior

    @cached_property
    def _grid(self) -> tuple[np.ndarray, np.ndarray]:
        grid = _COARSE
        for _ in range(2):
            density = self._log_density(grid)
            (kept,) = np.nonzero(density > density.max() - _NEGLIGIBLE)
            low, high = grid[max(kept[0] - 1, 0)], grid[min(kept[-1] + 1, len(grid) - 1)]
            grid = low + (high - low) * _FINE
        density = self._log_density(grid)
        weight = np.exp(density - density.max())
        return grid, weight / weight.sum()
