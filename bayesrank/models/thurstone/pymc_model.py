"""Thurstone's model as a PyMC model."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pytensor.compile import Mode

from bayesrank.backend.op import Tensor, shared
from bayesrank.data.connectivity import leagues
from bayesrank.data.rankings import Rankings
from bayesrank.inference import sampler
from bayesrank.inference.method import Settings
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.models.bradley_terry.objective import rough_fit
from bayesrank.models.thurstone.distribution import ThurstoneContests
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE, members
from bayesrank.models.thurstone.model import Thurstone
from bayesrank.models.thurstone.transforms import GAIN, Guide, guided
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.results.notes import composite_notes
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out
from bayesrank.terms.variables import hierarchy
from bayesrank.terms.variables.hierarchy import coefficients, pooled
from bayesrank.terms.variables.linear_ops import linear_scores
from bayesrank.terms.variables.transforms import SoftPositive

_TRIAL_STEPS = 80  # of tuning, and as many draws


def build(spec: Thurstone, data: Rankings, design: Design) -> pm.Model:
    """The model, with a likelihood contest by contest."""
    laid_out = lay_out(data, design, spec.likelihood)
    return _model(spec, data, design, *laid_out, Guide.blind(data.n_items))


def sample(
    spec: Thurstone, data: Rankings, design: Design, settings: Settings
) -> StrengthPosterior:
    """Where noise differs, one short trial chain first finds the variables to sample in."""
    contests, predictor = lay_out(data, design, spec.likelihood)
    contests = contests.merged()
    model = partial(_model, spec, data, design, contests, predictor)
    guide, seconds = Guide.blind(data.n_items), 0.0
    start = {"noise_sd": np.log(min(0.5 / spec.prior.noise_sd, 1.0))}  # near 0.2 at most
    if spec.heterogeneous:
        short = replace(settings, chains=1, cores=1, draws=_TRIAL_STEPS, tune=_TRIAL_STEPS)
        blind = model(guide)
        trial = sampler.sample(blind, short, start)["posterior"].to_dataset()
        guide = _guide(blind, trial, contests, predictor, data)
        seconds = trial.attrs["sampling_time"]
    trace = sampler.sample(model(guide), settings, start)
    trace["posterior"].attrs["sampling_time"] += seconds
    notes = composite_notes(data, spec.likelihood)
    return StrengthPosterior(
        model=spec, data=data, design=design, posterior=SampledPosterior(trace), notes=notes
    )


def _model(
    spec: Thurstone,
    data: Rankings,
    design: Design,
    contests: Contests,
    predictor: Predictor,
    guide: Guide,
) -> pm.Model:
    teams = members(predictor, data.n_items)
    with pm.Model() as model:
        if spec.heterogeneous:
            information = _noise_information(contests, teams)
            noise = _noise(data, spec.prior.noise_sd, information)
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
    blind: pm.Model, trial: xr.Dataset, contests: Contests, predictor: Predictor, data: Rankings
) -> Guide:
    """Learn from the draws of a model that had no guide."""
    draws = {str(name): variable.values[0] for name, variable in trial.data_vars.items()}
    information = _noise_information(contests, members(predictor, data.n_items))
    usual = np.exp(np.log(draws["noise"]) @ (information / information.sum()))[:, None]
    return Guide.of_draws(
        (draws["strength"] - _centre(blind, draws)) / usual,
        draws["noise"] / usual,
        np.mean(draws["strength_sd"] / usual[:, 0]),
        hierarchy.information(contests, predictor)[: data.n_items],
        leagues(data),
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


def _noise(data: Rankings, prior_scale: float, information: np.ndarray) -> Tensor:
    """Each item's SD of noise: pooled on the log scale, with a fixed geometric mean."""
    # On a log scale throughout, an SD that the data say little of meets a steep wall above.
    sd = pm.HalfNormal("noise_sd", prior_scale, default_transform=SoftPositive(parts=2))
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
