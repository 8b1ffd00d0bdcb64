"""Random-effect Bradley-Terry in plain PyMC, to read and copy.

It is the posterior of `br.BradleyTerry` for contests of single items, and is the oracle and the
speed baseline of the fast path. It lists the orders of a tie, so it suits ties of a few.
"""

import itertools

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad

import bayesrank as br


def ranking_logp(scores, place):
    """Plackett-Luce, for tables of scores and places with each row best first.

    The last place needs no pick, so the unranked may share it.
    """
    scores = scores - disconnected_grad(scores.max(axis=1, keepdims=True))
    log_remaining = pt.log(pt.cumsum(pt.exp(scores)[:, ::-1], axis=1)[:, ::-1])
    tied = (place[:, :, None] == place[:, None, :]).sum(axis=2)
    logp = ((scores - log_remaining)[:, :-1] * (tied == 1)[:, :-1]).sum(axis=1)
    for size in np.unique(tied[(tied > 1) & (place < place[:, -1:])]):
        rows, last = np.nonzero((tied == size)[:, :-1] & (np.diff(place) > 0))
        members = scores[rows[:, None], last[:, None] - np.arange(size)]
        logp = logp[rows].inc(tied_logp(members - log_remaining[rows, last + 1][:, None], size))
    return logp


def tied_logp(leads, size):
    """Blocks of one size, given their leads over all behind them: a sum over their orders."""
    ordered = leads[:, np.array(list(itertools.permutations(range(size))))]
    return pt.logsumexp((ordered - pt.log1p(pt.exp(ordered).cumsum(axis=2))).sum(axis=2), axis=1)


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
        elif size == 2:  # quicker; and PyTensor 3.4 miscompiles `ranking_logp` on two columns
            logp = -pt.softplus(table[:, 1] - table[:, 0]) * place[:, 1]
        else:
            logp = ranking_logp(table, place)
        total += (weight * logp).sum()
    return total


def sparse_product(x, effect):
    """Categorical terms, by looking up each entry's few levels."""
    cells = x.tocoo()
    return pt.zeros(x.shape[0])[cells.row].inc(cells.data * effect[cells.col])


def random_effects(name, mean, sd, size, centred):
    if centred:
        return pm.Normal(name, mean, sd, shape=size)
    return pm.Deterministic(name, mean + sd * pm.Normal(f"{name}_z", shape=size))


def sd_of_strengths(priors):
    if priors.strength_sd is None:
        return pm.Exponential("strength_sd", 1.0)
    return pm.HalfNormal("strength_sd", priors.strength_sd)


def plain_model(data, spec, centred=True, log_likelihood=log_likelihood):
    """The model of `spec`, a `br.BradleyTerry`, with its priors and without fading."""
    design, priors = spec.design(data), spec.prior
    x, roles, effect_sd = design.matrix, design.roles, priors.effect_sd(design)
    is_dense = isinstance(x, np.ndarray)
    with pm.Model() as model:
        scores, mean = 0, 0
        if design.effect_names:
            effect = pm.Normal("effect", 0, effect_sd)
            scores = x @ effect if is_dense else sparse_product(x, effect)
        if spec.adjust and len(roles.adjusted):  # the shrunk item means of the conditions
            means = roles.item_means if is_dense else roles.item_means.toarray()
            mean = (means - roles.centre) @ pm.Normal("adjustment", 0, effect_sd[roles.adjusted])
        sd = sd_of_strengths(priors)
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
