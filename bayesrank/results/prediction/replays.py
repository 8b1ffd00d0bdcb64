"""Rankings as a model would make them, for predictive checks and for playing out a season."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.labels import is_new
from bayesrank.data.limits import MAX_FILLED_ENTRIES
from bayesrank.data.rankings import Rankings
from bayesrank.errors import LimitError, check_count
from bayesrank.likelihoods.draws import Cases
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.segments import positions_in
from bayesrank.results.prediction.chances import LEAST_CHANCE, Scorer
from bayesrank.results.prediction.draws import PredictiveDraws
from bayesrank.results.prediction.entries import NewEntries
from bayesrank.results.prediction.lineups import Lineups

MOST_PLACES = 1_000_000_000
_VALUES_AT_ONCE = 2**21
_MOST_REFEREES = 500


class Replay(NamedTuple):
    """Contests played once, under one draw."""

    place: np.ndarray
    """Per side, from 0."""
    pairs: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    """Given two rival sides per pair: the first's lead in log-odds, and its chance of winning if
    either does."""


def generator(seed: int | None) -> np.random.Generator:
    check_count("seed", seed, least=0)
    return np.random.default_rng(seed)


def spread_draws(n_draws: int, n: int, rng: np.random.Generator) -> np.ndarray:
    """Choose `n` draws, repeating none until all have been used."""
    return np.resize(rng.permutation(n_draws), n)


def replay(
    predictive: PredictiveDraws, lineups: Lineups, n: int, rng: np.random.Generator
) -> Iterator[Replay]:
    """Play `n` times over. All the contests of one time share one of the draws."""
    scorer, likelihood = (
        Scorer(predictive, lineups, np.arange(lineups.n_sides)),
        predictive.likelihood,
    )
    draws, is_pair = (
        spread_draws(predictive.n_draws, n, rng),
        np.repeat(lineups.sizes == 2, lineups.sizes),
    )
    factor = np.repeat(likelihood.pair_factors(lineups.sizes, lineups.sizes - 1), lineups.sizes)
    at_once = max(_VALUES_AT_ONCE // lineups.n_sides, 1)
    for first in range(0, n, at_once):
        chosen = draws[first : first + at_once]
        means, sds = scorer(Cases(chosen, rng.integers(2**62, size=len(chosen))))
        for draw, mean, sd in zip(chosen, means.T, sds.T, strict=True):
            place = likelihood.places(rng, draw, mean, sd, lineups.starts)
            yield Replay(place, partial(_pairs, likelihood, draw, factor * mean, sd, is_pair))


def _pairs(
    likelihood: Likelihood,
    draw: int,
    mean: np.ndarray,
    sd: np.ndarray,
    is_pair: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    lead, sds = mean[first] - mean[second], np.column_stack([sd[first], sd[second]])
    chance = np.empty(len(lead))
    for can_draw in (False, True):
        some = is_pair[first] == can_draw
        win, loss = likelihood.pair_chances(lead[some], sds[some], draw, can_draw)
        chance[some] = win / np.maximum(win + loss, LEAST_CHANCE)
    return likelihood.log_odds_per_unit * lead, chance


def entry_places(data: Rankings, replicates: Iterator[np.ndarray], n: int) -> np.ndarray:
    """Replicates by entries, from places per side."""
    if n * data.n_entries > MOST_PLACES:
        raise LimitError(
            f"{n:,} replicates of {data.n_entries:,} entries are past the limit of "
            f"{MOST_PLACES:,} places. Ask for fewer."
        )
    contests, side = Contests.of(data), slice(None) if data.side is None else data.side
    places = np.empty((n, data.n_entries), np.int32)
    for row, place in zip(places, replicates, strict=True):
        row[:] = as_observed(contests, place)[side]
    return places


def play(
    coming: NewEntries, predictive: PredictiveDraws, data: Rankings, rng: np.random.Generator
) -> Rankings:
    """Coming contests, played once, under the column names of the data."""
    lineups = coming.lineups
    # Where a draw is also one referee's sharpness and taste, contests must not all share it.
    n = 1 if predictive.sharpness is None else min(len(lineups.sizes), _MOST_REFEREES)
    turn = np.repeat(np.arange(len(lineups.sizes)) % n, lineups.sizes)
    place = np.empty(lineups.n_sides, np.int32)
    for time, played in enumerate(replay(predictive, lineups, n, rng)):
        np.copyto(place, played.place, where=turn == time)
    names = {role: getattr(data.columns, role) or role for role in coming.labels}
    frame = coming.others.assign(**{names[role]: coming.labels[role].array for role in names})
    rank = "rank"
    while rank in data.column_names:
        rank += "_"
    return Rankings.from_long(frame.assign(**{rank: place[lineups.side]}), rank=rank, **names)


def unweighted(data: Rankings) -> tuple[Rankings, np.ndarray]:
    """Each copy that a whole weight stands for as its own contest, and the entries it repeats."""
    if (data.weight == 1).all() or (data.weight % 1).any():
        return data, np.arange(data.n_entries)
    if (n_entries := data.weight @ np.diff(data.starts)) > MAX_FILLED_ENTRIES:
        raise LimitError(
            f"The weights stand for {n_entries:,.0f} entries; at most {MAX_FILLED_ENTRIES:,} can "
            "be simulated. Simulate a frame of the contests that you need."
        )
    chosen = np.repeat(np.arange(data.n_contests), data.weight.astype(np.int64))
    labels = pd.RangeIndex(1, len(chosen) + 1)
    copies = replace(data.subset(chosen), contests=labels, weight=np.ones(len(chosen)))
    if not data.has_referees:
        copies = replace(copies, referees=labels, referee=np.arange(len(chosen), dtype=np.int32))
    return copies, positions_in(data.starts, chosen)[0]


def as_observed(contests: Contests, place: np.ndarray) -> np.ndarray:
    """Blur each full order as its contest was blurred, by ties and by leaving some unranked."""
    first = np.repeat(contests.starts[:-1], contests.sizes)
    return np.where(
        np.repeat(contests.sizes > 2, contests.sizes), contests.place[first + place], place
    )


def with_places(data: Rankings, side_place: np.ndarray) -> Rankings:
    """The same contests, with each side in a new place."""
    side = np.arange(data.n_entries) if data.side is None else data.side
    place = as_observed(Contests.of(data), side_place)[side].astype(np.int32)
    contest = data.contest
    order = np.lexsort((side, place, contest))
    place, ends = place[order], data.starts[1:] - 1
    teams: dict[str, Any] = {}
    if data.side is not None:
        leads = is_new(side[order])
        labels = None if data.sides is None else data.sides[side[order][leads]]
        teams = {"side": np.cumsum(leads, dtype=np.int32) - 1, "sides": labels}
    return replace(
        data,
        item=data.item[order],
        place=place,
        unranked=data.unranked[ends][contest] & (place == place[ends][contest]) & (place > 0),
        row=data.row[order],
        covariates=data.covariates.take(order).reset_index(drop=True),
        as_listed=None,
        shown=None if data.shown is None else data.shown[order],
        left_out={},
        reading=(),
        **teams,
    )
