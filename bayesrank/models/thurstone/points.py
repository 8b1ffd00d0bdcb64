"""Thurstone's pairwise likelihood, maximised."""

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.inference.mle import lay_out_finite, maximum_likelihood
from bayesrank.inference.point_notes import finite_notes, point_problems
from bayesrank.models.specification import StrengthSpecification
from bayesrank.models.thurstone.estimate import ThurstoneEstimate, noise_notes
from bayesrank.models.thurstone.noise import maximise_noise, with_noise
from bayesrank.models.thurstone.objective import PairwiseProbit
from bayesrank.terms.design import Design


def mle(
    spec: StrengthSpecification, data: Rankings, design: Design, heterogeneous: bool
) -> ThurstoneEstimate:
    part, predictor = lay_out_finite(data, design)
    likelihood = PairwiseProbit.of(part.contests, predictor, design)
    start = np.zeros(len(likelihood.unit))
    optimum, part = maximum_likelihood(likelihood, data, design, part, start)
    notes, at_bound = finite_notes(data, part), np.zeros(data.n_items, np.int8)
    if heterogeneous:
        finite = np.flatnonzero(part.limit == 0)
        likelihood = with_noise(likelihood, optimum.point, finite)
        optimum, at_bound = maximise_noise(likelihood, optimum.point)
        notes += noise_notes(data, np.setdiff1d(finite, likelihood.varied), at_bound)
    effect_sd = np.zeros(0)
    if design.effect_names:
        terms = data.n_items + np.arange(len(design.effect_names))
        effect_sd = likelihood.uncertainty(optimum.point, at_bound != 0).sd(terms)
    return ThurstoneEstimate(
        model=spec,
        data=data,
        design=design,
        method="mle",
        point=optimum.point,
        effect_sd=effect_sd,
        limit=part.limit,
        maximum=optimum.value,
        noise=likelihood.noise(optimum.point),
        varied=likelihood.varied,
        at_bound=at_bound,
        margin=likelihood.margin(optimum.point) or None,
        notes=notes,
        problems=point_problems(data, "mle", optimum.converged),
    )
