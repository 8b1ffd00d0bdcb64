"""The posterior by the No-U-Turn Sampler. PyMC loads only when a model is sampled."""

import importlib
from dataclasses import replace
from typing import Any

from bayesrank.data.rankings import Rankings
from bayesrank.inference.method import Method, Settings
from bayesrank.results.fit import Fit
from bayesrank.terms.design import Design

# A fold needs one average, not the tails of an interval, and the folds' errors average out.
_FOLD_CHAINS, _FOLD_TUNE, _MOST_FOLD_DRAWS = 2, 300, 500


class Nuts(Method):
    name = "nuts"
    label = "posterior by NUTS"
    options = ("draws", "tune", "chains", "cores")
    gives_posterior = True
    is_slow = True

    def fit(self, model: Any, data: Rankings, design: Design, settings: Settings) -> Fit:
        # The sampler works in double precision, whatever the user's PyTensor is set to.
        with importlib.import_module("pytensor").config.change_flags(floatX="float64"):
            return model.pymc().sample(model, data, design, settings)

    def for_folds(self, fit: Any, settings: Settings) -> Settings:
        draws = min(fit.posterior.trace["posterior"].sizes["draw"], _MOST_FOLD_DRAWS)
        return replace(settings, draws=draws, tune=_FOLD_TUNE, chains=_FOLD_CHAINS)
