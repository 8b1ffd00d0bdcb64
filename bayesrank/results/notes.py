"""Limits on what strengths can say, whichever model gave them."""

import numpy as np

from bayesrank.data import connectivity
from bayesrank.data.rankings import Rankings
from bayesrank.errors import Option, listing


def league_notes(data: Rankings) -> tuple[str, ...]:
    """Say so if some items are linked to the rest by no chain of contests."""
    return notes_on_leagues(data, connectivity.leagues(data))


def notes_on_leagues(data: Rankings, league: np.ndarray) -> tuple[str, ...]:
    if not league.any():
        return ()
    return (
        f"The items fall into {league.max() + 1:,} leagues that never meet, so strengths in "
        "different leagues cannot be compared from results; each league is ranked on its own. "
        f"Outside the largest: {listing(data.items[np.flatnonzero(league)], 4)}.",
    )


def is_composite(data: Rankings, likelihood: str) -> bool:
    """Whether the likelihood is a product over pairs that depend on each other."""
    return likelihood == "pairwise" and connectivity.sides_per_contest(data).max() > 2


def composite_notes(data: Rankings, likelihood: str) -> tuple[str, ...]:
    """Say so if a posterior rests on such a product."""
    if not is_composite(data, likelihood):
        return ()
    return (
        "The pairwise likelihood counts each contest of three or more several times over, so "
        "this posterior is too narrow. Use "
        + Option(likelihood="ranking")
        + " for intervals that cover.",
    )
