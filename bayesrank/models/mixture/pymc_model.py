"""The mixture of referees as a PyMC model."""

from functools import partial

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesrank.backend.op import Tensor, shared
from bayesrank.backend.registering import register
from bayesrank.data.connectivity import leagues
from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, Option
from bayesrank.inference import sampler
from bayesrank.inference.method import Settings
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.models.dependence import has_repeats
from bayesrank.models.mixture.distribution import MixtureContests
from bayesrank.models.mixture.kernels.kinds import CAREFUL, FORWARD, REVERSED, SEMI
from bayesrank.models.mixture.labels import relabel
from bayesrank.models.mixture.likelihood import PanelLikelihood, Parameters
from bayesrank.models.mixture.model import PlackettLuceMixture
from bayesrank.models.mixture.pilot import Pilot
from bayesrank.models.mixture.posterior import MixturePosterior, classes_of, strength_names
from bayesrank.models.mixture.priors import MirroredShare, Share, StartedNormal, angle_unit
from bayesrank.models.mixture.scaling import Scaling
from bayesrank.terms.design import Design
from bayesrank.terms.variables import hierarchy
from bayesrank.terms.variables.effects import EffectVariables
from bayesrank.terms.variables.linear_ops import linear_scores
from bayesrank.terms.variables.transforms import Pooled, SoftPositive

_JITTER = 0.3
_RETRY_DEPTH = 5  # camps that overlap trade members slowly
_FEW_STRENGTHS = 100  # the strengths of camps move together, and so few can be decorrelated


def build(spec: PlackettLuceMixture, data: Rankings, design: Design) -> pm.Model:
    pilot = _pilot(spec, data, design)
    everyone = PanelLikelihood.of(spec, data, design, pilot.likelihood.habit)
    return _build(spec, design, pilot, everyone.linearised(pilot.parameters), mirrored=False)[0]


def sample(
    spec: PlackettLuceMixture, data: Rankings, design: Design, settings: Settings
) -> MixturePosterior:
    pilot = _pilot(spec, data, design)
    likelihood = pilot.likelihood.linearised(pilot.parameters, rounds=1)
    model, start = _build(spec, design, pilot, likelihood, mirrored=True)
    adaptation = "low_rank" if spec.camps > 1 and pilot.strengths.size <= _FEW_STRENGTHS else "diag"
    in_order = partial(relabel, tastes=spec.camps)
    depth = _RETRY_DEPTH if spec.camps > 1 else 0
    trace = sampler.sample(
        model, settings, start, _JITTER, relabel=in_order, adaptation=adaptation, retry_depth=depth
    )
    return MixturePosterior.of(spec, data, design, SampledPosterior(trace))


def _pilot(spec: PlackettLuceMixture, data: Rankings, design: Design) -> Pilot:
    if spec.personal and not (data.has_referees and has_repeats(data, data.referee)):
        raise ModelError(
            "No referee sees an item twice, so a personal taste cannot be told from noise. Leave "
            "out " + Option(personal=True) + ", or name the column of referees."
        )
    return Pilot.of(spec, data, design)


def _build(
    spec: PlackettLuceMixture,
    design: Design,
    pilot: Pilot,
    likelihood: PanelLikelihood,
    mirrored: bool,
) -> tuple[pm.Model, dict[str, np.ndarray]]:
    """Give the model, and its unconstrained starting point.

    A `mirrored` model lets the reversed outnumber the careful, under a mirrored prior, so that no
    chain can stick at that bound; `relabel` folds it back.
    """
    data, panel, prior = likelihood.data, likelihood.panel, spec.prior
    with pm.Model(coords={"item": data.items.tolist()}) as model:
        effects = EffectVariables.add(
            data, design, panel.weighted(), likelihood.predictor, pilot.effect_sd, adjust=False
        )
        parameters = Parameters(
            _scores(spec, effects, pilot),
            _shares(spec, panel.count.sum(), likelihood.habit, mirrored),
            _taste_shares(spec),
            _small_sd("sharpness_sd", prior.sharpness_sd) if spec.sharpness else 0.0,
            pm.Normal("log_draw", 0, prior.draw) if panel.contests.has_draws else 0.0,
            _small_sd("personal_sd", prior.personal_sd) if spec.personal else 0.0,
        )
        MixtureContests.of(likelihood, parameters)
    return model, _unconstrained(spec, pilot, effects)


def _scores(spec: PlackettLuceMixture, effects: EffectVariables, pilot: Pilot) -> Tensor:
    """Tastes by rows: each camp has its own strengths, and all share the effects."""
    absorbed, league = effects.absorbed("strength", slice(None)), leagues(pilot.likelihood.data)
    sd, scores = pm.HalfNormal("strength_sd", spec.prior.strength_sd), []
    scaling = Scaling.of(pilot)
    gain = shared(scaling.gain, "scale_gain")
    growth = scaling.growth(sd / shared(pilot.strength_sd, "pilot_sd"))
    moved = hierarchy.following(
        effects.starting_at(pilot.effects)[1], pilot.strength_sd, scaling.gain * pilot.information
    )
    for camp, name in enumerate(strength_names(spec.camps)):
        each, share, kinds, *rest = Pooled.parameters(
            name, pilot.information[camp], free_level=True, league=league
        )
        first = shared(pilot.strengths[camp], f"{name}_start")
        centre = pilot.strengths[camp] - moved[camp]
        offset = growth * shared(centre, f"{name}_centre")
        if absorbed is not None:
            offset += hierarchy.following(absorbed, sd, each)
        parameters = [pt.zeros(1), sd, gain * each, share, gain * kinds, *rest, offset, first]
        strength = register(
            name, StartedNormal(), parameters, dims=("item",), default_transform=Pooled()
        )
        coefficients = pt.concatenate([strength, *effects.variables])
        scores.append(linear_scores(coefficients, pilot.likelihood.predictor, f"{name}_rows"))
    return pt.stack(scores)


def _shares(spec: PlackettLuceMixture, referees: float, habit: bool, mirrored: bool) -> Tensor:
    """The shares of the five kinds. Habit takes its part first, then chance, then reversal."""
    prior, classes = spec.prior, classes_of(spec, habit)
    copying = backward = fraction = 0.0
    if habit:
        copying = Share.add("habit_share", prior.habit, 2 * prior.careful, 1.0, referees)
        backward = pm.Beta("habit_backward", 1, 1)
    semi = Share.add("semi_share", prior.semi, prior.careful, 1.0, referees)
    if spec.reversed:
        kind, most = (MirroredShare, 1.0) if mirrored else (Share, 0.5)
        fraction = kind.add("reversed_fraction", prior.reversed, 2 * prior.careful, most, referees)
    rest = (1 - copying) * (1 - semi)
    parts = [rest * (1 - fraction), (1 - copying) * semi, rest * fraction, copying]
    pm.modelcontext(None).add_coord("class", list(classes.values()))
    share = pm.Deterministic("share", pt.stack([parts[at] for at in classes]), dims="class")
    reverse, copying = share[REVERSED] if spec.reversed else 0.0, share[-1] if habit else 0.0
    return pt.stack(
        [share[CAREFUL], share[SEMI], reverse, copying * (1 - backward), copying * backward]
    )


def _taste_shares(spec: PlackettLuceMixture) -> Tensor:
    if spec.camps == 1:
        return np.ones(1)
    pm.modelcontext(None).add_coord("taste", range(1, spec.camps + 1))
    return pm.Dirichlet("taste_share", np.full(spec.camps, spec.prior.taste), dims="taste")


def _small_sd(name: str, scale: float) -> Tensor:
    return pm.HalfNormal(name, scale, default_transform=SoftPositive())


def _unconstrained(
    spec: PlackettLuceMixture, pilot: Pilot, effects: EffectVariables
) -> dict[str, np.ndarray]:
    """The pilot's point in the units that the sampler moves in, near enough."""
    share = pilot.share
    log_share, unit = np.log(pilot.taste_share), angle_unit(pilot.likelihood.panel.count.sum())
    shares = {
        "semi_share": share[SEMI] / share[:FORWARD].sum(),
        "reversed_fraction": share[REVERSED] / (share[REVERSED] + share[CAREFUL]),
        "habit_share": share[FORWARD:].sum(),
    }
    steps = {name: np.arcsin(np.sqrt(value)) / unit for name, value in shares.items()}
    for name in ("sharpness_sd", "personal_sd"):
        steps[name] = SoftPositive().parts * getattr(pilot, name) / getattr(spec.prior, name)
    return {
        **{name: np.asarray(value) for name, value in steps.items()},
        "strength_sd": np.log(pilot.strength_sd),
        "effect": effects.starting_at(pilot.effects)[0],
        "log_draw": np.asarray(pilot.log_draw),
        "taste_share": (log_share - log_share.mean())[:-1],
    }
