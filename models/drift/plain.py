"""Strengths that drift, in plain PyMC, to read and copy.

It is the posterior of `br.BradleyTerry(drift="date")`, without covariates, and the oracle of both
methods. Every item has a value at every date, so it suits small leagues.
"""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

import bayesrank as br
from models.bradley_terry.plain import log_likelihood, sd_of_strengths


def plain_model(data, priors=None):
    """`path` is dates by items. An item's walk starts at its first contest."""
    priors = priors or br.Priors()
    moment, dates = pd.factorize(data.column("date"), sort=True)
    years = ((dates - dates[0]) / pd.Timedelta(days=365.25)).to_numpy()
    first = pd.Series(moment).groupby(data.item).min().to_numpy()
    has_started = np.arange(len(dates))[:, None] > first
    root_gap = np.sqrt(np.diff(years, prepend=0))[:, None] * has_started
    with pm.Model(coords={"date": dates, "item": data.items}) as model:
        strength_sd = sd_of_strengths(priors)
        drift_sd = pm.HalfNormal("drift_sd", priors.drift_sd / np.sqrt(years[-1]))
        strength = pm.Normal("strength", 0, strength_sd, dims="item")
        steps = drift_sd * root_gap * pm.Normal("step", dims=("date", "item"))
        path = pm.Deterministic("path", strength + pt.cumsum(steps, axis=0), dims=("date", "item"))
        pm.Potential("rankings", log_likelihood(data, path[moment, data.item]))
    return model


if __name__ == "__main__":
    import arviz as az

    league, _ = br.simulate.drifting(seed=1)
    trace = pm.sample(model=plain_model(league), random_seed=1)
    print(az.summary(trace, var_names=["strength_sd", "drift_sd"]))
