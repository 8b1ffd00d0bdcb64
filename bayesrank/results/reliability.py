"""How closely a leaderboard follows the true strengths, and what more contests would bring."""

import math

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, Option
from bayesrank.results.tables import tails

_DRAWS_AT_ONCE = 50


def reliability(estimates: np.ndarray, draws: np.ndarray, prob: float) -> pd.Series:
    """Summarise corr(estimates, draw)² over draws by items of the true strengths."""
    direction = estimates - estimates.mean()
    direction /= max(np.linalg.norm(direction), 1e-300)
    squares = np.empty(len(draws))
    for first in range(0, len(draws), _DRAWS_AT_ONCE):
        part = draws[first : first + _DRAWS_AT_ONCE]
        part = part - part.mean(axis=1, keepdims=True)
        squares[first : first + len(part)] = (part @ direction) ** 2 / (part**2).sum(axis=1)
    values = squares.mean(), *np.quantile(squares, tails(prob))
    return pd.Series(values, ["estimate", "lower", "upper"], name="reliability")


def contests_needed(reached: float, contests: float, target: float) -> int:
    """By Spearman and Brown, r / (1 - r) grows in proportion to the contests."""
    if not 0 < target < 1:
        raise ModelError(Option.named("target") + f" is {target!r}; give one between 0 and 1.")
    odds = min(max(reached, 1e-6), 1 - 1e-12)
    factor = target / (1 - target) / (odds / (1 - odds))
    return max(math.ceil(contests * (factor - 1)), 0)


def in_words(found: pd.Series, data: Rankings) -> str:
    """The reliability, and about how many more contests would reach 0.8 and 0.9."""
    (estimate, lower, upper), contests = found, data.weight.sum()
    needed = {target: contests_needed(estimate, contests, target) for target in (0.8, 0.9)}
    more = [
        f"{float(f'{n:.2g}'):,.0f} more would reach {target}" for target, n in needed.items() if n
    ]
    sentence = f"The reliability is {estimate:.2f} ({lower:.2f} to {upper:.2f})"
    are_pairs = data.n_entries == 2 * data.n_contests
    sentence += f" from {contests:,.0f} {'comparisons' if are_pairs else 'contests'}"
    return sentence + (f"; about {', and '.join(more)}." if more else ".")
