"""A posterior, whichever method gave it: its draws, and summaries of contrasts among them."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayesrank.likelihoods.draws import normal_quantiles
from bayesrank.numerics.prediction import keyed_values
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.tables import summary_of_draws

if TYPE_CHECKING:
    import xarray as xr

_ROWS_AT_ONCE = 512
_MOST_RANKED_VALUES = 50_000_000  # past this, ranks come from thinned draws
_LEAST_RANKED_DRAWS = 400


class Posterior(ABC):
    """Variables have the names that `build()` gives them."""

    @property
    @abstractmethod
    def variables(self) -> Collection[str]: ...

    @property
    @abstractmethod
    def n_draws(self) -> int: ...

    @abstractmethod
    def draws(self, name: str) -> np.ndarray:
        """A read-only view of a variable's draws, along the first axis."""

    @abstractmethod
    def to_trace(self) -> "xr.DataTree":
        """The draws, as ArviZ lays them out; the caller may add groups to it."""

    @abstractmethod
    def diagnose(self) -> Diagnosis:
        """Whether the computation worked."""

    def figures(self) -> dict[str, Any]:
        """The figures behind `diagnose()`, for a table of several fits."""
        return {}

    def mean(self, name: str) -> np.ndarray:
        return self.draws(name).mean(axis=0)

    def summary(self, contrasts: Contrasts, index: pd.Index, prob: float) -> pd.DataFrame:
        """The mean, SD and equal-tailed interval of each contrast."""
        baseline, rows = contrasts.baseline, np.arange(len(contrasts))
        parts = np.split(rows, rows[_ROWS_AT_ONCE::_ROWS_AT_ONCE])
        levels = (
            None if baseline is None else baseline.levels(self._levels(contrasts, baseline.weights))
        )
        summaries = []
        for part in parts:
            values = self.contrast_draws(contrasts.take(part), part)
            if baseline is not None and levels is not None:
                values -= levels[baseline.pool[part]]
            summaries.append(summary_of_draws(values, prob))
        return pd.concat(summaries).set_axis(index)

    def joint_draws(self, contrasts: Contrasts) -> np.ndarray:
        """Draws by rows, for ranks, without the baseline; many rows get thinned draws."""
        kept = max(_MOST_RANKED_VALUES // len(contrasts), _LEAST_RANKED_DRAWS)
        every = max(self.n_draws // kept, 1)
        return self.contrast_draws(contrasts, np.arange(len(contrasts)), every).T

    def contrast_draws(
        self, contrasts: Contrasts, keys: np.ndarray | None = None, every: int = 1
    ) -> np.ndarray:
        """Rows by draws, without the baseline. `keys` number the rows, for their unseen levels."""
        total = None
        for name, weights in contrasts.weights.items():
            part = _product(weights, self.draws(name)[::every])
            total = part if total is None else np.add(total, part, out=total)
        assert total is not None
        for stream, (name, multiple) in enumerate(contrasts.unseen.items()):
            assert keys is not None
            cases = np.arange(self.n_draws)[::every].copy()
            z = keyed_values(pd.util.hash_array(keys), stream, cases, normal_quantiles())
            total += multiple[:, None] * self.draws(name)[::every] * z
        return total

    def _levels(self, contrasts: Contrasts, means: csr_array) -> np.ndarray:
        """Pools by draws: the baselines."""
        known = {name: means @ weights for name, weights in contrasts.weights.items()}
        levels = self.contrast_draws(Contrasts(known))
        if contrasts.unseen:
            rows = np.unique(means.indices)
            none = {name: 0 * weights[rows] for name, weights in contrasts.weights.items()}
            unseen = Contrasts(none, None, contrasts.take(rows).unseen)
            levels += means[:, rows] @ self.contrast_draws(unseen, rows)
        return levels


def _product(weights: csr_array, draws: np.ndarray) -> np.ndarray:
    """`weights @ draws.T`, without a copy of the draws that it does not need."""
    if weights.shape[0] == 1:
        return (draws @ weights.toarray()[0])[None]
    used, column = np.unique(weights.indices, return_inverse=True)
    compact = csr_array((weights.data, column, weights.indptr), (weights.shape[0], len(used)))
    return compact @ draws.T[used]
