"""Thurstone's pairwise likelihood, maximised."""

import numpy as np

from bayesrank.data.design import Design
from bayesrank.data.rankings import Rankings
from bayesrank.estimators.mle import lay_out_finite, maximum_likelihood
from bayesrank.estimators.thurstone import PairwiseProbit
from bayesrank.estimators.thurstone_noise import maximise_noise, with_noise
from bayesrank.models.specification import StrengthSpecification
from bayesrank.results.point_notes import finite_notes, point_problems
from bayesrank.results.point_thurstone import ThurstoneEstimate, noise_notes


def mle(
    spec: StrengthSpecification, data: Rankings, design: Design, heterogeneous: bool
) -> ThurstoneEstimate:
    part, predictor = lay_out_finite(data, design)
    likelihood = PairwiseProbit.of(part.contests, predictor, design)
    start = np.zeros(len(likelihood.unit))
    summit, part = maximum_likelihood(likelihood, data, design, part, start)
    notes, at_bound = finite_notes(data, part), np.zeros(data.n_items, np.int8)
    if heterogeneous:
        finite = np.flatnonzero(part.limit == 0)
        likelihood = with_noise(likelihood, summit.point, finite)
        summit, at_bound = maximise_noise(likelihood, summit.point)
        notes += noise_notes(data, np.setdiff1d(finite, likelihood.varied), at_bound)
    effect_sd = np.zeros(0)
    if design.terms:
        terms = data.n_items + np.arange(len(design.terms))
        effect_sd = likelihood.uncertainty(summit.point, at_bound != 0).sd(terms)
    return ThurstoneEstimate(
        model=spec,
        data=data,
        design=design,
        method="mle",
        point=summit.point,
        effect_sd=effect_sd,
        limit=part.limit,
        maximum=summit.value,
        noise=likelihood.noise(summit.point),
        varied=likelihood.varied,
        at_bound=at_bound,
        margin=likelihood.margin(summit.point) or None,
        notes=notes,
        problems=point_problems(data, "mle", summit.converged),
    )
