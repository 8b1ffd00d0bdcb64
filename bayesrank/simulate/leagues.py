"""Simulate a league of players whose equipment changes from game to game."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.errors import ModelError, Option, check_choice, check_count
from bayesrank.simulate.matchmaking import balanced, enough, independent
from bayesrank.simulate.playing import Rules, Simulated
from bayesrank.simulate.settings import (
    Seed,
    Values,
    check_entries,
    check_number,
    count_of,
    effects_of,
    generator,
    labelled,
    numbered,
)


@dataclass(frozen=True, eq=False)
class LeagueTruth:
    """What produced a simulated league."""

    effects: pd.Series
    strengths: pd.Series
    """As drawn or given; a fit reports them less their mean."""
    noise: pd.Series | None
    """Each player's SD, under Normal noise."""
    draw: float
    """Davidson's δ under Gumbel noise; the margin of a draw under Normal noise."""


def racing(
    *,
    players: int | None = None,
    games: int = 3,
    size: int | Sequence[int] = 6,
    matchmaking: str = "fixed",
    contests: int | None = None,
    effects: Values = (1.0, 0.0, 0.0, 0.0, 0.0),
    correlation: float = 0.5,
    confounding: float = 0.0,
    strength_sd: float = 2.0,
    strengths: Values | None = None,
    noise: str = "gumbel",
    log_noise_sd: float = 0.0,
    team_size: int = 1,
    ties: float = 0.0,
    top: int | None = None,
    seed: Seed = None,
) -> Simulated[LeagueTruth]:
    """Simulate games in which a score is strength, plus covariate effects, plus noise.

    The defaults are the design of Jeon's thesis (2012).

    Parameters
    ----------
    players
        200 unless `strengths` says otherwise. Every player takes part.
    games
        Games per player. To fill the last contest or group, a few players play more.
    size
        Sides per contest, or the least and the most, as in ``(2, 12)``.
    matchmaking
        ``"fixed"`` groups play each other every time; ``"random"`` deals new opponents.
    contests
        The total number of contests, in place of `games`.
    effects
        The effects of standard normal covariates ``x1``, ``x2``, ...; a mapping names them.
    correlation
        Covariates r and s have this correlation to the power ``|r - s|``.
    confounding
        Adds this multiple of a player's strength to the first covariate.
    strength_sd, strengths
        Strengths are Normal with this SD, unless given; a mapping names the players.
    noise
        ``"gumbel"`` (Plackett-Luce) or ``"normal"`` (Thurstone).
    log_noise_sd
        The SD of the players' log noise under Normal noise, whose geometric mean is sqrt(1/2).
    team_size
        Players per side. A side's strength is the sum of its members'.
    ties
        The chance that two equal sides draw, in a contest of two; in a larger contest, the
        chance that the order of two neighbours goes unrecorded.
    top
        Only so many sides are ranked, and any that tie with the last of them.
    seed
        The same seed and settings give the same data.

    Returns
    -------
    data : Rankings
    truth : LeagueTruth

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(players=60, games=4, seed=1)
    >>> data.n_contests, float(truth.effects["x1"])
    (40, 1.0)
    """
    rng = generator(seed)
    skill = _strengths(rng, players, strength_sd, strengths)
    spread = noise_of(rng, skill.index, noise, log_noise_sd)
    check_count("team_size", team_size, 1)
    rules = Rules(
        strengths=skill.to_numpy()[None],
        effects=effects_of(effects),
        correlation=correlation,
        confounding=confounding,
        noise=None if spread is None else spread.to_numpy(),
        team_size=team_size,
        ties=ties,
        top=top,
    )
    lineup = lineup_of(rng, len(skill), games, contests, size, team_size, matchmaking)
    data = rules.rankings(rules.play(rng, lineup), (lineup >= 0).sum(axis=1), skill.index)
    return Simulated(data, LeagueTruth(rules.effects, skill, spread, rules.draw))


def _strengths(
    rng: np.random.Generator, players: int | None, sd: float, strengths: Values | None
) -> pd.Series:
    check_number("strength_sd", sd, 0)
    skill = None if strengths is None else labelled("strengths", strengths, "p")
    players = count_of("players", players, skill, 200)
    if skill is None:
        skill = pd.Series(rng.normal(0, sd, players), numbered("p", players))
    return skill.sort_index().rename("strength").rename_axis("item")


def noise_of(rng: np.random.Generator, items: pd.Index, kind: str, sd: float) -> pd.Series | None:
    check_choice("noise", kind, ["gumbel", "normal"])
    check_number("log_noise_sd", sd, 0)
    if kind == "gumbel":
        if sd:
            raise ModelError(
                "Only Normal noise differs between players; add " + Option(noise="normal") + "."
            )
        return None
    logs = rng.normal(0, sd, len(items))
    return pd.Series(np.sqrt(0.5) * np.exp(logs - logs.mean()), items, name="noise")


def lineup_of(
    rng: np.random.Generator,
    players: int,
    games: int,
    contests: int | None,
    size: int | Sequence[int],
    team_size: int,
    matchmaking: str,
) -> np.ndarray:
    check_choice("matchmaking", matchmaking, ["fixed", "random"])
    check_count(*(("games", games) if contests is None else ("contests", contests)), 1)
    least, most = _size_range(size, team_size, players)
    check_entries(players * games if contests is None else contests * most * team_size)
    dealt = players * (games if matchmaking == "random" else 1)
    sizes = team_size * rng.integers(least, most + 1, contests or dealt // (least * team_size) + 1)
    if matchmaking == "random" and contests:
        return independent(rng, players, sizes)
    groups = balanced(rng, players, sizes[: enough(sizes, dealt)])
    if matchmaking == "random":
        return groups
    return groups[np.arange(contests or games * len(groups)) % len(groups)]


def _size_range(size: Any, team_size: int, players: int) -> tuple[int, int]:
    if isinstance(size, range) and size:
        size = (size[0], size[-1])
    least, most = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    check_count("size", least, 2)
    check_count("the largest size", most, least)
    if most * team_size > players:
        raise ModelError(
            f"A contest of {most * team_size} needs more than {players} players; "
            "lower " + Option("size") + ", or raise " + Option("players") + "."
        )
    return least, most
