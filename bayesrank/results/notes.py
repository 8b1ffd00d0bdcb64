"""Limits on what strengths can say, whichever model gave them."""

import numpy as np
import pandas as pd

from bayesrank.data import connectivity
from bayesrank.data.rankings import Rankings
from bayesrank.errors import listing, warn


def league_notes(data: Rankings) -> tuple[str, ...]:
    """Say so if some items are linked to the rest by no chain of contests."""
    return _league_notes(data, connectivity.leagues(data))


def _league_notes(data: Rankings, league: np.ndarray) -> tuple[str, ...]:
    if not league.any():
        return ()
    return (
        f"The items fall into {league.max() + 1:,} leagues that never meet, so strengths in "
        "different leagues cannot be compared from results; the `league` column of the strengths "
        f"tells them apart. Outside the largest: {listing(data.items[np.flatnonzero(league)], 4)}.",
    )


def with_leagues(table: pd.DataFrame, data: Rankings) -> pd.DataFrame:
    """Mark the leagues in a table of the data's items, and warn of them, if there are several."""
    league = connectivity.leagues(data)
    for note in _league_notes(data, league):
        warn(note)
        table = table.assign(league=league + 1)
    return table


def is_composite(data: Rankings, likelihood: str) -> bool:
    """Whether the likelihood is a product over pairs that depend on each other."""
    return likelihood == "pairwise" and connectivity.sides_per_contest(data).max() > 2


def composite_notes(data: Rankings, likelihood: str) -> tuple[str, ...]:
    """Say so if a posterior rests on such a product."""
    if not is_composite(data, likelihood):
        return ()
    return (
        "The pairwise likelihood counts each contest of three or more several times over, so "
        'this posterior is too narrow. Use likelihood="ranking" for intervals that cover.',
    )
