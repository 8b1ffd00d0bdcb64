"""A posterior whose coefficients are Gaussian."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import ndtr

from bayesrank.inference.laplace.accuracy import Accuracy
from bayesrank.inference.laplace.covariance import Covariance
from bayesrank.numerics.variances import Baseline
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.diagnosis import Diagnosis
from bayesrank.results.posterior import Posterior
from bayesrank.results.tables import normal_table

if TYPE_CHECKING:
    import xarray as xr

_VALUES_AT_ONCE = 2_000_000
_MOST_DOUBLES = 5_000_000  # a variable's draws past this are float32
_RANKED_VALUES, _LEAST_RANKED_DRAWS = 200_000, 600


@dataclass(frozen=True, eq=False)
class GaussianPosterior(Posterior):
    """A draw of the parameters is `centre` ± a deviation + `response @ shifts[draw]`.

    The deviations have `covariance`, and the last part is what the draw's SDs change.
    """

    sizes: Mapping[str, int]
    """The Gaussian variables, in their order among the parameters."""
    labels: Mapping[str, pd.Index]
    """For each that is not one number, its levels, under the name of their dimension."""
    centre: np.ndarray
    covariance: Covariance
    sd_names: tuple[str, ...]
    sds: np.ndarray
    """Draws by random terms, as is `shifts`."""
    shifts: np.ndarray
    response: np.ndarray
    seed: int
    accuracy: Accuracy

    @property
    def variables(self) -> Collection[str]:
        return {*self.sizes, *self.sd_names}

    @property
    def n_draws(self) -> int:
        return len(self.sds)

    def mean(self, name: str) -> np.ndarray:
        if name in self.sd_names:
            return super().mean(name)
        return self._shaped(name, self.centre[self._slices[name]].copy())

    def draws(self, name: str) -> np.ndarray:
        if name not in self._drawn:
            if name in self.sd_names:
                values = self.sds[:, self.sd_names.index(name)].copy()
            else:
                rows = self._matrix(Contrasts.of_variable(name, self.sizes[name]))
                values = self._shaped(name, self._draws_of(rows, self.n_draws))
            values.flags.writeable = False
            self._drawn[name] = values
        return self._drawn[name]

    def summary(self, contrasts: Contrasts, index: pd.Index, prob: float) -> pd.DataFrame:
        rows, baseline = self._matrix(contrasts), contrasts.baseline
        estimate, response = rows @ self.centre, rows @ self.response
        unseen = self._unseen_variance(contrasts)
        if baseline is not None:
            estimate, response = baseline.subtract(estimate), baseline.subtract(response)
            unseen = baseline.variances(unseen) if contrasts.unseen else unseen
        of_sds = (response @ (self.shifts.T @ self.shifts / self.n_draws) * response).sum(axis=1)
        sd = np.sqrt(self._variances(contrasts, rows) + of_sds + unseen)
        p_positive = ndtr(estimate / np.maximum(sd, 1e-300))
        return normal_table(index, estimate, sd, prob).assign(p_positive=p_positive)

    def joint_draws(self, contrasts: Contrasts) -> np.ndarray:
        count = min(self.n_draws, max(_RANKED_VALUES // len(contrasts), _LEAST_RANKED_DRAWS))
        has_few = self.covariance.own.shape[1] < self.covariance.root.shape[1]
        if has_few and (own := self._own_parts(contrasts)) is not None:
            values = self._with_fresh_own_parts(contrasts, own, _LEAST_RANKED_DRAWS)
        else:
            values = self._draws_of(self._matrix(contrasts), count)
        if contrasts.unseen:
            rng, sd = np.random.default_rng(self.seed + 1), self._unseen_variance(contrasts) ** 0.5
            for draw in values:
                draw += sd * rng.standard_normal(len(sd))
        return values

    def to_trace(self) -> "xr.DataTree":
        import xarray as xr  # slow to load

        dims = {name: (levels.name,) for name, levels in self.labels.items()}
        variables = {
            name: (("chain", "draw", *dims.get(name, ())), self.draws(name)[None])
            for name in (*self.sizes, *self.sd_names)
        }
        coords = {levels.name: np.fromiter(levels, object) for levels in self.labels.values()}
        coords |= {"chain": np.arange(1), "draw": np.arange(self.n_draws)}
        return xr.DataTree.from_dict({"posterior": xr.Dataset(variables, coords)})

    def diagnose(self) -> Diagnosis:
        return self.accuracy.diagnosis()

    @cached_property
    def _slices(self) -> dict[str, slice]:
        ends = np.cumsum(list(self.sizes.values())).tolist()
        pairs = zip(self.sizes.items(), ends, strict=True)
        return {name: slice(end - size, end) for (name, size), end in pairs}

    @cached_property
    def _drawn(self) -> dict[str, np.ndarray]:
        return {}

    def _shaped(self, name: str, values: np.ndarray) -> Any:
        return values if name in self.labels else values[..., 0]

    def _matrix(self, contrasts: Contrasts) -> csr_array:
        """Rows by all the parameters."""
        weights, count = contrasts.weights, len(contrasts)
        parts = [weights.get(name, csr_array((count, size))) for name, size in self.sizes.items()]
        return hstack(parts, format="csr")

    def _unseen_variance(self, contrasts: Contrasts) -> np.ndarray:
        parts = (
            each**2 * np.mean(self.draws(name) ** 2) for name, each in contrasts.unseen.items()
        )
        return sum(parts, np.zeros(len(contrasts)))

    def _variances(self, contrasts: Contrasts, rows: csr_array) -> np.ndarray:
        """Given the SDs.

        With a random root, the part of an item's deviation that its own right side explains has
        a known variance, and only the remainder is left to chance (Rao-Blackwellisation).
        """
        covariance, baseline = self.covariance, contrasts.baseline
        root, solved = covariance.root, covariance.solved
        first_solved = len(root) - len(solved)
        is_single = baseline is None and (np.diff(rows.indptr) == 1).all()
        if is_single and (rows.indices >= first_solved).all():
            return rows.data**2 * solved[rows.indices - first_solved]
        own = self._own_parts(contrasts)
        if own is None:
            return sum(map(_squares, self._remainders(rows, baseline)), np.zeros(len(contrasts)))
        squares = sum(map(_squares, self._remainders(rows, baseline, own)))
        return covariance.of_own_parts(own) + squares * root.shape[1] / covariance.own.shape[1]

    def _remainders(
        self, rows: csr_array, baseline: Baseline | None, own: csr_array | None = None
    ) -> Iterator[np.ndarray]:
        """The rows' values in the root's columns, less their own parts, a few columns at a time."""
        root, own_root = self.covariance.root, self.covariance.own
        columns, step = (root if own is None else own_root).shape[1], _VALUES_AT_ONCE // len(root)
        for first in range(0, columns, step := max(step, 1)):
            part = slice(first, min(first + step, columns))
            values = rows @ root[:, part]
            values = values if baseline is None else baseline.subtract(values)
            yield values if own is None else values - own @ own_root[:, part]

    def _own_parts(self, contrasts: Contrasts) -> csr_array | None:
        """Rows by nodes: each row's weights on its own item, if each has one."""
        strength, baseline = contrasts.weights.get("strength"), contrasts.baseline
        if self.covariance.is_exact or strength is None or (np.diff(strength.indptr) != 1).any():
            return None
        own = self.covariance.on_nodes(strength, contrasts.weights.get("drift"))
        return own if baseline is None else csr_array(diags_array(baseline.own_weight) @ own)

    def _with_fresh_own_parts(self, contrasts: Contrasts, own: csr_array, count: int) -> np.ndarray:
        """Draws by rows of different items, from few columns: only the remainders repeat."""
        rows, rng = self._matrix(contrasts), np.random.default_rng(self.seed + 2)
        remainders = np.hstack([*self._remainders(rows, None, own)]).T
        values = rng.standard_normal((count, len(contrasts)))
        values *= np.sqrt(self.covariance.of_own_parts(own))
        values += np.resize(remainders, values.shape) * np.sqrt(self.covariance.root.shape[1])
        return values + rows @ self.centre

    def _draws_of(self, rows: csr_array, count: int) -> np.ndarray:
        """The first `count` draws, by rows. They come in pairs, with opposite deviations."""
        root, pairs = self.covariance.root, -(-count // 2)
        kind = np.float32 if count * rows.shape[0] > _MOST_DOUBLES else np.float64
        values, normals = np.empty((count, rows.shape[0]), kind), None
        if self.covariance.is_exact:
            normals = np.random.default_rng(self.seed).standard_normal((pairs, len(root)))
        step = max(_VALUES_AT_ONCE // count, 1)
        for first in range(0, rows.shape[0], step):
            part, drawn = rows[first : first + step], values[:, first : first + step]
            of_root = (part.astype(root.dtype) @ root).T
            deviations = (
                of_root[:pairs] * len(of_root) ** 0.5 if normals is None else normals @ of_root
            )
            drawn[:] = part @ self.centre + self.shifts[:count] @ (part @ self.response).T
            drawn[::2] += deviations
            drawn[1::2] -= deviations[: count // 2]
        return values


def _squares(values: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", values, values)
