"""The mixture of careful, random and reversed referees as a PyMC model."""

from functools import partial

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesrank.backend.op import Tensor, shared
from bayesrank.backend.registering import register
from bayesrank.data.connectivity import leagues
from bayesrank.data.rankings import Rankings
from bayesrank.inference import sampler
from bayesrank.inference.method import Settings
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.models.mixture.distribution import MixtureContests
from bayesrank.models.mixture.kernels.panel import Panel, sharpness_nodes
from bayesrank.models.mixture.labels import relabel
from bayesrank.models.mixture.model import PlackettLuceMixture
from bayesrank.models.mixture.posterior import MixturePosterior, strength_names
from bayesrank.models.mixture.priors import (
    MirroredShare,
    Share,
    StartedNormal,
    angle_unit,
)
from bayesrank.models.mixture.start import STRENGTH_SD, Start, find_start
from bayesrank.models.mixture.verdicts import CLASSES
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out
from bayesrank.terms.variables import hierarchy
from bayesrank.terms.variables.effects import EffectVariables
from bayesrank.terms.variables.linear_ops import linear_scores
from bayesrank.terms.variables.transforms import Pooled, SoftPositive


def build(spec: PlackettLuceMixture, data: Rankings, design: Design) -> pm.Model:
    return _build(spec, data, design, fast=False)[0]


def sample(
    spec: PlackettLuceMixture, data: Rankings, design: Design, settings: Settings
) -> MixturePosterior:
    model, start = _build(spec, data, design, fast=True)
    trace = sampler.sample(model, settings, start, relabel=partial(relabel, tastes=spec.tastes))
    return MixturePosterior.of(spec, data, design, SampledPosterior(trace))


def _build(
    spec: PlackettLuceMixture, data: Rankings, design: Design, fast: bool
) -> tuple[pm.Model, dict[str, np.ndarray]]:
    """Give the model, and its unconstrained starting point.

    A `fast` model merges identical referees. It also lets the reversed outnumber the careful,
    under a mirrored prior, so that no chain can stick at that bound; `relabel` folds it back.
    """
    contests, predictor = lay_out(data, design)
    panel = Panel.of(data, contests)
    panel = panel.merged()[0] if fast else panel
    effect_sd, referees = spec.prior.effect_sd(design), panel.count.sum()
    start = find_start(panel, predictor, effect_sd, spec.tastes, spec.reversed)
    information = hierarchy.information(panel.weighted(), predictor)[: data.n_items]
    information = np.outer(start.taste_share, information)

    with pm.Model(coords={"item": data.items.tolist()}) as model:
        effects = EffectVariables.add(
            data, design, panel.weighted(), predictor, effect_sd, adjust=False
        )
        MixtureContests.observe(
            panel.contests,
            _scores(spec, effects, predictor, information, leagues(data), start),
            _shares(spec, referees, fast),
            _taste_shares(spec),
            _sharpness_sd(spec),
            pm.Normal("log_draw", 0, spec.prior.draw) if contests.has_draws else 0.0,
            shared(sharpness_nodes(spec.sharpness), "sharpness_nodes"),
            shared(panel.referee, "contests_referee"),
            shared(panel.count, "referees_count"),
        )
    return model, _unconstrained(start, information, effects, referees)


def _scores(
    spec: PlackettLuceMixture,
    effects: EffectVariables,
    predictor: Predictor,
    information: np.ndarray,
    league: np.ndarray,
    start: Start,
) -> Tensor:
    """Tastes by rows: each camp has its own strengths, and all share the effects."""
    absorbed = effects.absorbed("strength", slice(None))
    sd, scores = pm.HalfNormal("strength_sd", spec.prior.strength_sd), []
    for camp, name in enumerate(strength_names(spec.tastes)):
        geometry = Pooled.parameters(name, information[camp], free_level=True, league=league)
        first = shared(start.strengths[camp], f"{name}_start")
        offset = pt.zeros(1) if absorbed is None else hierarchy.following(absorbed, sd, geometry[0])
        parameters = [pt.zeros(1), sd, *geometry, offset, first]
        strength = register(
            name, StartedNormal(), parameters, dims=("item",), default_transform=Pooled()
        )
        coefficients = pt.concatenate([strength, *effects.variables])
        scores.append(linear_scores(coefficients, predictor, f"{name}_rows"))
    return pt.stack(scores)


def _shares(spec: PlackettLuceMixture, referees: float, mirrored: bool) -> Tensor:
    """The classes' shares, from that of semi-referees and the fraction of the rest who reverse."""
    prior = spec.prior
    semi = Share.add("semi_share", prior.semi, prior.careful, 1.0, referees)
    parts = [1 - semi, semi]
    if spec.reversed:
        kind, most = (MirroredShare, 1.0) if mirrored else (Share, 0.5)
        fraction = kind.add("reversed_fraction", prior.reversed, 2 * prior.careful, most, referees)
        parts = [(1 - semi) * (1 - fraction), semi, (1 - semi) * fraction]
    pm.modelcontext(None).add_coord("class", CLASSES[: len(parts)])
    return pm.Deterministic("share", pt.stack(parts), dims="class")


def _taste_shares(spec: PlackettLuceMixture) -> Tensor:
    if spec.tastes == 1:
        return np.ones(1)
    pm.modelcontext(None).add_coord("taste", range(1, spec.tastes + 1))
    return pm.Dirichlet("taste_share", np.full(spec.tastes, spec.prior.taste), dims="taste")


def _sharpness_sd(spec: PlackettLuceMixture) -> Tensor:
    if not spec.sharpness:
        return 0.0
    return pm.HalfNormal("sharpness_sd", spec.prior.sharpness_sd, default_transform=SoftPositive())


def _unconstrained(
    start: Start, information: np.ndarray, effects: EffectVariables, referees: float
) -> dict[str, np.ndarray]:
    """The start in the units that the sampler moves in, near enough."""
    effect, absorbed = effects.starting_at(start.effects)
    strengths = start.strengths - hierarchy.following(absorbed, STRENGTH_SD, information)
    level = np.average(strengths, axis=1, weights=information, keepdims=True)
    strengths = (strengths - level) * np.sqrt(STRENGTH_SD**-2 + information / 2)
    log_share = np.log(start.taste_share)
    return dict(zip(strength_names(len(strengths)), strengths, strict=True)) | {
        "strength_sd": np.log(STRENGTH_SD),
        "effect": effect,
        "semi_share": np.asarray(0.3 / angle_unit(referees)),
        "reversed_fraction": np.asarray(0.1 / angle_unit(referees)),
        "taste_share": (log_share - log_share.mean())[:-1],
    }
