"""The mixture of referees in plain PyMC, to read and copy.

It is the posterior of `br.PlackettLuceMixture` for one taste, no covariates, and one ranking
without ties from each referee, who so has no personal deviations. It is the oracle and the
speed baseline of the fast path. Only differences of strengths matter, so they sum to zero here,
which samples faster.
"""

import math

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

import bayesrank as br

# The log of a Weibull variable, with median 0 and SD 1.
LOG_SHARPNESS = stats.gumbel_l(-np.log(np.log(2)) * 6**0.5 / np.pi, 6**0.5 / np.pi)


def ranking_logp(strength, factor, order):
    """Factors by referees: Plackett-Luce with the strengths times each factor.

    `order` is referees by places. Worths are exponentiated once per item, and the factors run
    along the last axis, so that each gather copies a contiguous row.
    """
    worth = pt.exp(strength[:, None] * factor)
    remaining = pt.cumsum(worth[order.T[::-1]], axis=0)[1:]
    picked = strength[order[:, :-1]].sum(axis=1)
    return (picked[:, None] * factor - pt.log(remaining).sum(axis=0)).T


def sharp_logp(strength, sharpness_sd, order, nodes):
    """By referee, the log-probability of their order, averaged over a Weibull sharpness."""
    node, weight = np.polynomial.hermite_e.hermegauss(1 if sharpness_sd is None else nodes)
    node = LOG_SHARPNESS.ppf(stats.norm.cdf(node))
    factor = pt.exp(node * (0 if sharpness_sd is None else sharpness_sd))
    log_weight = np.log(weight / weight.sum())[:, None]
    return pt.logsumexp(ranking_logp(strength, factor, order) + log_weight, axis=0)


def habit_logp(data, backward):
    """By referee: nine times in ten the order shown or its reverse, and else a random one."""
    shown = np.split(data.shown, data.starts[1:-1])
    follows = np.array([[(np.diff(own) * way > 0).all() for own in shown] for way in (1, -1)])
    lapse = np.array([1 / math.factorial(len(own)) for own in shown])
    return pt.log(0.9 * ((1 - backward) * follows[0] + backward * follows[1]) + 0.1 * lapse)


def class_logp(data, strength, share, sharpness_sd=None):
    """Careful, random and any reversed by referees: the log of the share times the probability."""
    sizes, parts, positions = np.diff(data.starts), [], []
    nodes = (4, 3) if sizes.max() <= 9 else (9, 5)  # a long ranking tells more of the sharpness
    for size in np.unique(sizes):
        referees = np.flatnonzero(sizes == size)
        order = data.item[data.starts[referees, None] + np.arange(size)]
        careful = sharp_logp(strength, sharpness_sd, order, nodes[0])
        reverse = [sharp_logp(-strength, sharpness_sd, order, nodes[1]) for _ in share[2:]]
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
        if spec.habit and data.shown is not None:
            habit = pm.Beta("habit_share", spec.prior.habit, 2 * spec.prior.careful)
            copying = pt.log(habit) + habit_logp(data, pm.Beta("habit_backward", 1, 1))
            joint = pt.concatenate([pt.log1p(-habit) + joint, copying[None]])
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
