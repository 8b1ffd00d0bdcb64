"""Anderson's acceleration of a fixed-point iteration."""

from collections import deque

import numpy as np

_DEPTH = 4
_MOST_WEIGHT = 20.0  # of the differences; more is extrapolation from noise


class Anderson:
    """Mixes the last few results, with the weights that make their residuals cancel best."""

    def __init__(self) -> None:
        self._history: deque[tuple[list[np.ndarray], np.ndarray]] = deque(maxlen=_DEPTH)

    def mix(self, result: list[np.ndarray], residual: np.ndarray) -> list[np.ndarray]:
        """The next point, from what the map made of the last and how far that moved it."""
        history = self._history
        if history and np.linalg.norm(residual) > 2 * np.linalg.norm(history[-1][1]):
            history.clear()
        earlier = list(history)
        history.append((result, residual))
        if not earlier:
            return result
        differences = np.array([residual - old for _, old in earlier])
        weights = np.linalg.lstsq(differences @ differences.T, differences @ residual, 1e-6)[0]
        weights /= max(1.0, np.abs(weights).sum() / _MOST_WEIGHT)
        mixed = [(1 - weights.sum()) * part for part in result]
        for weight, (old, _) in zip(weights, earlier, strict=True):
            for total, part in zip(mixed, old, strict=True):
                total += weight * part
        return mixed
