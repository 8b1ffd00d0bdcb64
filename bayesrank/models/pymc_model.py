"""Any model of strengths, groups and effects in PyMC; its `family` adds the likelihood."""

import pymc as pm

from bayesrank.data.rankings import Rankings
from bayesrank.inference import sampler
from bayesrank.inference.method import Settings
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.models.bradley_terry.objective import rough_fit
from bayesrank.models.specification import StrengthSpecification
from bayesrank.results.notes import composite_notes
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.terms.design import Design
from bayesrank.terms.scores import lay_out
from bayesrank.terms.variables.hierarchy import coefficients
from bayesrank.terms.variables.linear_ops import linear_scores

# Where items play once or twice, the SD of strengths moves slowly, and trees turn back long before
# it has. Trees of 31 steps cure that, where twice the draws do not.
_RETRY_DEPTH = 5


def build(
    spec: StrengthSpecification, data: Rankings, design: Design, merge: bool = False
) -> pm.Model:
    """The model; `merge` samples faster, but its likelihood is no longer contest by contest."""
    contests, predictor = lay_out(data, design, spec.likelihood)
    contests = contests.merged() if merge else contests
    with pm.Model() as model:
        gain = spec.family.add_gain(spec, contests)
        values = coefficients(
            data, design, contests, predictor, spec.prior, spec.adjust, rough_fit, gain
        )
        if merge and "add_total" in vars(spec.family):  # if inherited, it is another likelihood's
            spec.family.add_total(spec, contests, predictor, values)  # type: ignore[attr-defined]
        else:
            spec.family.observe(spec, contests, linear_scores(values, predictor))
    return model


def sample(
    spec: StrengthSpecification, data: Rankings, design: Design, settings: Settings
) -> StrengthPosterior:
    model = build(spec, data, design, merge=True)
    posterior = SampledPosterior(sampler.sample(model, settings, retry_depth=_RETRY_DEPTH))
    notes = composite_notes(data, spec.likelihood)
    return StrengthPosterior(model=spec, data=data, design=design, posterior=posterior, notes=notes)
