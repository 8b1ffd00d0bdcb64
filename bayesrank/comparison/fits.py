"""Which fits may be compared, and on what."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bayesrank.comparison.refits import Refitting
from bayesrank.data.missing import complete_contests
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import contests_in
from bayesrank.errors import ModelError, Option, listing
from bayesrank.models.conditional.fit import ConditionalFit
from bayesrank.results.fit import Fit
from bayesrank.results.notes import is_composite
from bayesrank.results.posterior_fit import StrengthPosterior

LEAST_DRAWS = 100


def of_same_data(fits: Any, how: Refitting | None) -> tuple[dict[str, Fit], tuple[str, ...]]:
    """Take named fits of the same outcomes, or refuse them; and say if any was fitted again.

    Under ``missing="drop"`` each model loses its own contests, so those that lost fewer are
    fitted again to what all have kept.
    """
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
    columns = [name for fit in fits.values() for name in fit.model.columns_used()]
    shared = {name: complete_contests(fit.data, columns) for name, fit in fits.items()}
    (first, reference), *others = shared.items()
    for name, data in others:
        if data.fingerprint != reference.fingerprint:
            raise ModelError(
                f"{first!r} and {name!r} are fits of different data: "
                f"{_difference(reference, data)}. Scores of different outcomes cannot be "
                "ranked. Read the data once, and fit every model to those Rankings."
            )
    larger = [name for name, fit in fits.items() if shared[name] is not fit.data]
    if not larger:
        return dict(fits), ()
    if how is None:
        raise ModelError(
            f"{listing(larger)} used contests that another fit left out for their empty cells, and "
            "must be fitted again without them. Leave out " + Option(refit=False) + "."
        )
    again = {
        name: fit.model.fit(shared[name], fit.method, seed=how.seed, progress=how.progress)
        for name, fit in fits.items()
        if name in larger
    }
    note = (
        f"Only {contests_in(reference.weight)} have every value that the models use, so these "
        f"were fitted again to them: {listing(larger)}."
    )
    return dict(fits) | again, (note,)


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
    if not fit.has_posterior:
        return "a point estimate has no posterior to predict from"
    if fit.n_draws < LEAST_DRAWS:
        return f"leave-one-out needs {LEAST_DRAWS} draws or more"
    return ""


def diagnostics_table(fits: Mapping[str, Any]) -> pd.DataFrame:
    """Each fit's own checks, and its cost."""
    rows = []
    for fit in fits.values():
        row = {"model": type(fit.model).__name__, "method": fit.method, "ok": fit.diagnose().ok}
        sampler = fit.posterior.figures() if fit.has_posterior else {}
        rows.append(row | sampler | {"seconds": fit.seconds})
    columns = ["model", "method", "ok", "r_hat", "ess", "divergences", "seconds"]
    table = pd.DataFrame(rows, pd.Index(list(fits), name="fit"), columns)
    return table.astype({"r_hat": float, "ess": float, "divergences": "Int64"})
