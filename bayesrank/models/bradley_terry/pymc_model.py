"""Random-effect Bradley-Terry as a PyMC model."""

import pymc as pm

from bayesrank.data.rankings import Rankings
from bayesrank.inference import nuts as sampling
from bayesrank.models.bradley_terry.distribution import PlackettLuceContests
from bayesrank.models.bradley_terry.posterior import BradleyTerryPosterior
from bayesrank.models.specification import Settings, StrengthSpecification
from bayesrank.numerics.predictor import lay_out
from bayesrank.results.notes import composite_notes
from bayesrank.terms.design import Design
from bayesrank.terms.variables.hierarchy import coefficients
from bayesrank.terms.variables.linear_ops import linear_scores


def build(
    spec: StrengthSpecification, data: Rankings, design: Design, merge: bool = False
) -> pm.Model:
    """The model; `merge` samples faster, but its likelihood is no longer contest by contest."""
    contests, predictor = lay_out(data, design, spec.likelihood)
    contests = contests.merged() if merge else contests
    with pm.Model() as model:
        values = coefficients(data, design, contests, predictor, spec.prior, spec.adjust)
        log_draw = pm.Normal("log_draw", 0, spec.prior.draw) if contests.has_draws else 0.0
        PlackettLuceContests.observe(contests, linear_scores(values, predictor), log_draw)
    return model


def sample(
    spec: StrengthSpecification, data: Rankings, design: Design, settings: Settings
) -> BradleyTerryPosterior:
    trace = sampling.sample(build(spec, data, design, merge=True), settings)
    notes = composite_notes(data, spec.likelihood)
    return BradleyTerryPosterior(model=spec, data=data, design=design, trace=trace, notes=notes)
