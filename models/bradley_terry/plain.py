"""Random-effect Bradley-Terry in plain PyMC, to read and copy.

It is the posterior of `br.BradleyTerry` for contests of single items, and is the oracle and the
speed baseline of the fast path.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad

import bayesrank as br


def ranking_logp(scores, picked):
    """Plackett-Luce, for a table of scores with each row best first.

    `picked` is false for the unranked at the end of a row.
    """
    scores = scores - disconnected_grad(scores.max(axis=1, keepdims=True))
    remaining = pt.cumsum(pt.exp(scores)[:, ::-1], axis=1)[:, ::-1]
    return ((scores - pt.log(remaining))[:, :-1] * picked[:, :-1]).sum(axis=1)


def tied_logp(scores, place):
    """One contest with ties: each block's integral, by the trapezoid rule in log time."""
    step = 0.1
    log_time = np.arange(-40, 5, step)
    logp = 0
    for block in range(place.max()):
        log_ratio = scores[place == block] - pt.logsumexp(scores[place > block])
        finished = pt.log1mexp(-pt.exp(pt.minimum(log_ratio[:, None] + log_time, 6.0)))
        logp += pt.logsumexp(finished.sum(axis=0) + log_time - np.exp(log_time)) + np.log(step)
    return logp


def pair_logp(lead, drawn, log_draw):
    """Davidson's model, where the first of each pair won or drew."""
    total = 2 * pt.cosh(lead / 2) + pt.exp(log_draw)
    return pt.where(drawn, log_draw, lead / 2) - pt.log(total)


def log_likelihood(data, scores, log_draw=None):
    """The total over contests, taken one size of contest at a time."""
    sizes, total = np.diff(data.starts), 0
    for size in np.unique(sizes):
        contests = np.flatnonzero(sizes == size)
        entries = data.starts[contests, None] + np.arange(size)
        place, weight = data.place[entries], data.weight[contests]
        table = scores.reshape(entries.shape) if len(contests) == len(sizes) else scores[entries]
        if size == 2 and log_draw is not None:
            logp = pair_logp(table[:, 0] - table[:, 1], place[:, 1] == 0, log_draw)
            total += (weight * logp).sum()
            continue
        picked = place < place[:, -1:]
        tied = ((np.diff(place) == 0) & picked[:, 1:]).any(axis=1)
        total += (weight * ranking_logp(table, picked & ~tied[:, None])).sum()
        total += sum(weight[k] * tied_logp(table[k], place[k]) for k in np.flatnonzero(tied))
    return total


def random_effects(name, mean, sd, size, centred):
    if centred:
        return pm.Normal(name, mean, sd, shape=size)
    return pm.Deterministic(name, mean + sd * pm.Normal(f"{name}_z", shape=size))


def plain_model(data, spec, centred=True):
    """The model of `spec`, a `br.BradleyTerry`, with its priors."""
    design, priors = spec.design(data), spec.prior
    x, effect_sd = design.matrix, priors.effect_sd(design)
    x = x if isinstance(x, np.ndarray) else x.toarray()
    with pm.Model() as model:
        scores, mean = 0, 0
        if design.terms:
            scores = x @ pm.Normal("effect", 0, effect_sd)
        if spec.adjust and (varies := design.varies_within_item).any():
            weight = data.weight[data.contest]
            sums = np.stack([np.bincount(data.item, weight * column) for column in x.T[varies]], 1)
            means = sums / np.bincount(data.item, weight)[:, None] - sums.sum(axis=0) / weight.sum()
            mean = means @ pm.Normal("adjustment", 0, effect_sd[varies])
        sd = pm.HalfNormal("strength_sd", priors.strength_sd)
        scores += random_effects("strength", mean, sd, data.n_items, centred)[data.item]
        for group in design.groups:
            sd = pm.HalfNormal(f"{group.name}_group_sd", priors.group_sd)
            name, size = f"{group.name}_group_effect", len(group.levels)
            scores += random_effects(name, 0, sd, size, centred)[group.codes]
        drawn = (np.diff(data.starts) == 2) & (data.place[data.starts[1:] - 1] == 0)
        log_draw = pm.Normal("log_draw", 0, priors.draw) if drawn.any() else None
        pm.Potential("rankings", log_likelihood(data, scores, log_draw))
    return model


if __name__ == "__main__":
    import arviz as az

    league, _ = br.simulate.racing(seed=1)
    trace = pm.sample(model=plain_model(league, br.BradleyTerry("x1 + x2")), random_seed=1)
    print(az.summary(trace, var_names=["effect", "strength_sd"]))
