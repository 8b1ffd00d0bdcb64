"""The one data type: contests, each an order of its entries."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Columns:
    """What the source called its columns; `predict` looks for the same names."""

    contest: str = "contest"
    item: str = "item"
    side: str | None = None
    referee: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Rankings:
    """Validated rankings. A pair is a contest of two.

    Entries are sorted by contest, then place, then side. Every contest has two sides or more,
    and at least one ranked side. All arrays are read-only.
    """

    items: pd.Index
    contests: pd.Index
    referees: pd.Index

    starts: np.ndarray
    """int64, one more than contests: contest k holds the entries `starts[k]:starts[k + 1]`."""
    weight: np.ndarray
    """float64 per contest: how many identical contests it stands for."""
    referee: np.ndarray
    """int32 per contest: a position in `referees`."""

    item: np.ndarray
    """int32 per entry: a position in `items`."""
    place: np.ndarray
    """int32 per entry: 0 is best, with no gaps; ties and team-mates share a place."""
    unranked: np.ndarray
    """bool per entry: behind all who are ranked, so in the contest's last place."""
    side: np.ndarray | None
    """int32 per entry, for teams: sides are numbered through the whole data, in entry order."""
    covariates: pd.DataFrame
    """A row per entry, unchecked until a model uses a column."""
    row: np.ndarray
    """Per entry, the source's row as a person would look it up, for messages."""

    columns: Columns = Columns()
    has_referees: bool = False
    """False where each contest is its own referee, each of a weight's copies included."""
    as_listed: np.ndarray | None = None
    """bool per contest, for wide layouts: the ranking just repeats the column order."""
    left_out: dict[str, int] = field(default_factory=dict)
    """How many rows, entries or contests were left out, by reason."""
    reading: tuple[str, ...] = ()
    """Sentences that say how a file was read."""

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def n_contests(self) -> int:
        return len(self.contests)

    @property
    def n_entries(self) -> int:
        return len(self.item)

    @property
    def contest(self) -> np.ndarray:
        """Per entry, a position in `contests`."""
        return np.repeat(np.arange(self.n_contests, dtype=np.int32), np.diff(self.starts))
