"""The one data type: contests, each an order of its entries."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesrank.data.assembly import Columns
from bayesrank.data.files.interpreting import follow
from bayesrank.data.files.recognition import plan
from bayesrank.data.fingerprint import fingerprint
from bayesrank.data.labels import is_new
from bayesrank.data.layouts.long import read_long
from bayesrank.data.layouts.orderings import read_lists
from bayesrank.data.layouts.pairs import read_pairs
from bayesrank.data.layouts.picking import Pick
from bayesrank.data.layouts.wide import read_ranks
from bayesrank.data.marks import Marks
from bayesrank.data.summary import Summary, summarise
from bayesrank.data.table import Table, as_in_file, check_option, counted
from bayesrank.errors import DataError, listing

__all__ = ["Columns", "Rankings"]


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
    row: np.ndarray | pd.Index
    """Per entry, the source's row as a person would look it up, for messages."""

    columns: Columns = field(default_factory=Columns)
    has_referees: bool = False
    """False where each contest is its own referee, each of a weight's copies included."""
    as_listed: np.ndarray | None = None
    """bool per contest, for wide layouts: the ranking just repeats the column order."""
    left_out: dict[str, int] = field(default_factory=dict)
    """How many rows, entries or contests were left out, by reason."""
    reading: tuple[str, ...] = ()
    """Sentences that say how a file was read."""
    sides: pd.Index | None = None
    """For teams, the label of each number in `side`; labels recur from contest to contest."""
    shown: np.ndarray | None = None
    """int32 per entry, where the source tells: the position, from 0, at which it was shown."""
    missing: str = "error"
    """With "drop", a model leaves out the contests in which a column that it uses is empty."""
    sources: tuple[str, ...] = ()
    """The names of the files that were read, without their folders."""

    def __post_init__(self) -> None:
        check_option("missing", self.missing, ["error", "drop"])
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __repr__(self) -> str:
        sizes = [
            counted(self.n_contests, "contest"),
            counted(self.n_items, "item"),
            counted(self.n_entries, "entry", "entries"),
        ]
        if self.has_referees:
            sizes.append(counted(len(self.referees), "referee"))
        covariates = f"; covariates {listing(self.covariates)}" if self.covariates.shape[1] else ""
        return f"<Rankings: {', '.join(sizes)}{covariates}>"

    @classmethod
    def from_long(
        cls,
        df: Any,
        contest: Hashable | Sequence[Hashable] = "contest",
        item: Hashable = "item",
        rank: Hashable = "rank",
        referee: Hashable | None = None,
        weight: Hashable | None = None,
        side: Hashable | None = None,
        unranked: str = "behind",
        marks: Marks = None,
        *,
        score: Hashable | None = None,
        missing: str = "error",
        repeats: str = "error",
    ) -> Self:
        """Read a frame with a row per entry. Its other columns are covariates.

        Parameters
        ----------
        df : pandas or Polars DataFrame
        contest, item, rank : str
            Column names. Only the order of ranks or times matters; lower is better, and equal
            ones tie. ``contest="season:round"``, or a list, joins columns.
        referee : str, optional
            Who gave each ranking. A column named ``referee`` is used by default.
        weight : str, optional
            How many identical contests each one stands for. It is never guessed.
        side : str, optional
            The entry's team. Team-mates share a rank, and their strengths add.
        unranked : {"behind", "drop"}
            What becomes of an entry with an empty rank or a mark such as DNF.
        marks : dict, optional
            The meaning of other marks, as in ``{"WV": "absent", "PU": "unranked"}``.
            ``{-1: "rank"}`` says that a number which looks like a mark is none.
        score : str, optional
            Points, higher first, in place of `rank`.
        missing : {"error", "drop"}
            With "drop", a model leaves out the contests in which a column that it uses is empty.
        repeats : {"error", "best"}
            With "best", an item that is in a contest twice keeps its best result.

        Examples
        --------
        >>> frame = pd.DataFrame({"contest": 1, "item": ["a", "b", "c"], "rank": [2, 1, "DNF"]})
        >>> Rankings.from_long(frame)
        <Rankings: 1 contest, 3 items, 3 entries>
        """
        options = contest, item, rank, referee, weight, side, unranked, marks, score
        return cls(**read_long(Table.from_frame(df, repeats), *options), missing=missing)

    @classmethod
    def from_pairs(
        cls,
        df: Any,
        a: Hashable | None = None,
        b: Hashable | None = None,
        outcome: Hashable | None = None,
        referee: Hashable | None = None,
        weight: Hashable | None = None,
        *,
        winner: Hashable | None = None,
        loser: Hashable | None = None,
        score: Sequence[Hashable] | None = None,
        outcome_is: str | None = None,
        wins: Sequence[Hashable] | None = None,
        marks: Marks = None,
        better: str | None = None,
        self_comparisons: str = "error",
        missing: str = "error",
    ) -> Self:
        """Read a frame with a row per match. Columns that are not given are recognised.

        Columns named for the sides, such as ``home_age`` and ``away_age``, become one covariate,
        ``age``. Another covariate marks the side itself: ``home``, ``left``, or else ``first``.

        Parameters
        ----------
        df : pandas or Polars DataFrame
        a, b, outcome : str, optional
            Column names. An outcome is a, b or draw; 1, 0 or 0.5; or the winner's name.
        referee : str, optional
            As in `from_long`.
        weight : str or False, optional
            How many identical matches each row stands for; False if no column says that.
        winner, loser : str, optional
            Columns in place of `a`, `b` and `outcome`.
        score : pair of str, optional
            The two sides' points, in place of `outcome`.
        outcome_is : {"code", "name"}, optional
            Needed only where outcomes could be either, as with items named 0 and 1.
        wins : two or three str, optional
            Columns that count either side's wins, and then draws, in place of `outcome`.
        marks : dict, optional
            What other outcomes mean: "a", "b", "draw", or "absent" for a match not played.
        better : {"higher", "lower"}, optional
            Which score wins; by default the higher.
        self_comparisons : {"error", "drop"}
            What becomes of a row in which an item meets itself.
        missing : {"error", "drop"}
            What becomes of a match with an empty cell in a column that a model uses.

        Examples
        --------
        >>> Rankings.from_pairs(pd.DataFrame({"home": ["x"], "away": ["y"], "result": ["draw"]}))
        <Rankings: 1 contest, 2 items, 2 entries; covariates 'home', 'away'>
        """
        options = a, b, outcome, referee, weight, winner, loser, score, outcome_is, wins, marks
        fields = read_pairs(Table.from_frame(df), *options, better, self_comparisons)
        return cls(**fields, missing=missing)

    @classmethod
    def from_ranks(
        cls,
        df: Any,
        items: Pick | None = None,
        referee: Hashable | None = None,
        omitted: str = "absent",
        *,
        weight: Hashable | None = None,
        contest: Hashable | None = None,
        unranked: str = "behind",
        marks: Marks = None,
        better: str | None = None,
        missing: str = "error",
    ) -> Self:
        """Read a frame with a row per contest and a column per item.

        Parameters
        ----------
        df : pandas or Polars DataFrame
        items : list of str, range, slice or "first:last", optional
            The columns that hold ranks; the rest are covariates. By default, those whose rows
            are rankings.
        omitted : {"absent", "behind"}
            Whether an empty cell was not compared, or is behind all who are ranked.
        contest : str, optional
            A column of labels for the rows. By default, a pandas index labels them.
        better : {"higher", "lower"}, optional
            For cells that are ratings, points or times: which way they run.
        referee, weight, unranked, marks, missing
            As in `from_long`.

        Examples
        --------
        >>> Rankings.from_ranks(pd.DataFrame({"a": [2, 1], "b": [3, None], "c": [1, 2]}))
        <Rankings: 2 contests, 3 items, 5 entries>
        """
        options = items, referee, omitted, weight, contest, unranked, marks, better
        return cls(**read_ranks(Table.from_frame(df), *options), missing=missing)

    @classmethod
    def from_orderings(
        cls,
        orderings: Iterable[Iterable[Any]],
        referees: Iterable[Hashable] | None = None,
        omitted: str = "absent",
        *,
        weights: Iterable[float] | None = None,
        repeats: str = "error",
    ) -> Self:
        """Read lists of items, best first. A set, or an inner list or tuple, is a tie.

        Parameters
        ----------
        orderings : list of lists, or of texts such as "a;b;c" and "a > b = c"
        referees, weights : list, optional
            Who gave each ordering, and how many identical ones it stands for.
        omitted : {"absent", "behind"}
            Whether an item that a list omits was not compared, or is behind all that it names.
        repeats
            As in `from_long`.

        Examples
        --------
        >>> Rankings.from_orderings([["a", "b", "c"], ["b", {"a", "c"}]])
        <Rankings: 2 contests, 3 items, 6 entries>
        """
        return cls(**read_lists(orderings, referees, omitted, weights, repeats))

    @classmethod
    def from_best_worst(
        cls,
        df: Any,
        best: Hashable | None = None,
        worst: Hashable | None = None,
        items: Pick | None = None,
        *,
        item: Hashable | None = None,
        score: Hashable | None = None,
        contest: Hashable | Sequence[Hashable] | None = None,
        referee: Hashable | None = None,
        weight: Hashable | None = None,
        marks: Marks = None,
        outcome_is: str | None = None,
        missing: str = "error",
    ) -> Self:
        """Read the best and the worst of a few items. Columns that are not given are recognised.

        The best is first, the worst is last, and the others shown tie between them.

        Parameters
        ----------
        df : pandas or Polars DataFrame
        best, worst : str, optional
            With a row per contest, columns that name the item, or point at its column by letter
            or number. With a row per entry, columns of 1 and 0.
        items : list of str or "first:last", optional
            With a row per contest, the columns that name the items shown.
        item, score : str, optional
            With a row per entry, the item, and a column of 1 (best), -1 (worst) and 0.
        marks : dict, optional
            Cells that stand for no answer, as in ``{"Not observed": "absent"}``.
        outcome_is : {"code", "name"}, optional
            Needed only where answers could be either, as with items named A, B and C.
        contest, referee, weight, missing
            As in `from_long`.

        Examples
        --------
        >>> shown = {"option_a": ["oat"], "option_b": ["rye"], "option_c": ["corn"]}
        >>> Rankings.from_best_worst(pd.DataFrame(shown | {"best": "B", "worst": "A"}))
        <Rankings: 1 contest, 3 items, 3 entries>
        """
        named = {"best": best, "worst": worst, "items": items, "item": item, "score": score}
        named |= {"contest": contest, "referee": referee, "weight": weight}
        named |= {"marks": marks, "outcome_is": outcome_is}
        given = {name: value for name, value in named.items() if value is not None}
        return cls(**follow(plan(Table.from_frame(df), "best-worst", given)), missing=missing)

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

    def summary(self) -> Summary:
        """Sizes, ties, all that was left out and why, and how the items are connected.

        Examples
        --------
        >>> Rankings.from_orderings([["a", "b"], ["c", "d"], ["e"]]).summary().leagues
        (('a', 'b'), ('c', 'd'))
        """
        return summarise(self)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the outcomes and weights, contest by contest.

        Covariates, referees, the layout and the contests' labels play no part. The contests'
        order does, so that equal fingerprints mean that pointwise results line up.
        """
        return fingerprint(self)

    @property
    def column_names(self) -> list[str]:
        """The names that `column` takes."""
        return list(dict.fromkeys([*self.covariates.columns, *self._labelled()]))

    def column(self, name: str) -> pd.Series:
        """Per entry, a covariate or the label of the contest, item, referee or side.

        As in a file's header, case and spacing do not matter unless they tell columns apart.
        """
        name = as_in_file(self.column_names, name)
        if name in self.covariates:
            return self.covariates[name]
        kind = self._labelled().get(name)
        if kind is None:
            raise DataError(
                f"There is no column {name!r}. The columns are {listing(self.column_names, 20)}."
            )
        codes = self.referee[self.contest] if kind == "referee" else getattr(self, kind)
        labels = getattr(self, f"{kind}s")
        return pd.Series(codes if labels is None else labels.take(codes), name=name)

    def _labelled(self) -> dict[str, str]:
        """What each column of labels names: contest, item, referee or side."""
        named = self.columns
        kinds = {named.contest: "contest", named.item: "item"}
        if self.has_referees:
            kinds.setdefault(named.referee_name, "referee")
        if self.side is not None:
            kinds.setdefault(named.side or "side", "side")
        return kinds

    def subset(self, contests: np.ndarray | Sequence[int]) -> Self:
        """Keep some contests, by mask or by position. Items and referees stay as they are."""
        chosen = np.arange(self.n_contests)[np.asarray(contests) if len(contests) else slice(0)]
        sizes = np.diff(self.starts)[chosen]
        starts = np.append(0, np.cumsum(sizes))
        entries = np.arange(starts[-1]) + np.repeat(self.starts[chosen] - starts[:-1], sizes)
        side, sides = self.side, self.sides
        if side is not None:
            leads = is_new(side[entries])
            sides = None if sides is None else sides[side[entries][leads]]
            side = np.cumsum(leads, dtype=np.int32) - 1
        return replace(
            self,
            contests=self.contests[chosen],
            starts=starts,
            weight=self.weight[chosen],
            referee=self.referee[chosen],
            as_listed=None if self.as_listed is None else self.as_listed[chosen],
            item=self.item[entries],
            place=self.place[entries],
            unranked=self.unranked[entries],
            row=self.row[entries],
            shown=None if self.shown is None else self.shown[entries],
            covariates=self.covariates.take(entries).reset_index(drop=True),
            side=side,
            sides=sides,
        )

    def to_frame(self) -> pd.DataFrame:
        """A row per entry, under the source's column names, that `from_long` reads back.

        ``rank`` counts places from 1 and is empty for the unranked; ``weight`` is there if any
        is not 1. Either gets a trailing underscore if another column has its name.
        """
        frame = pd.DataFrame(
            {name: self.column(name) for name in [*self._labelled(), *self.covariates]}
        )
        added = {"rank": pd.arrays.IntegerArray(self.place + 1, self.unranked.copy())}
        if (self.weight != 1).any():
            added = {"weight": self.weight[self.contest]} | added
        for name, values in added.items():
            while name in frame:
                name += "_"
            frame.insert(2, name, values)
        return frame
