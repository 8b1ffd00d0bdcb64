"""Telling the columns of ranks from a matrix's other numbers: ids, totals, ages and the like."""

from collections.abc import Collection, Hashable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from bayesrank.data.decision import AmbiguityError, CandidateReading, ambiguity
from bayesrank.data.layouts.likeness import n_filled
from bayesrank.data.layouts.picking import pick_of
from bayesrank.data.sample import Sample
from bayesrank.data.usual_names import ColumnKind, kind_of
from bayesrank.errors import listing

Verdict = Literal["ranks", "extra", "doubt"]
_NEVER = {
    "items": (ColumnKind.ID, ColumnKind.STANDING),
    "contests": (ColumnKind.ID, ColumnKind.STANDING, ColumnKind.TRAIT),
}


class RankColumns(NamedTuple):
    """The positions of the columns of ranks, and the question to ask if another choice fits."""

    positions: list[int]
    doubt: AmbiguityError | None = None

    def settled(self) -> list[int]:
        if self.doubt:
            raise self.doubt
        return self.positions


def result_columns(sample: Sample, taken: Collection[Hashable]) -> list[int]:
    """The columns that may hold results, empty ones included."""
    free = [k for k, name in enumerate(sample.names) if name not in taken]
    return [k for k in free if sample.holds_results[k]]


def are_measured(values: np.ndarray) -> bool:
    """Whether many numbers have fractions that no way of numbering ties gives."""
    return bool(3 * (2 * values % 1 > 0).sum() > n_filled(values))


def counts_rows(column: np.ndarray) -> bool:
    """Whether a column goes up by one in each row."""
    return len(column) > 2 and bool((np.diff(column) == 1).all())


def by_range(sample: Sample, columns: list[int], option: str) -> RankColumns:
    """Select where the cells are ratings, or places with gaps: by names, and by their range."""
    numbers = sample.cells.numbers
    kinds = {k: kind_of(sample.names[k]) for k in columns}
    plain = [k for k in columns if kinds[k] is None]
    verdicts: dict[int, Verdict] = {}
    for k in columns:
        own = numbers[:, k][~np.isnan(numbers[:, k])]
        others = numbers[:, [j for j in plain[:50] if j != k]]
        others = others[~np.isnan(others)]
        if not len(own) or not len(others):
            verdicts[k] = "extra" if kinds[k] and (len(others) or not len(own)) else "ranks"
        elif kinds[k] is None:
            apart = len(own) > 3 and len(plain) > 2 and np.median(own) > 2 * others.max() > 0
            counts = counts_rows(numbers[:, k]) and len(sample) > max(4, len(columns))
            verdicts[k] = "doubt" if apart or counts else "ranks"
        elif kinds[k] in _NEVER[option] or _is_unlike(own, others):
            verdicts[k] = "extra"
        else:
            verdicts[k] = "doubt"
    return selection_of(sample, verdicts, option)


def _is_unlike(own: np.ndarray, others: np.ndarray) -> bool:
    """Whether a column's numbers lie far above the others, or have fractions that they lack."""
    new_fractions = (2 * own % 1).any() and not (2 * others % 1).any()
    return bool(
        own.min() > others.max() + 1 or np.median(own) > 1.5 * others.max() or new_fractions
    )


def only_codes(numbers: np.ndarray) -> bool:
    """Whether a column without a rank holds nothing, or only codes such as 0 and -1."""
    codes = np.unique(numbers[~np.isnan(numbers)])
    return len(codes) <= 2 and not (codes % 1).any()


def selection_of(sample: Sample, verdicts: dict[int, Verdict], option: str) -> RankColumns:
    """The columns judged to hold ranks, with a question about any that are in doubt."""
    doubtful = [k for k, verdict in verdicts.items() if verdict == "doubt"]
    kept = [k for k, verdict in verdicts.items() if verdict == "ranks"]
    if not doubtful:
        return RankColumns(kept)
    return RankColumns(sorted(kept + doubtful), _doubt(sample, kept, doubtful, option))


def _doubt(sample: Sample, kept: list[int], doubtful: Sequence[int], option: str) -> AmbiguityError:
    values = sample.cells.numbers[:, doubtful]
    one = len(doubtful) == 1
    choices = [(sorted([*kept, *doubtful]), "so"), (kept, "not")]
    return ambiguity(
        f"Column{'' if one else 's'} {listing(sample.names[k] for k in doubtful)}, with numbers "
        f"from {np.nanmin(values):g} to {np.nanmax(values):g}, may or may not be among the "
        f"{option}.",
        *(
            CandidateReading({option: pick_of(sample.table, at)}, when)
            for at, when in choices
            if at
        ),
    )
