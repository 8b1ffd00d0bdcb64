"""Fading in plain PyMC, to read and copy. It is the oracle of `br.BradleyTerry(fading=True)`.

It takes one pick at a time, and lists the orders of a tie, so it suits small data.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

import bayesrank as br
from models.bradley_terry import plain

FIRST_PLACES = [1, 2, 5]


def plain_model(data, spec):
    """For data in which some contest fills its fifth place."""

    def log_likelihood(data, scores, log_draw):
        ratios = pm.Normal("fading_step", 0, spec.prior.fading, shape=len(FIRST_PLACES) - 1)
        factors, total = pt.exp(pt.concatenate([[0.0], ratios.cumsum()])), 0
        for first, end, weight in zip(data.starts, data.starts[1:], data.weight, strict=False):
            place, own = data.place[first:end], scores[first:end]
            if len(place) == 2 and log_draw is not None:
                total += weight * plain.pair_logp(own[0] - own[1], place[1] == 0, log_draw)
                continue
            for block in range(place.max()):
                ahead, size = (place < block).sum(), (place == block).sum()
                seen = factors[np.searchsorted(FIRST_PLACES, ahead + 1, "right") - 1] * own
                leads = seen[ahead : ahead + size] - pt.logsumexp(seen[ahead + size :])
                total += weight * plain.tied_logp(leads[None], size)[0]
        return total

    return plain.plain_model(data, spec, log_likelihood=log_likelihood)


if __name__ == "__main__":
    import arviz as az

    from models.fading.study import races

    league, _ = races(seed=1, factors=(0.6, 0.3), players=8, contests=20, size=6)
    trace = pm.sample(model=plain_model(league, br.BradleyTerry("x")), random_seed=1)
    print(az.summary(trace, var_names=["effect", "fading_step"]))
