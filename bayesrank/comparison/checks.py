"""Posterior predictive checks on who beat whom.

Favourites picked by a fit's estimates have won more often than they will again, because their
wins are what made them favourites. So each posterior draw picks its own, and is tried both on the
data and on its own replay. If the model is right, the two are alike (Gelman, Meng and Stern's
realised discrepancies).
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from bayesrank.comparison.schedule import Schedule
from bayesrank.errors import ModelError, Option, check_count
from bayesrank.results.fit import Fit
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.results.prediction.replays import generator
from bayesrank.results.tables import tails

_REPLAYS = 400
_FOR_EDGES = 20
_MOST_BINS = 1000
_MISFIT_LEVEL, LEAST_MISFIT = 0.006, 0.03  # about 5% over eight bins; and enough to matter
_ENOUGH_CONTESTS = 20_000  # a bin's standard error is then a third of the least misfit, or less


class Pairs(NamedTuple):
    """One replay, per pair, from its first side's point of view."""

    lead: np.ndarray
    """In score, on the log-odds scale."""
    chance: np.ndarray
    """Of winning, if either does."""
    result: np.ndarray
    """1 for a win in the replay, -1 for a loss, and 0 for neither."""


type Measure = Callable[[Pairs], tuple[np.ndarray, np.ndarray]]
"""Gives, per pair, the value to bin by, and the result (1 or -1) to count."""


class Check(NamedTuple):
    by: str
    """The name of the value that is binned."""
    measure: Measure
    bins: int


def upset_rates(fit: Fit, bins: int = 8, prob: float = 0.95, seed: int | None = 0) -> pd.DataFrame:
    """How often the weaker of two sides came ahead, by their gap, beside what the model expects.

    Too many upsets at wide gaps point to crashes, careless referees or strengths that change.

    Returns
    -------
    A row per bin of about equally many pairs. `gap` is the mean gap in score, in log-odds.
    `observed` is the share of upsets, and `expected` that in replays of the same contests;
    `observed` should lie between `lower` and `upper`. `p_value` is two-sided.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> rates = br.upset_rates(br.BradleyTerry("x1").fit(data, seed=1))
    >>> bool(rates["observed"].is_monotonic_decreasing)
    True
    """
    return _checks(fit, [Check("gap", _upsets, bins)], prob, seed)[0]


def pair_calibration(
    fit: Fit, bins: int = 10, prob: float = 0.95, seed: int | None = 0
) -> pd.DataFrame:
    """How often the favourite of two sides came ahead, by the chance that the model gives it.

    Returns
    -------
    As `upset_rates`, with the favourite's mean chance, `predicted`, in place of `gap`; `observed`
    and `expected` are the favourite's share of wins. Where ties or unranked entries hide some
    pairs' results, `expected` allows for that, and so differs from `predicted`.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> table = br.pair_calibration(br.BradleyTerry("x1").fit(data, seed=1))
    >>> bool((table["observed"] - table["predicted"]).abs().max() < 0.05)
    True
    """
    return _checks(fit, [Check("predicted", _favourites, bins)], prob, seed)[0]


def both_checks(fit: Fit) -> list[pd.DataFrame]:
    """`upset_rates` and `pair_calibration` from one set of replays, of enough for a verdict."""
    checks = [Check("gap", _upsets, 8), Check("predicted", _favourites, 10)]
    return _checks(fit, checks, 0.95, 0, _ENOUGH_CONTESTS)


def worst_misfit(rates: pd.DataFrame) -> pd.Series | None:
    """The bin of upset rates with the widest miss, if that is beyond chance and matters."""
    miss = (rates["observed"] - rates["expected"]).abs().where(rates["p_value"] < _MISFIT_LEVEL, 0)
    return rates.loc[miss.idxmax()] if miss.max() > LEAST_MISFIT else None


def _upsets(replay: Pairs) -> tuple[np.ndarray, np.ndarray]:
    return np.abs(replay.lead), np.where(replay.lead > 0, -1, 1)


def _favourites(replay: Pairs) -> tuple[np.ndarray, np.ndarray]:
    return np.maximum(replay.chance, 1 - replay.chance), np.where(replay.chance > 0.5, 1, -1)


def _checks(
    fit: Fit, checks: list[Check], prob: float, seed: int | None, most_contests: float = np.inf
) -> list[pd.DataFrame]:
    if not isinstance(fit, StrengthPosterior):
        raise ModelError(
            "A predictive check needs a posterior with strengths: use "
            + Option(model="BradleyTerry")
            + ", "
            + Option(model="Thurstone")
            + " or "
            + Option(model="PlackettLuceMixture")
            + " with "
            + Option(method="nuts")
            + "."
        )
    for _, _, bins in checks:
        check_count("bins", bins, 1)
        if bins > _MOST_BINS:
            raise ModelError(Option.named("bins") + f" is {bins:,}; give {_MOST_BINS:,} or fewer.")
    tails(prob)
    rng = generator(seed)
    schedule = Schedule.of(fit, rng, most_contests)

    def played(n: int) -> Iterator[Pairs]:
        for replay in fit.replay(schedule.data, schedule.design, n, rng):
            lead, chance = replay.pairs(schedule.first, schedule.second)
            yield Pairs(lead, chance, schedule.result(replay.place))

    observed = schedule.observed()
    weight = schedule.per_side(schedule.contests.weight)[schedule.first]
    first = list(played(_FOR_EDGES))
    all_edges = [
        np.quantile([measure(pairs)[0] for pairs in first], np.arange(1, bins) / bins)
        for _, measure, bins in checks
    ]

    def tally(replay: Pairs, check: Check, edges: np.ndarray) -> list[np.ndarray]:
        value, counted = check.measure(replay)
        seen, bin_of = observed != 0, np.searchsorted(edges, value)
        parts = (
            seen * value,
            seen,
            observed == counted,
            replay.result != 0,
            replay.result == counted,
        )
        return [np.bincount(bin_of, weight * part, check.bins) for part in parts]

    binned = list(zip(checks, all_edges, strict=True))
    tallies = [[tally(pairs, *each) for each in binned] for pairs in played(_REPLAYS)]
    by_check = zip(checks, zip(*tallies, strict=True), strict=True)
    return [_table(check.by, np.transpose(each), prob) for check, each in by_check]


def _table(by: str, tallies: np.ndarray, prob: float) -> pd.DataFrame:
    """From bins by kinds of tally by replays."""
    rows = [_row(tally, prob) for tally in tallies if (tally[1] * tally[3] > 0).any()]
    columns = [by, "pairs", "observed", "expected", "lower", "upper", "p_value"]
    return pd.DataFrame(rows, pd.RangeIndex(len(rows), name="bin"), columns, float)


def _row(tallies: np.ndarray, prob: float) -> list[float]:
    """One bin's row, from its tallies under each draw."""
    total, pairs, events, replayed_pairs, replayed_events = tallies
    used = pairs * replayed_pairs > 0
    observed, replayed = events[used] / pairs[used], replayed_events[used] / replayed_pairs[used]
    excess = replayed - observed
    lower, upper = np.clip(observed.mean() + array_stats.eti(excess, prob), 0, 1)
    as_extreme = min((excess <= 0).sum(), (excess >= 0).sum())
    p_value = min(2 * (as_extreme + 1) / (len(excess) + 1), 1.0)
    where = total.sum() / pairs.sum()
    return [where, pairs.mean(), observed.mean(), replayed.mean(), lower, upper, p_value]
