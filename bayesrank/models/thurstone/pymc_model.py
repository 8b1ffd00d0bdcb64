"""Thurstone's model as a PyMC model."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.compile import Mode

from bayesrank.backend.op import Tensor, shared
from bayesrank.data.rankings import Rankings
from bayesrank.inference import sampler
from bayesrank.inference.method import Settings
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.models.bradley_terry.objective import rough_fit
from bayesrank.models.thurstone.curvature import Curvature
from bayesrank.models.thurstone.distribution import ThurstoneContests
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE, members
from bayesrank.models.thurstone.model import Thurstone
from bayesrank.models.thurstone.transforms import GAIN, Guide, guided, guided_log_noise
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.results.notes import composite_notes
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out
from bayesrank.terms.variables.hierarchy import coefficients
from bayesrank.terms.variables.linear_ops import linear_scores
from bayesrank.terms.variables.transforms import SoftPositive

_TRIAL_STEPS = 80  # of tuning, and as many draws
_PARTS = 6  # the SD of log noise is sampled linearly above its prior's scale over this


def build(spec: Thurstone, data: Rankings, design: Design) -> pm.Model:
    """The model, with a likelihood contest by contest."""
    return _model(spec, data, design, *lay_out(data, design, spec.likelihood))


def sample(
    spec: Thurstone, data: Rankings, design: Design, settings: Settings
) -> StrengthPosterior:
    """Where noise differs, one short trial chain first finds the variables to sample in."""
    contests, predictor = lay_out(data, design, spec.likelihood)
    contests = contests.merged()
    model = partial(_model, spec, data, design, contests, predictor)
    guide, seconds = None, 0.0
    start = {"noise_sd": np.log(np.expm1(_PARTS * min(0.2 / spec.prior.noise_sd, 0.4)))}
    notes = composite_notes(data, spec.likelihood)
    fit = partial(StrengthPosterior, model=spec, data=data, design=design, notes=notes)
    if spec.heterogeneous:
        short = replace(settings, chains=1, cores=1, draws=_TRIAL_STEPS, tune=_TRIAL_STEPS)
        blind = model()
        trial = sampler.sample(blind, short, start)
        guide = _guide(blind, fit(posterior=SampledPosterior(trial)), contests, predictor)
        seconds = trial["posterior"].attrs["sampling_time"]
    trace = sampler.sample(model(guide), settings, start)
    trace["posterior"].attrs["sampling_time"] += seconds
    return fit(posterior=SampledPosterior(trace))


def _model(
    spec: Thurstone,
    data: Rankings,
    design: Design,
    contests: Contests,
    predictor: Predictor,
    guide: Guide | None = None,
) -> pm.Model:
    teams = members(predictor, data.n_items)
    with pm.Model(coords={"item": data.items.tolist()}) as model:
        if spec.heterogeneous:
            information = _noise_information(contests, teams)
            guide = guide or Guide.blind(information)
            noise = _noise(guide, spec.prior.noise_sd)
            usual = _usual_noise(noise, information)
            variances = linear_scores(noise**2, teams, "members")
            pool = partial(guided, guide, noise, usual)
        else:
            usual, pool = TYPICAL_NOISE, None
            variances = shared(teams.scores(np.full(data.n_items, TYPICAL_NOISE**2)), "variances")
        gain = GAIN / usual**2
        values = coefficients(
            data, design, contests, predictor, spec.prior, spec.adjust, rough_fit, gain, pool
        )
        margin = pm.LogNormal("margin", 0, spec.prior.draw) if contests.has_draws else 0.0
        ThurstoneContests.observe(contests, linear_scores(values, predictor), variances, margin)
    return model


def _guide(
    blind: pm.Model, trial: StrengthPosterior, contests: Contests, predictor: Predictor
) -> Guide:
    """Learn from the draws of a model that had no guide."""
    data, draws = trial.data, {name: trial.draws(name) for name in trial.posterior.variables}
    teams = members(predictor, data.n_items)
    margins = draws.get("margin", np.zeros(trial.n_draws))
    points = zip(trial.score_draws(predictor), draws["noise"], margins, strict=True)
    information = _noise_information(contests, teams)
    return Guide.of_draws(
        draws["strength"] - _centre(blind, draws),
        np.log(draws["noise"] / TYPICAL_NOISE),
        draws["noise"] @ (information / information.sum()),
        draws["strength_sd"],
        Curvature.of(contests, teams, points),
    )


def _centre(model: pm.Model, draws: dict[str, np.ndarray]) -> Any:
    """The strengths for which the sampler holds zeros, with all else at its mean."""
    if draws.keys().isdisjoint(["effect", "strength_mean", "drift"]):
        return 0.0
    strength = model["strength"]
    zeros = np.zeros(draws["strength"].shape[1])
    centre = model.rvs_to_transforms[strength].backward(zeros, *strength.owner.inputs)
    means = {rv: draws[rv.name].mean(axis=0) for rv in model.free_RVs}
    return centre.eval(means, mode=Mode("py", None), on_unused_input="ignore")


def _noise(guide: Guide, prior_scale: float) -> Tensor:
    """Each item's SD of noise: pooled on the log scale, with a fixed geometric mean."""
    # On a log scale throughout, an SD that the data say little of meets a steep wall above.
    scale = shared(float(prior_scale), "noise_sd_scale")
    sd = pm.HalfNormal("noise_sd", scale, default_transform=SoftPositive(_PARTS))
    log_noise = guided_log_noise(guide, sd)
    noise = TYPICAL_NOISE * pt.exp(log_noise - log_noise.mean())
    return pm.Deterministic("noise", noise, dims="item")


def _usual_noise(noise: Tensor, information: np.ndarray) -> Tensor:
    """The mean noise of the items that are well known.

    Little-known items sway the geometric mean, and with it the scale of every strength at once.
    So does a wider spread of noise. Sampling strengths in units of this mean takes out both.
    """
    return (shared(information / information.sum(), "noise_shares") * noise).sum()


def _noise_information(contests: Contests, teams: Predictor) -> np.ndarray:
    """Per item, roughly the Fisher information in its log noise; it sets only the speed."""
    # A score seen exactly would give 2. A rank shows a share of that, and a team divides it.
    share = contests.information() / np.repeat(contests.weight, contests.sizes)
    per_row = np.bincount(contests.row, 1.5 * share * contests.information(), teams.n_rows)
    return teams.gradient(per_row / teams.sparse.sum(axis=1) ** 2)
