"""Thurstone's model as a PyMC model."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesrank.data.design import Design
from bayesrank.data.rankings import Rankings
from bayesrank.distributions.thurstone import ThurstoneContests
from bayesrank.kernels.contests import Contests
from bayesrank.kernels.predictor import Predictor, lay_out
from bayesrank.kernels.thurstone_outcomes import TYPICAL_NOISE, members
from bayesrank.models import sampling
from bayesrank.models.hierarchy import coefficients, pooled
from bayesrank.models.specification import Settings
from bayesrank.models.thurstone import Thurstone
from bayesrank.ops.base import Tensor, shared
from bayesrank.ops.linear import linear_scores
from bayesrank.results.notes import composite_notes
from bayesrank.results.thurstone import ThurstonePosterior

_GUMBEL_EQUIVALENT = 1.1  # the SD of Normal noise under which a contest tells as much of a score


def build(spec: Thurstone, data: Rankings, design: Design, merge: bool = False) -> pm.Model:
    """The model; `merge` samples faster, but its likelihood is no longer contest by contest."""
    contests, predictor = lay_out(data, design, spec.likelihood)
    contests = contests.merged() if merge else contests
    teams = members(predictor, data.n_items)
    with pm.Model() as model:
        if spec.heterogeneous:
            information = _noise_information(contests, teams)
            noise = _noise(data, spec.prior.noise_sd, information)
            usual = _usual_noise(noise, information)
            variances = linear_scores(noise**2, teams, "members")
        else:
            usual = TYPICAL_NOISE
            variances = shared(teams.scores(np.full(data.n_items, TYPICAL_NOISE**2)), "variances")
        gain = (_GUMBEL_EQUIVALENT / usual) ** 2
        values = coefficients(data, design, contests, predictor, spec.prior, spec.adjust, gain)
        margin = pm.LogNormal("margin", 0, spec.prior.draw) if contests.has_draws else 0.0
        ThurstoneContests.observe(contests, linear_scores(values, predictor), variances, margin)
    return model


def sample(
    spec: Thurstone, data: Rankings, design: Design, settings: Settings
) -> ThurstonePosterior:
    model = build(spec, data, design, merge=True)
    trace = sampling.sample(model, settings, start={"noise_sd": np.log(0.2)})
    notes = composite_notes(data, spec.likelihood)
    return ThurstonePosterior(model=spec, data=data, design=design, trace=trace, notes=notes)


def _noise(data: Rankings, prior_scale: float, information: np.ndarray) -> Tensor:
    """Each item's SD of noise: pooled on the log scale, with a fixed geometric mean."""
    sd = pm.HalfNormal("noise_sd", prior_scale)
    log_noise = pooled("log_noise", "item", data.items, 0.0, sd, information)
    noise = TYPICAL_NOISE * pt.exp(log_noise - log_noise.mean())
    return pm.Deterministic("noise", noise, dims="item")


def _usual_noise(noise: Tensor, information: np.ndarray) -> Tensor:
    """The noise of the items that are well known.

    Little-known items sway the geometric mean, and with it the scale of every strength at once.
    Sampling strengths in units of this noise takes out that slow direction.
    """
    return pt.exp((shared(information / information.sum(), "noise_shares") * pt.log(noise)).sum())


def _noise_information(contests: Contests, teams: Predictor) -> np.ndarray:
    """Per item, roughly the Fisher information in its log noise; it sets only the speed."""
    # A score seen exactly would give 2. A rank shows a share of that, and a team divides it.
    share = contests.information() / np.repeat(contests.weight, contests.sizes)
    per_row = np.bincount(contests.row, 1.5 * share * contests.information(), teams.n_rows)
    return teams.gradient(per_row / teams.sparse.sum(axis=1) ** 2)
