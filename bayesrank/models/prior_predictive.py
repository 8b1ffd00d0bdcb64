"""Rankings drawn from a model's priors."""

import pymc as pm

from bayesrank.backend.threads import pytensor_in_use
from bayesrank.data.rankings import Rankings
from bayesrank.results.prediction.replays import generator, with_places


def draw_rankings(model: pm.Model, data: Rankings, seed: int | None) -> Rankings:
    """Draw a model's variables from their priors, and then the places that it observes."""
    with pytensor_in_use():  # one draw does not repay compilation
        place = pm.draw(model["place"], random_seed=generator(seed), mode="FAST_COMPILE")
    return with_places(data, place)
