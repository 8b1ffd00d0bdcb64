"""R-hat, effective sample size and divergences, and what they mean in plain words."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats
from scipy.special import ndtri

from bayesrank.errors import Option

MOST_R_HAT = 1.01
# In a healthy default run the worst of so many values passes 1.01 by chance alone.
_MANY_VALUES, _MOST_R_HAT_OF_MANY = 5000, 1.02
LEAST_ESS = 400
_NEAR_MISS = 0.01
_SUSPECTS = 24  # of a long variable, the values checked in full for each sign of trouble
_COLUMNS_AT_ONCE = 256

_MORE_DRAWS = {
    "": "Fit again with more draws.",
    "draws": "The run was not lengthened, since "
    + Option.named("draws")
    + " was set. Leave that out, or raise it.",
    "memory": "The run was not lengthened further, since its draws would fill gigabytes of "
    "memory. If there is room, raise " + Option.named("draws") + ".",
    "retries": "Sampling has been repeated twice already. Only you can say whether it is worth "
    "more time; if so, raise " + Option.named("draws") + ".",
}
_FINER_STEPS = {
    "": "Fit again.",
    "tune": "It did not try smaller steps, since "
    + Option.named("tune")
    + " was set. Leave that out.",
    "retries": "Sampling has been repeated twice already. Narrower priors may help, but they "
    "change the model, so the choice is yours.",
}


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
    why_no_longer: str = ""
    """Why the sampler did not go on to a longer run: a key of `_MORE_DRAWS`."""
    why_no_finer: str = ""
    """Nor to smaller steps: a key of `_FINER_STEPS`. An older saved fit holds neither."""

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
        r_hat, ess = _rank_statistics(draws)
        divergences = int(trace["sample_stats"]["diverging"].sum())
        worst, least = int(r_hat.argmax()), int(ess.argmin())
        n_values = sum(math.prod(variable.shape[2:]) for variable in variables.values())
        limit = MOST_R_HAT if n_values <= _MANY_VALUES else _MOST_R_HAT_OF_MANY
        found = float(r_hat[worst]), names[worst], float(ess[least]), names[least]
        return cls(*found, divergences, limit)

    @classmethod
    def of_trace(cls, trace: xr.DataTree) -> Self:
        """The checks that were kept in a trace."""
        kept = trace["sample_stats"].attrs
        return cls(**{field.name: kept[field.name] for field in fields(cls) if field.name in kept})

    def keep_in(self, trace: xr.DataTree) -> None:
        trace["sample_stats"].attrs.update(asdict(self))

    @property
    def mixed(self) -> bool:
        return self.r_hat <= self.most_r_hat and self.ess >= LEAST_ESS

    @property
    def is_near_miss(self) -> bool:
        """Whether R-hat alone fails, and by as little as the worst of many values may by chance."""
        is_close = self.most_r_hat < self.r_hat <= self.most_r_hat + _NEAR_MISS
        return is_close and self.ess >= LEAST_ESS and not self.divergences

    @property
    def ok(self) -> bool:
        return self.mixed and not self.divergences

    def problems(self) -> tuple[str, ...]:
        longer, found = _MORE_DRAWS[self.why_no_longer], []
        if self.r_hat > self.most_r_hat:
            found.append(
                f"The chains disagree about {self.r_hat_at}: R-hat is {self.r_hat:.3f}, and should "
                f"be at most {self.most_r_hat}."
            )
        if self.ess < LEAST_ESS:
            found.append(
                f"The draws of {self.ess_at} are worth only {self.ess:.0f} independent ones, too "
                "few for steady intervals."
            )
        if found:
            found[-1] = found[-1] + " " + longer
        if self.divergences:
            found.append(
                f"The sampler diverged in {self.divergences} draws, so it may have missed part of "
                "the posterior. " + _FINER_STEPS[self.why_no_finer]
            )
        return tuple(found)


def _rank_statistics(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ArviZ's R-hat and bulk ESS of values by chains by draws, with the ranks taken all at once."""
    half = draws.shape[2] // 2
    halves = np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)
    bulk = _normal_scores(halves)
    folded = _normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
    with np.errstate(all="ignore"):
        r_hat = np.fmax(*(array_stats.rhat(each, method="identity") for each in (bulk, folded)))
        ess = array_stats.ess(bulk, method="identity")
    return np.nan_to_num(r_hat, nan=math.inf), np.nan_to_num(ess)


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    """Φ⁻¹((rank - 3/8) / (n + 1/4)) among a value's n draws; equal ones share their mean rank."""
    flat = draws.reshape(len(draws), -1)
    n, scores = flat.shape[1], np.empty(flat.shape)
    by_half_ranks = ndtri((np.arange(2, 2 * n + 1) / 2 - 3 / 8) / (n + 1 / 4))
    for values, row in zip(flat, scores, strict=True):
        order = np.argsort(values)
        firsts = np.flatnonzero(np.diff(values[order], prepend=np.nan) != 0)
        counts = np.diff(firsts, append=n)
        row[order] = np.repeat(by_half_ranks[2 * firsts + counts - 1], counts)
    return np.where(np.isnan(flat), np.nan, scores).reshape(draws.shape)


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
