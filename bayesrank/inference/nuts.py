"""The posterior by the No-U-Turn Sampler. PyMC loads only when a model is sampled."""

from dataclasses import replace
from typing import Any

from bayesrank.backend.threads import pytensor_in_use
from bayesrank.data.rankings import Rankings
from bayesrank.inference.memory import check_memory
from bayesrank.inference.method import Method, Settings
from bayesrank.results.fit import Fit
from bayesrank.terms.design import Design

DRAWS, TUNE, CHAINS = 1000, 250, 4
# A fold needs one average, not the tails of an interval, and the folds' errors average out.
_FOLD_CHAINS, _MOST_FOLD_DRAWS = 2, 500


def lengths(settings: Settings) -> tuple[int, int, int]:
    """The draws, tuning steps and chains, with the defaults filled in."""
    return int(settings.draws or DRAWS), int(settings.tune or TUNE), int(settings.chains or CHAINS)


class Nuts(Method):
    name = "nuts"
    label = "posterior by NUTS"
    options = ("draws", "tune", "chains", "cores")
    gives_posterior = True
    is_slow = True

    def fit(self, model: Any, data: Rankings, design: Design, settings: Settings) -> Fit:
        size = data.n_items if "strength_sd" in model.posterior_priors() else 1  # or more
        check_memory(size, *lengths(settings))
        # The sampler works in double precision, whatever the user's PyTensor is set to.
        with pytensor_in_use(floatX="float64"):
            return model.pymc().sample(model, data, design, settings)

    def for_folds(self, fit: Any, settings: Settings) -> Settings:
        draws = min(fit.posterior.trace["posterior"].sizes["draw"], _MOST_FOLD_DRAWS)
        return replace(settings, draws=draws, tune=TUNE, chains=_FOLD_CHAINS)
