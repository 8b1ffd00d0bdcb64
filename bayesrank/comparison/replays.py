"""The data's contests played again, under one posterior draw at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, log_ndtr

from bayesrank.comparison.effects import PROBIT_TO_LOGIT
from bayesrank.comparison.units import subset
from bayesrank.models.bradley_terry.kernels.outcomes import plackett_luce_places
from bayesrank.models.bradley_terry.posterior import BradleyTerryPosterior
from bayesrank.models.mixture.kernels.mixture import components
from bayesrank.models.mixture.kernels.panel import sharpness_nodes
from bayesrank.models.mixture.posterior import MixturePosterior, strength_names
from bayesrank.models.thurstone.kernels.outcomes import members, thurstone_places
from bayesrank.models.thurstone.posterior import ThurstonePosterior
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor, lay_out
from bayesrank.results.prediction.replays import as_observed
from bayesrank.results.strengths import StrengthPosterior

MOST_PAIRS = 50_000
"""Past about this many, a random sample of the contests stands for all."""
_REACH = 25  # in a larger contest, a side is paired with this many random rivals each way


class Replay(NamedTuple):
    """Per pair, from its first side's point of view."""

    lead: np.ndarray
    """In score, on the log-odds scale."""
    chance: np.ndarray
    """Of winning, if either does."""
    result: np.ndarray
    """1 for a win in the replay, -1 for a loss, and 0 for neither."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """Contests, a copy for each that a weight stands for, and pairs of sides within them."""

    contests: Contests
    predictor: Predictor
    referee: np.ndarray
    """Per contest, numbered from 0."""
    first: np.ndarray
    """Per pair, a side, as is `second`."""
    second: np.ndarray

    @classmethod
    def of(cls, fit: StrengthPosterior, rng: np.random.Generator) -> Self:
        data = fit.data
        sizes, copies = Contests.of(data).sizes, np.ceil(data.weight).astype(np.int64)
        pairs = sizes * np.minimum((sizes - 1) / 2, _REACH)
        share = min(max(MOST_PAIRS / (copies @ pairs), 30 / copies.sum()), 1.0)
        chosen = np.repeat(np.arange(len(copies)), rng.binomial(copies, share))
        contests, predictor = lay_out(*subset(data, fit.design, chosen), draws=fit.has_draws)
        contests = replace(contests, weight=(data.weight / copies)[chosen])
        referee = data.referee[chosen] if data.has_referees else np.arange(len(chosen))
        referee = np.unique(referee, return_inverse=True)[1]
        return cls(contests, predictor, referee, *_pairs(contests, rng))

    def per_side(self, per_contest: np.ndarray) -> np.ndarray:
        return np.repeat(per_contest, self.contests.sizes)

    def lead(self, per_side: np.ndarray) -> np.ndarray:
        return per_side[..., self.first] - per_side[..., self.second]

    def result(self, place: np.ndarray) -> np.ndarray:
        """Who wins each pair, once an order is blurred by its contest's ties and unranked."""
        return -np.sign(self.lead(as_observed(self.contests, place)))

    def observed(self) -> np.ndarray:
        return -np.sign(self.lead(self.contests.place))

    def scores(self, blocks: list[np.ndarray], draw: int) -> np.ndarray:
        """Per side, from the draws of the predictor's coefficients."""
        coefficients = np.concatenate([block[draw] for block in blocks])
        return self.predictor.scores(coefficients)[self.contests.row]


def _pairs(contests: Contests, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pairs that are chosen without regard to the result."""
    contest = np.repeat(np.arange(len(contests)), contests.sizes)
    order = np.lexsort((rng.random(len(contest)), contest))
    steps = range(1, min(int(contests.sizes.max()), _REACH + 1))
    firsts = [np.flatnonzero(contest[step:] == contest[:-step]) for step in steps]
    seconds = [first + step for step, first in zip(steps, firsts, strict=True)]
    return order[np.concatenate(firsts)], order[np.concatenate(seconds)]


type Player = Callable[[int], Replay]


def player(fit: StrengthPosterior, schedule: Schedule, rng: np.random.Generator) -> Player:
    """A function that replays the schedule under the draw that it is given."""
    if isinstance(fit, ThurstonePosterior):
        return _thurstone(fit, schedule, rng)
    if isinstance(fit, MixturePosterior):
        return _mixture(fit, schedule, rng)
    assert isinstance(fit, BradleyTerryPosterior)
    return _bradley_terry(fit, schedule, rng)


def _bradley_terry(fit: BradleyTerryPosterior, on: Schedule, rng: np.random.Generator) -> Player:
    blocks, log_draw, contests = fit.coefficient_draws(), fit.log_draw, on.contests

    def play(draw: int) -> Replay:
        scores = on.scores(blocks, draw)
        place = plackett_luce_places(
            rng, scores, log_draw[draw], contests.starts, contests.can_draw
        )
        lead = on.lead(scores)
        return Replay(lead, expit(lead), on.result(place))

    return play


def _thurstone(fit: ThurstonePosterior, on: Schedule, rng: np.random.Generator) -> Player:
    blocks, noise, margin, contests = fit.coefficient_draws(), fit.noise, fit.margin, on.contests
    teams = members(on.predictor, fit.data.n_items)
    can_draw = on.per_side(contests.can_draw)[on.first]

    def play(draw: int) -> Replay:
        scores, variances = on.scores(blocks, draw), teams.scores(noise[draw] ** 2)[contests.row]
        place = thurstone_places(
            rng, scores, variances, margin[draw], contests.starts, contests.can_draw
        )
        lead, sd = on.lead(scores), np.sqrt(variances[on.first] + variances[on.second])
        win, loss = (log_ndtr((side - can_draw * margin[draw]) / sd) for side in (lead, -lead))
        return Replay(PROBIT_TO_LOGIT * lead, expit(win - loss), on.result(place))

    return play


def _mixture(fit: MixturePosterior, on: Schedule, rng: np.random.Generator) -> Player:
    """Referees get their classes afresh; the lead is that seen by the largest careful camp."""
    _, *effects = fit.coefficient_draws()
    camps = [[fit.draws(name), *effects] for name in strength_names(fit.model.tastes)]
    share, log_draw, contests = fit.draws("share"), fit.log_draw, on.contests
    tastes = fit.draws("taste_share") if len(camps) > 1 else np.ones((fit.n_draws, 1))
    spread = fit.draws("sharpness_sd") if fit.model.sharpness else np.zeros(fit.n_draws)
    nodes, referee = sharpness_nodes(fit.model.sharpness), on.per_side(on.referee)

    def play(draw: int) -> Replay:
        scores = np.array([on.scores(blocks, draw) for blocks in camps])
        _, taste, _, factor, log_prior = components(
            share[draw].copy(), tastes[draw].copy(), spread[draw], nodes
        )
        way = rng.choice(len(factor), referee.max() + 1, p=np.exp(log_prior))[referee]
        seen = factor[way] * scores[taste[way], np.arange(len(way))]
        place = plackett_luce_places(rng, seen, log_draw[draw], contests.starts, contests.can_draw)
        leads = on.lead(scores)
        chance = np.exp(log_prior) @ expit(factor[:, None] * leads[taste])
        return Replay(leads[0], chance, on.result(place))

    return play
