"""The rule of size by which a fit with no method named gives up NUTS for `laplace`."""

from collections.abc import Sequence
from dataclasses import replace

from bayesrank.data.rankings import Rankings
from bayesrank.errors import Option
from bayesrank.numerics.contests import Contests
from bayesrank.terms.term import RandomTerm
from bayesrank.terms.walk import Walk

MOST_COEFFICIENTS = 65_000  # NUTS's draws, and the tables made from them, then take 4 GB
MOST_WORK = 5_000_000  # entries × coefficients^¼; NUTS then takes five minutes on two cores
MOST_NODES = 5_000  # of a walk, which needs longer trajectories than independent effects


def too_large_for_nuts(data: Rankings, terms: Sequence[RandomTerm], has_formula: bool) -> str:
    """The reason, in a sentence; empty if NUTS is affordable. `terms` are besides the strengths."""
    coefficients = data.n_items + sum(len(term.levels) for term in terms)
    nodes = sum(len(term.levels) for term in terms if isinstance(term, Walk))
    most_entries = MOST_WORK / coefficients**0.25
    if coefficients > MOST_COEFFICIENTS:
        size, cost = f"{coefficients:,} strengths and other random effects", "4 GB"
    elif nodes > MOST_NODES:
        size, cost = f"{nodes:,} steps of drift", "a minute"
    elif data.n_entries <= most_entries:
        return ""
    elif has_formula or terms or data.side is not None or _distinct_entries(data) > most_entries:
        size, cost = f"{data.n_entries:,} entries of {data.n_items:,} items", "five minutes"
    else:
        return ""
    return (
        f"With {size}, NUTS would take over about {cost}, so the posterior is approximated by a "
        "Gaussian. To sample it anyway, pass " + Option(method="nuts") + "."
    )


def _distinct_entries(data: Rankings) -> int:
    """NUTS scores identical contests once."""
    contests = replace(Contests.of(data), row=data.item)
    return int(contests.sizes[contests.distinct()[0]].sum())
