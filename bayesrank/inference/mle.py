"""Maximum likelihood with a free strength for each item, for any likelihood."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, ModelError, Option, listing
from bayesrank.inference.finite_part import FinitePart, finite_part, main_bodies
from bayesrank.inference.method import Method, Settings
from bayesrank.inference.point_notes import feedback_problems, finite_notes, point_problems
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.numerics.newton import Objective, Optimum, maximise
from bayesrank.numerics.predictor import Predictor
from bayesrank.numerics.variances import Uncertainty
from bayesrank.results.point import PointFit
from bayesrank.terms.design import Design
from bayesrank.terms.layout import positions
from bayesrank.terms.scores import lay_out

_FREE = 1e-6  # a parameter that moves so much along a free direction is not identified
_USE_PRIORS = "use " + Option(method="nuts") + ", whose priors keep every estimate finite."


class MaximumLikelihood(Method):
    name = "mle"
    label = "maximum likelihood"

    def fit(self, model: Any, data: Rankings, design: Design, settings: Settings) -> PointFit:
        objective, part = _objective(model, data, design)
        optimum, part = maximum_likelihood(objective, data, design, part, objective.start())
        finite = np.flatnonzero(part.limit == 0)
        objective, optimum, notes = objective.extended(model, data, optimum, finite)
        return PointFit(
            model=model,
            data=data,
            design=design,
            method=self.name,
            point=optimum.point,
            own=objective.own_parameters(optimum.point),
            effect_sd=effect_sd(objective, design, optimum.point),
            limit=part.limit,
            maximum=optimum.value,
            notes=(*finite_notes(data, part), *notes),
            problems=(
                *point_problems(data, self.name, optimum.converged),
                *feedback_problems(design),
            ),
        )

    def uncertainty(self, fit: PointFit) -> Uncertainty:
        objective, _ = _objective(fit.model, fit.data, fit.design)
        return objective.restored(fit.own).uncertainty(fit.point)


def effect_sd(
    objective: LogLikelihood, design: Design, point: np.ndarray, precision: np.ndarray | None = None
) -> np.ndarray:
    if not design.effect_names:
        return np.zeros(0)
    return objective.uncertainty(point, precision).sd(positions(design.layout.effects))


def _objective(model: Any, data: Rankings, design: Design) -> tuple[LogLikelihood, FinitePart]:
    part, predictor = lay_out_finite(data, design)
    pairwise = model.likelihood == "pairwise"
    return model.family.objective(part.contests, predictor, design, pairwise), part


def lay_out_finite(data: Rankings, design: Design) -> tuple[FinitePart, Predictor]:
    """Give the rankings that a free-strength fit rests on, and the predictor of their rows."""
    if design.groups:
        raise ModelError(
            Option(method="mle") + f" has no random effects, so it cannot fit the groups "
            f"{listing(group.name for group in design.groups)}. Choose another method, or give "
            "each level a free effect by moving the column into the formula, inside C()."
        )
    if not design.varies_within_item.all():
        fixed = _named(design, ~design.varies_within_item)
        raise DataError(
            f"The value of {fixed} never changes for an item, so its effect cannot be told apart "
            "from free strengths. Remove it, or use "
            + Option(method="nuts")
            + ", which pools the strengths."
        )
    contests, predictor = lay_out(data, design)
    part = finite_part(data, contests)
    if len(part.contests) == 0:
        raise DataError(
            "No finite estimate exists: no result is contradicted by another, or by a chain of "
            "others, so the likelihood keeps rising as the strengths move apart. Add results, or "
            + _USE_PRIORS
        )
    return part, predictor


def maximum_likelihood(
    likelihood: Objective,
    data: Rankings,
    design: Design,
    part: FinitePart,
    start: np.ndarray | None = None,
) -> tuple[Optimum, FinitePart]:
    """Maximise a likelihood of the finite part, by default from zero; refuse what has no estimate.

    Its parameters are the items' strengths, the terms' effects, and then any of its own.
    """
    start = np.zeros(len(likelihood.unit)) if start is None else start
    has_teams = data.side is not None
    if design.effect_names or has_teams:
        free = likelihood.information(start).free_direction(likelihood.unit)
        _check_identified(design, free[design.layout.effects])
        if has_teams:
            part = _without_inseparable_members(
                part, free[: data.n_items], bool(design.effect_names)
            )
    optimum = maximise(likelihood, start, may_escape=has_teams or len(start) > data.n_items)
    if optimum.escape is not None:
        size = np.abs(optimum.escape) / likelihood.unit
        runs = size > size.max() / 100
        check_separation(design, runs[design.layout.effects])
        raise _no_maximum(data, runs, len(design.effect_names))
    return optimum, part


def check_separation(design: Design, runs: np.ndarray) -> None:
    """Refuse the terms whose effects run to infinity."""
    if runs.any():
        raise DataError(
            f"No finite estimate exists for {_named(design, runs)}: some "
            "results are explained perfectly, so the likelihood keeps rising as the effect grows "
            f"(separation). Remove a term, merge rare levels, or " + _USE_PRIORS
        )


def _check_identified(design: Design, free: np.ndarray) -> None:
    if (loose := np.abs(free) > _FREE).any():
        raise DataError(
            f"No estimate exists for {_named(design, loose)}: in the "
            "results that free strengths do not explain perfectly, it cannot be told apart from "
            "the strengths and the other terms. Remove a term, merge rare levels, or " + _USE_PRIORS
        )


def _without_inseparable_members(part: FinitePart, free: np.ndarray, has_terms: bool) -> FinitePart:
    """Two team members' difference is identified only if no free direction changes it."""
    order = np.lexsort((free, part.league))
    apart = (np.diff(free[order]) > _FREE) | (np.diff(part.league[order]) > 0)
    component = np.empty(len(free), np.int64)
    component[order] = np.cumsum(np.append(0, apart))
    loose = ~main_bodies(component, part.league) & (part.limit == 0)
    limit = np.where(loose, np.nan, part.limit)
    if not (has_terms or (limit == 0).any()):
        raise DataError(
            "No estimate exists: the teams are not mixed enough to tell their members' strengths "
            "apart. Make each team one item, or " + _USE_PRIORS
        )
    return replace(part, limit=limit)


def _no_maximum(data: Rankings, runs: np.ndarray, n_terms: int) -> DataError:
    items = data.items[np.flatnonzero(runs[: data.n_items])]
    causes = [f"the strengths of {listing(items)}"] if len(items) else []
    if runs[data.n_items + n_terms :].any():
        causes.append("the parameters for draws or noise")
    return DataError(
        f"No finite estimate exists for {' and '.join(causes)}: the likelihood keeps rising as "
        f"they move without limit. Add results, or " + _USE_PRIORS
    )


def _named(design: Design, chosen: np.ndarray) -> str:
    return listing(np.array(design.effect_names, object)[chosen])
