"""Simulate a league whose players get better and worse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayesrank.errors import check_count
from bayesrank.simulate.leagues import lineup_of, noise_of
from bayesrank.simulate.playing import Rules, Simulated
from bayesrank.simulate.settings import (
    Seed,
    Values,
    check_entries,
    check_number,
    count_of,
    effects_of,
    generator,
    numbered,
)


@dataclass(frozen=True, eq=False)
class DriftTruth:
    """What produced a simulated league with drift."""

    effects: pd.Series
    strengths: pd.DataFrame
    """Dates by players; a fit reports each row less the mean of those active."""


def drifting(
    *,
    players: int = 8,
    months: int = 24,
    games: int = 3,
    size: int | Sequence[int] = 2,
    strength_sd: float = 1.0,
    drift_sd: float = 0.7,
    effects: Values = (),
    noise: str = "gumbel",
    team_size: int = 1,
    ties: float = 0.0,
    seed: Seed = None,
) -> Simulated[DriftTruth]:
    """Simulate games on the first of each month from 2020, as each strength takes a random walk.

    Parameters
    ----------
    players, months
        How many there are.
    games
        Per player and month, against random opponents.
    strength_sd
        The SD of the strengths in the first month.
    drift_sd
        The SD of a strength's change over a year.
    size, effects, noise, team_size, ties, seed
        As for `racing`.

    Returns
    -------
    data : Rankings
        With a column ``date``.
    truth : DriftTruth

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.drifting(players=6, months=12, seed=1)
    >>> data.n_contests, truth.strengths.shape
    (108, (12, 6))
    """
    rng, players = generator(seed), count_of("players", players, None, 0)
    for name, count in {"months": months, "games": games, "team_size": team_size}.items():
        check_count(name, count, 1)
    check_number("strength_sd", strength_sd, 0)
    check_number("drift_sd", drift_sd, 0)
    check_entries(players * months * games)
    names = numbered("p", players).rename("item")
    dates = pd.date_range("2020-01-01", periods=months, freq="MS", name="date")
    years = np.diff(dates) / pd.Timedelta(days=365.25)
    steps = np.append(strength_sd, drift_sd * np.sqrt(years))[:, None]
    paths = np.cumsum(steps * rng.standard_normal((months, players)), axis=0)

    # Each player in each month plays as an item of its own.
    spread = noise_of(rng, pd.RangeIndex(paths.size), noise, 0.0)
    rules = Rules(
        strengths=paths.reshape(1, -1),
        effects=effects_of(effects),
        correlation=0.0,
        confounding=0.0,
        noise=None if spread is None else spread.to_numpy(),
        team_size=team_size,
        ties=ties,
        top=None,
    )
    lineups = [lineup_of(rng, players, games, None, size, team_size, "random") for _ in dates]
    width = max(each.shape[1] for each in lineups)
    lineup = np.full((sum(map(len, lineups)), width), -1, lineups[0].dtype)
    month = np.repeat(np.arange(months), list(map(len, lineups)))
    for number, each in enumerate(lineups):
        lineup[month == number, : each.shape[1]] = np.where(each < 0, -1, each + number * players)
    played = rules.rankings(
        rules.play(rng, lineup), (lineup >= 0).sum(1), pd.RangeIndex(paths.size)
    )
    when, item = np.divmod(played.items.to_numpy()[played.item], players)
    covariates = played.covariates.assign(date=dates[when])
    data = replace(
        played, items=names.rename(None), item=item.astype(np.int32), covariates=covariates
    )
    return Simulated(data, DriftTruth(rules.effects, pd.DataFrame(paths, dates, names)))
