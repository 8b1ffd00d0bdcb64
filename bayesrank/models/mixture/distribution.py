"""The observed variable of the mixture: every side's place, with a log-probability per referee."""

from typing import Any

import numpy as np
import pytensor.tensor as pt

from bayesrank.backend.op import Tensor, shared
from bayesrank.likelihoods.observed import CONTESTS_SIGNATURE, ContestArrays, ContestsRV
from bayesrank.models.mixture.likelihood import PanelLikelihood, Parameters
from bayesrank.models.mixture.op import MixtureLogp
from bayesrank.models.mixture.outcomes import mixture_places
from bayesrank.models.mixture.sharpness import MOST_SD


class MixtureContests(ContestsRV):
    """Parameters: those of the `mixture` kernel as far as `referee`; then `shown` and `count`.

    With habit or personal deviations, the log-probability holds for the observed places only.
    """

    name = "mixture_contests"
    signature = f"(t,r),(c),(t),(),(),(),(w,q),(v,n),(u,f),(f),(o),(k),(h),(n),{CONTESTS_SIGNATURE}"
    _print_name = ("PlackettLuceMixture", r"\operatorname{PlackettLuceMixture}")

    @classmethod
    def of(cls, likelihood: PanelLikelihood, parameters: Parameters) -> Tensor:
        """Add the panel's contests to the current model; the parameters are tensors."""
        fixed = {
            "sharpness_nodes": likelihood.nodes,
            "referees_constants": likelihood.constants,
            **{f"filter_{name}": array for name, array in likelihood.filter._asdict().items()},
            "contests_referee": likelihood.panel.referee,
            "sides_shown": likelihood.shown,
            "referees_count": likelihood.panel.count,
        }
        held = (shared(array, name) for name, array in fixed.items())
        parameters = parameters._replace(sharpness_sd=pt.minimum(parameters.sharpness_sd, MOST_SD))
        return cls.observe(likelihood.panel.contests, *parameters, *held)

    @staticmethod
    def contest_logp(contests: ContestArrays, *parameters: Tensor) -> Tensor:
        *leading, _, count = parameters
        return count * MixtureLogp()(*leading, *contests[:4], contests.weight)[0]

    @staticmethod
    def draw_places(rng: np.random.Generator, contests: ContestArrays, *parameters: Any) -> Any:
        cell, _, referee, shown, _ = parameters[-5:]
        layout = referee, contests.row, contests.starts, contests.can_draw
        return mixture_places(rng, Parameters(*parameters[:6]), cell, shown, *layout)
