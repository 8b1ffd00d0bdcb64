"""The observed variable of the mixture: every side's place, with a log-probability per referee."""

from typing import Any

import numpy as np

from bayesrank.distributions.contests import CONTESTS_SIGNATURE, ContestArrays, ContestsRV
from bayesrank.kernels.mixture import components
from bayesrank.kernels.outcomes import plackett_luce_places
from bayesrank.ops.base import Tensor
from bayesrank.ops.mixture import MixtureLogp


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
        scores, share, taste_share, sharpness_sd, log_draw, nodes, referee, count = parameters
        _, taste, _, factor, log_prior = components(
            np.array(share), np.array(taste_share), float(sharpness_sd), np.array(nodes)
        )
        chosen = rng.choice(len(factor), len(count), p=np.exp(log_prior))
        part = chosen[referee].repeat(np.diff(contests.starts))
        seen = factor[part] * scores[taste[part], contests.row]
        return plackett_luce_places(rng, seen, log_draw, contests.starts, contests.can_draw)
