"""The observed variable of the mixture: every side's place, with a log-probability per referee."""

from typing import Any

import numpy as np

from bayesrank.backend.op import Tensor
from bayesrank.likelihoods.observed import CONTESTS_SIGNATURE, ContestArrays, ContestsRV
from bayesrank.models.mixture.kernels.outcomes import mixture_places
from bayesrank.models.mixture.op import MixtureLogp


class MixtureContests(ContestsRV):
    """Parameters: those of the `mixture` kernel, as far as `count`."""

    name = "mixture_contests"
    signature = f"(t,r),(c),(t),(),(),(w,q),(k),(n),{CONTESTS_SIGNATURE}"
    _print_name = ("PlackettLuceMixture", r"\operatorname{PlackettLuceMixture}")

    @staticmethod
    def contest_logp(contests: ContestArrays, *parameters: Tensor) -> Tensor:
        return parameters[-1] * MixtureLogp()(*parameters, *contests)[0]

    @staticmethod
    def draw_places(rng: np.random.Generator, contests: ContestArrays, *parameters: Any) -> Any:
        arrays = (*parameters[:-1], contests.row, contests.starts, contests.can_draw)
        return mixture_places(rng, *arrays)
