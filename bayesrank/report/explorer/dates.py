"""The leaderboard at each of some dates, where strengths drift."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from bayesrank.numerics.variances import Baseline
from bayesrank.report.explorer.rounding import thousandths
from bayesrank.results.contrasts import Contrasts
from bayesrank.results.leaderboard import Standings
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.terms.walk import Walk

_MOST_DATES, _LEAST_DATES = 120, 4
_MOST_CELLS = 200_000
_CALENDARS = ("D", "W-MON", "MS", "QS", "2QS", "YS", "2YS", "5YS", "10YS", "25YS")


def dates(fit: StrengthPosterior, walk: Walk, items: np.ndarray) -> list[dict[str, Any]]:
    """Per date, oldest first, the scores of those of `items` that were active then."""
    probes = np.linspace(walk.moments[0], walk.moments[-1], 9)
    n_active = np.mean([walk.are_active(time).sum() for time in probes])
    labels = _labels(walk, int(np.clip(_MOST_CELLS // n_active, _LEAST_DATES, _MOST_DATES)))
    number = np.full(fit.data.n_items, -1)
    number[items] = np.arange(len(items))
    found, parts = [], []
    for label in labels:
        rows = Standings.of(fit, at={walk.name: label})
        assert rows.in_average is not None
        (taken,) = np.nonzero(rows.in_average)
        parts.append(rows.contrasts.take(taken))
        found.append((taken, rows.is_ranked[taken] & (number[taken] >= 0), rows.contests[taken]))
    # One summary of all the dates costs little more than that of one.
    sizes = list(map(len, parts))
    baseline = Baseline.mean_of(np.arange(len(sizes)).repeat(sizes))
    together = stacked(parts).measured_from(baseline)
    table = fit.posterior.summary(together, pd.RangeIndex(len(together)), 0.95)
    tables = np.split(table[["estimate", "sd"]].to_numpy(), np.cumsum(sizes)[:-1])
    return [
        {
            "label": label,
            "time": walk.time_of(label),
            "items": number[taken[shown]].tolist(),
            "mean": thousandths(values[shown, 0]),
            "sd": thousandths(values[shown, 1]),
            "contests": contests[shown].round().astype(int).tolist(),
        }
        for label, (taken, shown, contests), values in zip(labels, found, tables, strict=True)
    ]


def stacked(parts: Sequence[Contrasts]) -> Contrasts:
    """The rows of several sets of contrasts, without their baselines."""
    widths = {name: each.shape[1] for part in parts for name, each in part.weights.items()}
    weights = {
        name: vstack([p.weights.get(name, csr_array((len(p), width))) for p in parts], format="csr")
        for name, width in widths.items()
    }
    unseen = {
        name: np.concatenate([part.unseen.get(name, np.zeros(len(part))) for part in parts])
        for name in {name: None for part in parts for name in part.unseen}
    }
    return Contrasts(weights, None, unseen)


def _labels(walk: Walk, most: int) -> list[str]:
    """Every time of the data or, of too many, the finest calendar that fits; then the last."""
    times = walk.clock.labels(walk.moments)
    chosen = np.unique(np.linspace(0, len(times) - 1, most).round().astype(int))
    if walk.kind != "dates":
        return [str(time) for time in times[chosen].tolist()]
    days = pd.DatetimeIndex(times).normalize().unique()
    if len(days) < _LEAST_DATES and len(days) < len(times):
        return list(dict.fromkeys(pd.DatetimeIndex(times[chosen]).strftime("%Y-%m-%d %H:%M:%S.%f")))
    if len(days) > most:
        calendars = (pd.date_range(days[0], days[-1], freq=step) for step in _CALENDARS)
        days = next((c for c in calendars if len(c) < most), days[:1]).union(days[-1:])
    return days.strftime("%Y-%m-%d").tolist()
