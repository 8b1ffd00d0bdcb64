"""Maximum likelihood for a noise scale per item, from the fit with equal noise.

The likelihood is not concave in the noise, and often keeps rising as an item's goes to zero or to
infinity. So the search is bounded, and it finds the maximum nearest to equal noise.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import scipy  # loads its optimisers on first use

from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, Option, listing
from bayesrank.numerics.newton import Optimum

if TYPE_CHECKING:
    from bayesrank.models.thurstone.objective import PairwiseProbit

NOISE_BOUND = 10.0
"""An item's noise stays within this factor of the geometric mean."""

_ROUNDS, _STEPS_PER_ROUND = 40, 150
_SMALL_SLOPE = 1e-4  # per SD of a parameter
_SAME = 1e-4


def with_noise(
    equal: "PairwiseProbit", point: np.ndarray, candidates: np.ndarray
) -> "PairwiseProbit":
    """Free the noise of those candidates for which the results can tell it from strength.

    Rescaling everything changes no result, so each direction that the data leave free moves all
    log noise alike. An item that it moves differently has no estimate.
    """
    trial = replace(equal, varied=candidates)
    generic = np.append(point, np.zeros(len(candidates)))
    generic += 0.1 * trial.unit * np.random.default_rng(0).normal(size=len(generic))
    free = trial.information(generic).free_direction(trial.unit)[equal.n_shared :]
    order = np.argsort(free)
    cluster = np.cumsum(np.diff(free[order], prepend=-np.inf) > _SAME)
    alike = order[cluster == np.bincount(cluster, minlength=1).argmax()]
    if len(alike) < 2:
        raise DataError(
            "No estimate of each item's noise exists: too few different pairs have met to tell "
            "noise from strength. Use "
            + Option(heterogeneous=False)
            + ", or "
            + Option(method="nuts")
            + ", which pools the noise."
        )
    return replace(equal, varied=np.sort(candidates[alike]))


def maximise_noise(likelihood: "PairwiseProbit", start: np.ndarray) -> tuple[Optimum, np.ndarray]:
    """Climb from the maximum with equal noise; also give, per item, -1 or 1 if it is at a bound.

    The search runs on noise, not its logarithm: that keeps straight the ridge along which an
    item's strength and noise grow together.
    """
    n_shared, n_varied = likelihood.n_shared, len(likelihood.varied)
    low = np.append(np.full(n_shared, -np.inf), np.full(n_varied, 1 / NOISE_BOUND))
    high = np.append(np.full(n_shared, np.inf), np.full(n_varied, NOISE_BOUND))
    values, converged = np.append(start, np.ones(n_varied)), False
    for _ in range(_ROUNDS):
        # Each round rescales the parameters to their present curvature.
        curvature = likelihood.information(_point(values, n_shared)).diagonal + likelihood.unit**-2
        unit = np.append(np.ones(n_shared), values[n_shared:]) / np.sqrt(curvature)
        found = scipy.optimize.minimize(
            _loss,
            values / unit,
            (unit, likelihood, curvature[n_shared:].sum()),
            "L-BFGS-B",
            jac=True,
            bounds=scipy.optimize.Bounds(low / unit, high / unit),
            options={"maxiter": _STEPS_PER_ROUND, "gtol": _SMALL_SLOPE, "ftol": 0, "maxcor": 20},
        )
        values = found.x * unit
        slope = np.clip(found.x - found.jac, low / unit, high / unit) - found.x
        if converged := bool(np.abs(slope).max() <= 10 * _SMALL_SLOPE) and found.nit < 20:
            break
    bound = np.zeros(likelihood.n_items, np.int8)
    at_low, at_high = (np.isclose(values, limit)[n_shared:] for limit in (low, high))
    bound[likelihood.varied] = at_high.astype(int) - at_low
    point = _point(values, n_shared)
    return Optimum(point, likelihood.evaluate(point)[0], converged), bound


def noise_notes(data: Rankings, unknown: np.ndarray, at_bound: np.ndarray) -> tuple[str, ...]:
    """Name the items whose noise has no estimate, and those whose noise reached a bound."""
    notes = []
    if len(unknown):
        notes.append(
            f"The results cannot tell noise from strength for {listing(data.items[unknown])}; it "
            "is held at the typical value, and shown as NaN."
        )
    if at_bound.any():
        named = " ".join(
            f"{kind}: {listing(data.items[np.flatnonzero(at_bound == sign)])}."
            for kind, sign in (("Lower bound", -1), ("Upper bound", 1))
            if (at_bound == sign).any()
        )
        notes.append(
            f"The noise of {np.count_nonzero(at_bound):,} of the {data.n_items:,} items reached a "
            f"bound, a factor of about {NOISE_BOUND:g} from the typical noise, and has no "
            f"interval. {named} The scale of all other estimates depends on that bound. Maximum "
            "likelihood cannot do without one, as it has no prior to pool the noise; the "
            "posterior, " + Option(method="nuts") + ", has."
        )
    return tuple(notes)


def _point(values: np.ndarray, n_shared: int) -> np.ndarray:
    log_noise = np.log(values[n_shared:])
    return np.append(values[:n_shared], log_noise - log_noise.mean())


def _loss(
    scaled: np.ndarray, unit: np.ndarray, likelihood: "PairwiseProbit", stiffness: float
) -> tuple[float, np.ndarray]:
    """Minus the log-likelihood, and a spring that keeps the bounds about the geometric mean."""
    values, n_shared = scaled * unit, likelihood.n_shared
    value, gradient = likelihood.evaluate(_point(values, n_shared))
    noise, by_noise = values[n_shared:], gradient[n_shared:]
    drift = np.log(noise).mean()
    gradient[n_shared:] = (by_noise - by_noise.mean() - stiffness * drift / len(noise)) / noise
    return 0.5 * stiffness * drift**2 - value, -gradient * unit
