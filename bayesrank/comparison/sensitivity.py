"""How far a posterior leans on its priors, by ArviZ's power-scaling."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from arviz_stats import psense_summary
from pytensor.compile import Mode
from pytensor.graph import Variable, ancestors

from bayesrank.backend.threads import ignoring, pytensor_in_use
from bayesrank.errors import ModelError, Option
from bayesrank.models.conditional.fit import ConditionalFit
from bayesrank.results.fit import Fit
from bayesrank.results.posterior_fit import PosteriorFit


def prior_sensitivity(fit: Fit) -> pd.DataFrame:
    """How much each top-level parameter's posterior moves as the priors or the data gain weight.

    The priors are those that `priors=` sets. The population that strengths are drawn from is part
    of the model, and stays as it is.

    Returns
    -------
    ArviZ's `psense_summary`: a row per parameter, with its sensitivity to the `prior` and to the
    `likelihood`, and a `diagnosis` where the first is 0.05 or more.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> table = br.prior_sensitivity(br.BradleyTerry("x1").fit(data, seed=1))
    >>> bool(table.loc["effect[x1]", "prior"] < 0.05)
    True
    """
    if not isinstance(fit, PosteriorFit):
        raise ModelError(
            "Prior sensitivity needs a posterior: fit with " + Option(method="nuts") + "."
        )
    with pytensor_in_use():
        model = fit.model.pymc().build(fit.model, fit.data, fit.design)
    top = [
        rv for rv in model.free_RVs if set(ancestors(rv.owner.inputs)).isdisjoint(model.free_RVs)
    ]
    # The conditional model samples its effects along axes that mean nothing to a reader.
    names = ["effect"] if isinstance(fit, ConditionalFit) else [rv.name for rv in top]
    posterior = fit.posterior.to_trace()["posterior"].to_dataset()[names]
    shape = posterior.sizes["chain"], posterior.sizes["draw"]
    totals = zip(("log_prior", "log_likelihood"), log_densities(fit, model, top), strict=True)
    groups = {
        group: xr.Dataset({"total": (("chain", "draw"), values.reshape(shape))})
        for group, values in totals
    }
    with _quietly():
        table = psense_summary(xr.DataTree.from_dict(groups | {"posterior": posterior}))
    return table.rename_axis(index="parameter", columns=None)


@pytensor_in_use()
def log_densities(fit: PosteriorFit, model: pm.Model, priors: list[Variable]) -> np.ndarray:
    """Two totals per draw: the log density of some priors, and the log-likelihood."""
    values = {rv: rv.type() for rv in model.free_RVs}
    prior = [pm.logp(rv, values[rv], warn_rvs=False) for rv in priors]
    data = [pm.logp(rv, model.rvs_to_values[rv], warn_rvs=False) for rv in model.observed_RVs]
    totals = [
        pt.add(0, *(part.sum() for part in parts)) for parts in (prior, data + model.potentials)
    ]
    # The work is in the kernels, so compiling the graph would cost more than it saves.
    function = pytensor.function(
        list(values.values()),
        totals,
        givens=values,
        mode=Mode("py", None),
        on_unused_input="ignore",
    )
    draws = zip(*(fit.draws(rv.name) for rv in values), strict=True)
    return np.array([function(*map(np.array, draw)) for draw in draws]).T


@contextmanager
def _quietly() -> Iterator[None]:
    """ArviZ logs what the `diagnosis` column says already, and warns of its own use of xarray."""
    logger = logging.getLogger("arviz_stats.psense")

    def drop(record: logging.LogRecord) -> bool:
        return record.thread != thread

    thread = threading.get_ident()
    logger.addFilter(drop)
    try:
        with ignoring(FutureWarning):
            yield
    finally:
        logger.removeFilter(drop)
