"""Heterogeneous Thurstone in plain PyMC, with latent ordered scores, to read and copy.

It is the posterior of `br.Thurstone()` for contests of single items with no ties, except among the
unranked. It is the oracle and the speed baseline of the fast path, which integrates the scores out.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

import bayesrank as br


def observe_pairs(pairs, strength, noise):
    """A contest of two has a closed form, and needs no latent scores."""
    winner, loser = pairs.T
    sd = pt.sqrt(noise[winner] ** 2 + noise[loser] ** 2)
    pm.Potential(
        "pairs", pm.logcdf(pm.Normal.dist(0, sd), strength[winner] - strength[loser]).sum()
    )


def observe(data, strength, noise):
    """Give each ranked entry a score that keeps the order; the unranked all score below those."""
    ranked = np.bincount(data.contest, ~data.unranked).astype(int)
    if (data.place != np.arange(data.n_entries) - data.starts[data.contest])[~data.unranked].any():
        raise ValueError("The plain model takes no ties or teams.")
    if (data.weight != 1).any():
        raise ValueError("The plain model takes no weights.")
    is_pair = (np.diff(data.starts) == 2) & (ranked > 0)
    if is_pair.any():
        observe_pairs(data.item[data.starts[:-1][is_pair, None] + [0, 1]], strength, noise)
    for size in np.unique(ranked[~is_pair]):
        contests = np.flatnonzero((ranked == size) & ~is_pair)
        worst_first = data.item[data.starts[contests, None] + np.arange(size)[::-1]]
        scores = pm.Normal(
            f"scores_of_{size}",
            strength[worst_first],
            noise[worst_first],
            transform=pm.distributions.transforms.ordered,
            initval=np.tile(np.linspace(-1, 1, size), (len(contests), 1)),
        )
        behind = np.flatnonzero(data.unranked & np.isin(data.contest, contests))
        if len(behind):
            item, ceiling = (
                data.item[behind],
                scores[contests.searchsorted(data.contest[behind]), 0],
            )
            below = pm.logcdf(pm.Normal.dist(strength[item], noise[item]), ceiling)
            pm.Potential(f"unranked_of_{size}", below.sum())


def plain_model(data, priors=None):
    """The model of `br.Thurstone(priors=priors)`, with strengths that sum to zero."""
    priors = br.Thurstone(priors=priors).prior
    with pm.Model(coords={"item": data.items}) as model:
        strength_sd = pm.HalfNormal("strength_sd", priors.strength_sd)
        strength = pm.ZeroSumNormal("strength", strength_sd, dims="item")
        noise_sd = pm.HalfNormal("noise_sd", priors.noise_sd)
        log_noise = noise_sd * pm.ZeroSumNormal("noise_z", dims="item")
        noise = pm.Deterministic("noise", np.sqrt(0.5) * pt.exp(log_noise), dims="item")
        observe(data, strength, noise)
    return model


if __name__ == "__main__":
    import arviz as az

    league, _ = br.simulate.racing(
        players=12,
        games=50,
        matchmaking="random",
        effects=(),
        noise="normal",
        log_noise_sd=0.5,
        seed=1,
    )
    trace = pm.sample(model=plain_model(league), random_seed=1)
    print(az.summary(trace, var_names=["strength_sd", "noise_sd", "noise"]))
