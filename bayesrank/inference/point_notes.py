"""What a point fit says about itself."""

import numpy as np

from bayesrank.data import connectivity
from bayesrank.data.rankings import Rankings
from bayesrank.errors import Option, listing
from bayesrank.inference.finite_part import FinitePart
from bayesrank.results.notes import is_composite, league_notes
from bayesrank.terms.design import Design

# The effects of a free-strength fit are too large by a little over one part in this many.
_LEAST_PLACES_PER_ITEM = 15
_MOST_PRIOR_SHARE = 0.5  # past it, shrinking the effects and their SD feed each other
_BOUNDLESS_SD = 20.0  # results are then all but certain

_BIAS = {
    "mle": "its effects and the spread of its strengths come out too large",
    "map": "its effects and the spread of its strengths can come out far too small",
}


def finite_notes(data: Rankings, part: FinitePart) -> tuple[str, ...]:
    """Name the items that have no finite estimate, and the leagues that never meet."""
    leagues = league_notes(data) if part.league.any() else ()
    if not (lacking := part.limit != 0).any():
        return leagues
    unbeaten, winless = connectivity.unbeaten_and_winless(data)
    others = "not linked both ways to the rest" if data.side is None else "hidden by their teams"
    kinds = {
        "Unbeaten": unbeaten & ~winless,
        "Winless": winless & ~unbeaten,
        others.capitalize(): unbeaten == winless,
    }
    named = " ".join(
        f"{kind}: {listing(data.items[np.flatnonzero(chosen & lacking)])}."
        for kind, chosen in kinds.items()
        if (chosen & lacking).any()
    )
    return (
        f"No finite estimate exists for {lacking.sum():,} of the {data.n_items:,} items; their "
        f"strengths are shown as inf, -inf or NaN, and the rest are fitted. {named} "
        + Option(method="nuts")
        + " gives every item a finite strength.",
        *leagues,
    )


def point_problems(data: Rankings, method: str, converged: bool) -> tuple[str, ...]:
    """Say so if the search did not end at a maximum, or the items have too few games."""
    unfinished = f"The search by {method} did not converge; use " + Option(method="nuts") + "."
    problems = [] if converged else [unfinished]
    if data.weight.sum() >= _LEAST_PLACES_PER_ITEM * data.n_items:  # each contest has a place
        return tuple(problems)
    decided = data.place[data.starts[1:] - 1]
    places = data.weight @ np.maximum(decided, 1) / data.n_items
    if method in _BIAS and places < _LEAST_PLACES_PER_ITEM:
        games = data.weight @ np.diff(data.starts) / data.n_items
        problems.append(
            f"There are too few games per item to trust {method}: {games:.3g} on average, where "
            f"contests like these need about {games * _LEAST_PLACES_PER_ITEM / places:.0f}. With "
            f"so few, {_BIAS[method]}, however many items there are. Use the default, "
            + Option(method="nuts")
            + ", or "
            + Option(model="ConditionalPairwise")
            + " for the effects."
        )
    return tuple(problems)


def feedback_problems(design: Design) -> tuple[str, ...]:
    """Free strengths leave only changes within items, and results drive those of some terms."""
    if not design.roles.follows_results.any():
        return ()
    terms = listing(np.array(design.effect_names, object)[design.roles.follows_results])
    return (
        f"Earlier results change {terms}, so with free strengths the effect is biased, often to "
        "the wrong sign. Use " + Option(method="nuts") + ".",
    )


def collapse_problems(design: Design, prior_shares: np.ndarray) -> tuple[str, ...]:
    """Say so where the joint mode has shrunk a whole set of random effects towards zero."""
    names = ["item", *(f"level of {group.name!r}" for group in design.groups)]
    return tuple(
        f"There are too few games per {name} to trust map, given how little they differ: the "
        "joint mode shrinks them, and their SD, towards zero. Use "
        + Option(method="nuts")
        + ' or "mcem".'
        for name, share in zip(names, prior_shares, strict=True)
        if share > _MOST_PRIOR_SHARE
    )


def spread_problems(design: Design, sd: np.ndarray, log_error: np.ndarray) -> tuple[str, ...]:
    """Say so where the marginal likelihood leaves an SD open, or is highest at infinity."""
    names = ["the strengths", *(f"the effects of {group.name!r}" for group in design.groups)]
    unsettled = (log_error > 1) | (np.log(sd) + 2 * log_error > np.log(_BOUNDLESS_SD))
    return tuple(
        f"These data do not settle the SD of {name}, which mcem's intervals take as known. "
        "Use " + Option(method="nuts") + "."
        for name, is_open in zip(names, unsettled, strict=True)
        if is_open
    )


def composite_mcem_notes(data: Rankings, likelihood: str) -> tuple[str, ...]:
    """Say so if random strengths were integrated out of a product over dependent pairs."""
    if not is_composite(data, likelihood):
        return ()
    return (
        "The pairwise likelihood counts each contest of three or more several times over, so "
        "mcem's effects and SDs come out too large where items have few games, and its intervals "
        "for strengths too narrow. Use " + Option(likelihood="ranking") + ".",
    )
