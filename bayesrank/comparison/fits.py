"""Which fits may be compared, and on what."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError
from bayesrank.models.conditional.fit import ConditionalFit
from bayesrank.results.fit import Fit
from bayesrank.results.notes import is_composite
from bayesrank.results.posterior_fit import PosteriorFit, StrengthPosterior

LEAST_DRAWS = 100


def of_same_data(fits: Any) -> dict[str, Fit]:
    """Take named fits, and refuse them unless all are of the same outcomes."""
    if not isinstance(fits, Mapping) or not fits:
        raise ModelError('Give the fits by name, as in compare({"ranking": a, "conditional": b}).')
    for name, fit in fits.items():
        if not isinstance(name, str):
            raise ModelError(f"A fit is named {name!r}; name each with text.")
        if not isinstance(fit, Fit):
            raise ModelError(
                f"{name!r} is a {type(fit).__name__}, not a fit. Give what model.fit(data) returns."
            )
        if fit.data is None:
            raise ModelError(
                f"{name!r} was fitted on a cluster and holds no rows, so it cannot be checked "
                "against other fits. Compare fits of a sample that is in memory."
            )
    (first, reference), *others = fits.items()
    for name, fit in others:
        if fit.data.fingerprint != reference.data.fingerprint:
            raise ModelError(
                f"{first!r} and {name!r} are fits of different data: "
                f"{_difference(reference.data, fit.data)}. Scores of different outcomes cannot be "
                "ranked. Read the data once, and fit every model to those Rankings."
            )
    return dict(fits)


def _difference(one: Rankings, other: Rankings) -> str:
    for what in ("contests", "entries", "items"):
        if len({*(sizes := [getattr(data, f"n_{what}") for data in (one, other)])}) > 1:
            return f"one has {sizes[0]:,} {what}, the other {sizes[1]:,}"
    return "the sizes agree, but not the results, the weights or the order of the contests"


def is_exact_posterior(fit: Fit) -> bool:
    """Whether a fit is a posterior that gives a probability to each contest's whole outcome."""
    return isinstance(fit, StrengthPosterior) and not is_composite(fit.data, fit.model.likelihood)


def why_unranked(fit: Fit) -> str:
    """The reason that a fit has no ELPD; empty if it has one."""
    if isinstance(fit, ConditionalFit):
        return (
            "the conditional likelihood is of pairs given their win counts, not of whole contests"
        )
    if is_composite(fit.data, fit.model.likelihood):
        return "a product over pairs is not the probability of a contest of three or more"
    if not isinstance(fit, StrengthPosterior):
        return "a point estimate has no posterior to predict from"
    if fit.n_draws < LEAST_DRAWS:
        return f"leave-one-out needs {LEAST_DRAWS} draws or more"
    return ""


def diagnostics_table(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """Each fit's own checks, and its cost."""
    rows = []
    for fit in fits.values():
        row = {"model": type(fit.model).__name__, "method": fit.method, "ok": fit.diagnose().ok}
        sampler = fit.posterior.figures() if isinstance(fit, PosteriorFit) else {}
        rows.append(row | sampler | {"seconds": fit.seconds})
    columns = ["model", "method", "ok", "r_hat", "ess", "divergences", "seconds"]
    table = pd.DataFrame(rows, pd.Index(list(fits), name="fit"), columns)
    return table.astype({"r_hat": float, "ess": float, "divergences": "Int64"})
