"""The mixture of careful, random and reversed referees in plain PyMC, to read and copy.

It is the posterior of `br.PlackettLuceMixture` for one taste, no covariates, and one ranking
without ties from each referee. It is the oracle and the speed baseline of the fast path.
Only differences of strengths matter, so they sum to zero here, which samples faster.
"""

import math

import numpy as np
import pymc as pm
import pytensor.tensor as pt

import bayesrank as br


def ranking_logp(strength, factor, order):
    """Factors by referees: Plackett-Luce with the strengths times each factor.

    `order` is referees by places. Worths are exponentiated once per item, and the factors run
    along the last axis, so that each gather copies a contiguous row.
    """
    worth = pt.exp(strength[:, None] * factor)
    remaining = pt.cumsum(worth[order.T[::-1]], axis=0)[1:]
    picked = strength[order[:, :-1]].sum(axis=1)
    return (picked[:, None] * factor - pt.log(remaining).sum(axis=0)).T


def class_logp(data, strength, share, sharpness_sd=None):
    """Classes by referees: the log of the class's share times its probability of the ranking."""
    node, weight = np.polynomial.hermite_e.hermegauss(1 if sharpness_sd is None else 5)
    factor = pt.exp(node * (0 if sharpness_sd is None else sharpness_sd))
    log_weight = np.log(weight / weight.sum())[:, None]
    directions = np.array([1, -1][: len(share) - 1])
    factors = (directions[:, None] * factor).ravel()
    sizes, parts, positions = np.diff(data.starts), [], []
    for size in np.unique(sizes):
        referees = np.flatnonzero(sizes == size)
        order = data.item[data.starts[referees, None] + np.arange(size)]
        logp = ranking_logp(strength, factors, order).reshape((len(directions), len(node), -1))
        logp = pt.logsumexp(logp + log_weight, axis=1)
        careful, *reverse = (logp[way] for way in range(len(directions)))
        parts.append(pt.stack([careful, np.full(len(referees), -math.lgamma(size + 1)), *reverse]))
        positions.append(referees)
    joint = pt.concatenate(parts, axis=1) + pt.log(pt.stack(share))[:, None]
    return joint if len(parts) == 1 else joint[:, np.argsort(np.concatenate(positions))]


def plain_model(data, spec, centred=True, p_semi=False):
    """The model of `spec`, a `br.PlackettLuceMixture`, with its priors."""
    with pm.Model() as model:
        sd = pm.HalfNormal("strength_sd", spec.prior.strength_sd)
        if centred:
            strength = pm.ZeroSumNormal("strength", sd, shape=data.n_items)
        else:
            strength = pm.Deterministic("strength", sd * pm.ZeroSumNormal("z", shape=data.n_items))
        semi = pm.Beta("semi_share", spec.prior.semi, spec.prior.careful)
        share = [1 - semi, semi]
        if spec.reversed:  # fewer than the careful, or the mirror image would fit as well
            beta = pm.Beta.dist(spec.prior.reversed, 2 * spec.prior.careful)
            fraction = pm.Truncated("reversed_fraction", beta, 0, 0.5)
            share = [(1 - semi) * (1 - fraction), semi, (1 - semi) * fraction]
        spread = pm.HalfNormal("sharpness_sd", spec.prior.sharpness_sd) if spec.sharpness else None
        joint = class_logp(data, strength, share, spread)
        total = pt.logsumexp(joint, axis=0)
        pm.Potential("rankings", total.sum())
        if p_semi:
            pm.Deterministic("p_semi", pt.exp(joint[1] - total))
    return model


def starting_point(data, centred=True):
    """Strengths from mean places: chains that start at random can stick in the mirror image."""
    place = np.bincount(data.item, data.place) / np.bincount(data.item)
    return {
        "strength" if centred else "z": (place.mean() - place) / place.std(),
        "strength_sd": 1.0,
    }


if __name__ == "__main__":
    panel, truth = br.simulate.referees(seed=1)
    model = plain_model(panel, br.PlackettLuceMixture(), p_semi=True)
    trace = pm.sample(model=model, initvals=starting_point(panel), random_seed=1)
    p_semi = trace.posterior["p_semi"].mean(("chain", "draw")).values
    print(truth.classes.to_frame().assign(p_semi=p_semi).groupby("class").mean())
