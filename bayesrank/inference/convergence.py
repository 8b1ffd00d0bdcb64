"""R-hat, effective sample size and divergences, and what they mean in plain words."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats

MOST_R_HAT = 1.01
# In a healthy default run the worst of so many values passes 1.01 by chance alone.
_MANY_VALUES, _MOST_R_HAT_OF_MANY = 5000, 1.02
LEAST_ESS = 400
_SUSPECTS = 24  # of a long variable, the values checked in full for each sign of trouble
_COLUMNS_AT_ONCE = 256


@dataclass(frozen=True)
class Convergence:
    """The worst of a trace's checks, and the values at which they are found."""

    r_hat: float
    r_hat_at: str
    ess: float
    """The least bulk effective sample size."""
    ess_at: str
    divergences: int
    most_r_hat: float

    @classmethod
    def measure(cls, trace: xr.DataTree) -> Self:
        """Take ArviZ's rank-normalised R-hat and bulk ESS, over every value that could be worst."""
        names, columns = [], []
        variables = trace["posterior"].data_vars
        for name, variable in variables.items():
            flat = variable.values.reshape(*variable.shape[:2], -1)
            for position in _suspects(flat):
                if np.ptp(flat[..., position]) > 0 or flat.shape[-1] == 1:
                    names.append(_label(str(name), variable, position))
                    columns.append(flat[..., position])
        draws = np.array(columns)
        if draws.shape[1] == 1:  # ArviZ needs two chains; halves serve
            half = draws.shape[2] // 2
            draws = draws[..., : 2 * half].reshape(len(draws), 2, half)
        with np.errstate(all="ignore"):
            r_hat = np.nan_to_num(array_stats.rhat(draws), nan=math.inf)
            ess = np.nan_to_num(array_stats.ess(draws))
        divergences = int(trace["sample_stats"]["diverging"].sum())
        worst, least = int(r_hat.argmax()), int(ess.argmin())
        n_values = sum(math.prod(variable.shape[2:]) for variable in variables.values())
        limit = MOST_R_HAT if n_values <= _MANY_VALUES else _MOST_R_HAT_OF_MANY
        found = float(r_hat[worst]), names[worst], float(ess[least]), names[least]
        return cls(*found, divergences, limit)

    @classmethod
    def of_trace(cls, trace: xr.DataTree) -> Self:
        """The checks that were kept in a trace."""
        return cls(*(trace["sample_stats"].attrs[field.name] for field in fields(cls)))

    def keep_in(self, trace: xr.DataTree) -> None:
        trace["sample_stats"].attrs.update(asdict(self))

    @property
    def mixed(self) -> bool:
        return self.r_hat <= self.most_r_hat and self.ess >= LEAST_ESS

    @property
    def ok(self) -> bool:
        return self.mixed and not self.divergences

    def problems(self) -> tuple[str, ...]:
        found = {
            f"The chains disagree about {self.r_hat_at}: R-hat is {self.r_hat:.3f}, and should be "
            f"at most {self.most_r_hat}. Fit again with more draws.": self.r_hat > self.most_r_hat,
            f"The draws of {self.ess_at} are worth only {self.ess:.0f} independent ones, too few "
            "for steady intervals. Fit again with more draws.": self.ess < LEAST_ESS,
            f"The sampler diverged in {self.divergences} draws, so it may have missed part of the "
            "posterior. Fit again with narrower priors, and with tune left at its default, which "
            "lets the sampler take smaller steps.": self.divergences > 0,
        }
        return tuple(message for message, applies in found.items() if applies)


def _suspects(draws: np.ndarray) -> np.ndarray:
    """The columns whose half-chains differ most in mean or in spread, or that move slowest.

    These plain statistics cost a small part of the rank-normalised ones, and follow them closely.
    """
    n_chains, n_draws, n_columns = draws.shape
    if n_columns <= 3 * _SUSPECTS:
        return np.arange(n_columns)
    signs = np.empty((3, n_columns))
    half = n_draws // 2
    for first in range(0, n_columns, _COLUMNS_AT_ONCE):
        part = slice(first, first + _COLUMNS_AT_ONCE)
        centred = draws[:, : 2 * half, part].astype(np.float32).reshape(2 * n_chains, half, -1)
        centred -= centred.mean(axis=(0, 1))
        variance = np.einsum("cdk,cdk->k", centred, centred) + 1e-30
        signs[0, part] = centred.mean(axis=1).var(axis=0) / variance
        signs[1, part] = np.abs(centred).mean(axis=1).var(axis=0) / variance
        signs[2, part] = np.einsum("cdk,cdk->k", centred[:, 2:], centred[:, :-2]) / variance
    return np.unique(np.argsort(signs)[:, -_SUSPECTS:])


def _label(name: str, variable: xr.DataArray, position: int) -> str:
    where = zip(
        variable.dims[2:], np.unravel_index(position, variable.shape[2:] or 1), strict=False
    )
    labels = ", ".join(str(variable[dim].values[at]) for dim, at in where)
    return f"{name}[{labels}]" if labels else name
