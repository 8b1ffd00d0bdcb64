"""What a set of rankings holds, what was left out of it, and how its items are connected."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayesrank.data import connectivity
from bayesrank.data.labels import is_new
from bayesrank.errors import joined, listing
from bayesrank.text import prose

if TYPE_CHECKING:
    from bayesrank.data.rankings import Rankings


@dataclass(frozen=True, repr=False)
class Summary:
    """Sizes, ties, omissions and connectivity. Print it, or take `to_dict` for JSON.

    Counts are of contests as stored; `total_weight` counts each as often as its weight says.
    """

    n_contests: int
    n_items: int
    n_entries: int
    n_referees: int | None
    """None where each contest is its own referee."""
    n_sides: int | None
    """None without teams."""
    total_weight: float
    contest_size: tuple[int, float, int]
    """The least, median and greatest number of entries in a contest."""
    contests_per_item: tuple[int, float, int]
    n_draws: int
    """Contests of two sides that neither won."""
    n_tied_contests: int
    """Larger contests in which ranked sides share a place."""
    n_unranked: int
    covariates: tuple[str, ...]
    left_out: dict[str, int]
    reading: tuple[str, ...]
    leagues: tuple[tuple[Any, ...], ...]
    """Sets of items that never meet another set's, largest first."""
    n_strong_components: int
    """1 if every item has beaten every other through some chain of results."""
    unbeaten: tuple[Any, ...]
    winless: tuple[Any, ...]
    """Items that never finished ahead of anyone."""

    def to_dict(self) -> dict[str, Any]:
        """The same facts as plain values that `json.dumps` takes."""
        return {name: _plain(value) for name, value in vars(self).items()}

    def __repr__(self) -> str:
        sections = {
            "Rankings": self._sizes(),
            "Left out": [reason + f": {count:,}" for reason, count in self.left_out.items()],
            "Connections": self.connections(),
            "How it was read": list(self.reading),
        }
        sections["Left out"] = sections["Left out"] or ["nothing"]
        blocks = (joined("\n  ", [title, *lines]) for title, lines in sections.items() if lines)
        return prose(joined("\n", blocks))

    def _sizes(self) -> list[str]:
        weighted = f" (total weight {self.total_weight:,.10g})"
        facts = {
            "contests": f"{self.n_contests:,}" + weighted * (self.total_weight != self.n_contests),
            "items": f"{self.n_items:,}",
            "entries": f"{self.n_entries:,}",
            "referees": self.n_referees and f"{self.n_referees:,}",
            "sides": self.n_sides and f"{self.n_sides:,}",
            "entries per contest": _spread(self.contest_size),
            "contests per item": _spread(self.contests_per_item),
            "draws": f"{self.n_draws:,}",
            "contests with ties": f"{self.n_tied_contests:,}",
            "unranked entries": f"{self.n_unranked:,}",
            "covariates": listing(self.covariates, 12),
        }
        return [f"{name:<21}{value}" for name, value in facts.items() if value]

    def connections(self) -> list[str]:
        """Sentences on which items can be compared."""
        lines = ["All items are linked by contests, so they can be compared."]
        if len(self.leagues) > 1:
            lines = [
                f"The items form {len(self.leagues):,} leagues that never meet, so strengths in "
                "different leagues cannot be compared:",
                *(f"  {len(league):,} items: {listing(league, 4)}" for league in self.leagues[:5]),
            ]
            if len(self.leagues) > 5:
                lines.append(f"  and {len(self.leagues) - 5:,} more")
        if self.unbeaten:
            lines.append(f"Unbeaten: {listing(self.unbeaten)}.")
        if self.winless:
            lines.append(f"Never beat anyone: {listing(self.winless)}.")
        if self.n_strong_components > len(self.leagues):
            lines.append(
                "Some items are never beaten by the rest, or never beat them: their strengths "
                "have no finite maximum-likelihood estimate, but they do have a posterior."
            )
        return lines


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    if isinstance(value, dict):
        return dict(value)
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _spread(sizes: tuple[int, float, int]) -> str:
    least, median, most = sizes
    return f"{least:,}" if least == most else f"{least:,} to {most:,}, median {median:,.10g}"


def _range_and_median(counts: np.ndarray) -> tuple[int, float, int]:
    return int(counts.min()), float(np.median(counts)), int(counts.max())


def _tied_contests(data: "Rankings") -> np.ndarray:
    """Which contests have two ranked sides in one place."""
    contest = data.contest
    tied = ~(is_new(contest) | is_new(data.place) | data.unranked)
    if data.side is not None:
        tied &= is_new(data.side)
    return np.bincount(contest[tied], minlength=data.n_contests) > 0


def _members(items: pd.Index, league: np.ndarray) -> tuple[tuple[Any, ...], ...]:
    names = items[np.argsort(league, kind="stable")].tolist()
    ends = np.cumsum(np.bincount(league)).tolist()
    return tuple(tuple(names[start:end]) for start, end in zip([0, *ends], ends, strict=False))


def summarise(data: "Rankings") -> Summary:
    """Count everything, in time linear in the entries."""
    draws = connectivity.draws(data)
    unbeaten, winless = connectivity.unbeaten_and_winless(data)
    return Summary(
        n_contests=data.n_contests,
        n_items=data.n_items,
        n_entries=data.n_entries,
        n_referees=len(data.referees) if data.has_referees else None,
        n_sides=None if data.side is None else int(data.side[-1]) + 1,
        total_weight=float(data.weight.sum()),
        contest_size=_range_and_median(np.diff(data.starts)),
        contests_per_item=_range_and_median(np.bincount(data.item, minlength=data.n_items)),
        n_draws=int(draws.sum()),
        n_tied_contests=int((_tied_contests(data) & ~draws).sum()),
        n_unranked=int(data.unranked.sum()),
        covariates=tuple(data.covariates.columns),
        left_out=dict(data.left_out),
        reading=data.reading,
        leagues=_members(data.items, connectivity.leagues(data)),
        n_strong_components=int(connectivity.strong_components(data).max()) + 1,
        unbeaten=tuple(data.items[unbeaten].tolist()),
        winless=tuple(data.items[winless].tolist()),
    )
