"""Who meets whom. A line-up has a row of items per contest, padded with -1."""

import numpy as np

from bayesrank.errors import ModelError


def balanced(rng: np.random.Generator, n_items: int, sizes: np.ndarray) -> np.ndarray:
    """Deal the items like a deck that is reshuffled when it runs out.

    No contest holds an item twice, and no item is dealt twice more than another.
    """
    starts = np.concatenate([[0], np.cumsum(sizes)])
    dealt = np.empty(starts[-1] + n_items, np.int32)
    for low in range(0, starts[-1], n_items):
        deck = rng.permutation(n_items)
        contest = starts.searchsorted(low, "right") - 1
        if starts[contest] < low:
            _keep_from_top(rng, deck, dealt[starts[contest] : low], starts[contest + 1] - low)
        dealt[low : low + n_items] = deck
    lineup = np.full((len(sizes), sizes.max()), -1, np.int32)
    lineup[np.arange(sizes.max()) < sizes[:, None]] = dealt[: starts[-1]]
    return lineup


def _keep_from_top(rng: np.random.Generator, deck: np.ndarray, held: np.ndarray, top: int) -> None:
    """Reorder a deck so that its top cards are none of those already held."""
    is_free = np.ones(len(deck), bool)
    is_free[held] = False
    free = deck[is_free[deck]]
    deck[:top], deck[top:] = free[:top], rng.permutation(np.concatenate([free[top:], held]))


def independent(rng: np.random.Generator, n_items: int, sizes: np.ndarray) -> np.ndarray:
    """Deal every item once, then draw each further contest afresh."""
    n_dealt = enough(sizes, n_items)
    width = sizes.max()
    lineup = np.full((len(sizes), width), -1, np.int32)
    lineup[:n_dealt, : sizes[:n_dealt].max()] = balanced(rng, n_items, sizes[:n_dealt])
    drawn = np.empty((width, len(sizes) - n_dealt), np.int32)
    for place, last in enumerate(range(n_items - width, n_items)):  # Floyd's sampling algorithm
        choice = rng.integers(last + 1, size=drawn.shape[1], dtype=np.int32)
        drawn[place] = np.where((drawn[:place] == choice).any(axis=0), last, choice)
    is_used = np.arange(width) < sizes[n_dealt:, None]
    lineup[n_dealt:] = np.where(is_used, rng.permuted(drawn.T, axis=1), -1)
    return lineup


def enough(sizes: np.ndarray, entries: int) -> int:
    """How many contests it takes to hold so many entries."""
    ends = np.cumsum(sizes)
    if ends[-1] < entries:
        raise ModelError(
            f"{len(sizes):,} contests have room for {ends[-1]:,} entries, too few for each of "
            f"{entries:,} items to take part. Ask for more or larger contests, or fewer items."
        )
    return int(ends.searchsorted(entries)) + 1
