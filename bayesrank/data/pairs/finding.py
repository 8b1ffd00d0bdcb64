"""Which two columns say who met. Names propose them, and the cells must bear them out."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesrank.data.decision import CandidateReading, ambiguity
from bayesrank.data.labels import Labels, encode
from bayesrank.data.marks import Marks
from bayesrank.data.numbers import is_number
from bayesrank.data.pairs.columns import count_names, outcome_names, score_names, share_names
from bayesrank.data.pairs.names import (
    AXES,
    DECIDED,
    FAMILIES,
    INDICES,
    LETTERS,
    NUMBERS,
    ORDINALS,
    key_of,
    twins_of,
    words_of,
)
from bayesrank.data.pairs.outcomes import Matches, OutcomeColumn
from bayesrank.data.pairs.results import fits, holds_labels
from bayesrank.data.pairs.sides import LABEL_WORDS, Sides
from bayesrank.data.table import Table, as_in_file
from bayesrank.data.usual_names import usual_columns
from bayesrank.errors import DataError, Option, listing

_SAMPLE_ROWS = 500
_TEAMS = frozenset({"team", "club", "side"})
_ITEMS = _TEAMS | frozenset(
    {"player", "p", "item", "model", "option", "fighter", "candidate", "competitor", "contestant"}
    | {"athlete", "script", "object", "stimulus", "product", "alternative", "entry", "system"}
)
_BARE, _USUAL, _OTHER = range(3)
"""How much a stem sounds like an item: it is empty, a usual word, or anything else."""


class Proposal(NamedTuple):
    sides: Sides
    stem: str
    """Without an ending such as id."""
    tier: int
    is_id: bool


class _Evidence(NamedTuple):
    """What a sample of rows says for a proposal; the least is the best."""

    is_not_named: bool
    """No column of outcomes holds these items' names."""
    lack_result: bool
    tier: int
    are_odd: bool
    """Most rows lack a side, or set an item against itself."""
    is_not_spoken_of: bool
    decided: bool


def proposals(names: Sequence[Hashable]) -> list[Proposal]:
    """Every two columns that are named as sides."""
    found: dict[frozenset[Hashable], Proposal] = {}
    for family in FAMILIES:
        for twins in twins_of(names, family):
            key = key_of(twins.stem)
            ending = next((word for word in sorted(LABEL_WORDS) if key.endswith(word)), "")
            stem = key.removesuffix(ending)
            tier = _BARE if not key else _USUAL if not stem or stem in _ITEMS else _OTHER
            if not key and _says_little(twins.first, family is LETTERS):
                tier = _OTHER
            if family in (INDICES, AXES, ORDINALS) or (family is NUMBERS and not key):
                tier = _USUAL if stem in _ITEMS else _OTHER
            sides = Sides(*twins.columns, decided=family is DECIDED)
            proposal = Proposal(sides, stem, tier, ending not in ("", "name"))
            found.setdefault(frozenset(twins.columns), proposal)
    return list(found.values())


def _says_little(name: Hashable, is_letter: bool) -> bool:
    """W and L, or won and lost, also head a league table; red and blue may be items."""
    return key_of(name) in ("won", "win", "red") or (len(key_of(name)) == 1 and not is_letter)


def names_a_result(names: Sequence[Hashable], sides: Sides) -> bool:
    """Whether any other column is named as these sides' result."""
    rest = [name for name in names if name not in sides.columns]
    return bool(
        sides.decided
        or outcome_names(rest).all()
        or score_names(names, sides)
        or count_names(names, sides)
        or share_names(rest)
    )


def is_usual(proposal: Proposal) -> bool:
    return proposal.tier != _OTHER


def shows_matches(table: Table, has_result: bool) -> bool:
    """Whether the names propose two sides and a result, and the cells bear them out."""
    sample, found = _sample(table), proposals(table.names)
    if any(_usual_sides_fit(sample, each.sides, has_result) for each in found if is_usual(each)):
        return True
    contest, item, rank, score = (
        usual_columns(table.names, role) for role in ("contest", "item", "rank", "score")
    )
    if contest and item and (rank or score):
        return False
    for proposal in found:
        if names_a_result(table.names, proposal.sides):
            evidence = _weighed(sample, proposal, None, None)
            are_items = not evidence.is_not_named or _share_labels(sample, proposal)
            if are_items and not (evidence.are_odd or evidence.lack_result):
                numeric = _holds_numbers(sample.frame[proposal.sides.a])
                if not numeric or proposal.is_id or _is_choice(sample, proposal.sides):
                    return True
    return _named_by_winner(sample, None) is not None


def _usual_sides_fit(sample: Table, sides: Sides, has_result: bool) -> bool:
    """Columns of numbers headed A and B may also hold ranks, beside a `Response ID`."""
    names = sample.names
    proposed = outcome_names([name for name in names if name not in sides.columns])
    if has_result or sides.decided or proposed.own or proposed.results:
        return True
    if score_names(names, sides) or count_names(names, sides) or share_names(names):
        return True
    if not proposed.all() or not holds_labels(sample, sides.a):
        return False
    return not _holds_numbers(sample.frame[sides.a]) or _is_choice(sample, sides)


def _is_choice(sample: Table, sides: Sides) -> bool:
    """Whether a column says on every row which of two columns of numbers was chosen."""
    rest = [name for name in sample.names if name not in sides.columns]
    if "c" in map(key_of, rest) or sample.frame[list(sides.columns)].isna().any(axis=None):
        return False
    matches = Matches(sample, sides, *_as_text(sample, sides))
    names = [n for n in outcome_names(rest).all() if holds_labels(sample, n)]
    columns = [OutcomeColumn(matches, n) for n in names if not _numbers_rows(sample, n)]
    return any(column.readings()[0].share_known == 1 for column in columns)


def _numbers_rows(sample: Table, name: Hashable) -> bool:
    return bool((sample.numbers(name, "outcome") == np.arange(1, len(sample) + 1)).all())


def _share_labels(sample: Table, proposal: Proposal) -> bool:
    """Whether the columns hold more than two labels, some of them on either side."""
    first, second = (sample.frame[name].dropna() for name in proposal.sides.columns)
    return bool(first.isin(second).any()) and pd.concat([first, second]).nunique() > 2


def find_sides(
    table: Table,
    a: Hashable | None = None,
    b: Hashable | None = None,
    winner: Hashable | None = None,
    loser: Hashable | None = None,
    outcome: Hashable | None = None,
    marks: Marks = None,
) -> Sides:
    """The sides that were given, with any that were not."""
    if winner is not None and loser is not None:
        return Sides(winner, loser, decided=True, given=True)
    if a is not None and b is not None and loser is None:
        return Sides(a, b, given=True)
    for role, name in {"a": a, "b": b, "winner": winner, "loser": loser}.items():
        if name is not None:
            table.column(name, role)
    outcome = outcome if winner is None else winner
    found = [p for each in proposals(table.names) if (p := _obeying(each, a, b, winner, loser))]
    if len(found) == 1 and is_usual(found[0]):
        return found[0].sides
    sample = _sample(table)
    weighed = [(_weighed(sample, each, outcome, marks), each) for each in found if is_usual(each)]
    if all(evidence.lack_result for evidence, _ in weighed):
        weighed = [(_weighed(sample, each, outcome, marks), each) for each in found]
    best = min((evidence for evidence, _ in weighed), default=None)
    if best is None or (best.is_not_named and (best.lack_result or best.tier == _OTHER)):
        if other := _named_by_winner(sample, outcome) if a is b is loser is None else None:
            return other
        if best is None:
            return _by_default(table, a, b, winner, loser)
    return one_of(table, [each for evidence, each in weighed if evidence == best])


def _obeying(
    proposal: Proposal,
    a: Hashable | None,
    b: Hashable | None,
    winner: Hashable | None,
    loser: Hashable | None,
) -> Proposal | None:
    sides = proposal.sides
    if sides.decided:
        obeys = a is b is None and winner in (None, sides.a) and loser in (None, sides.b)
        given = winner is not None or loser is not None
        return proposal._replace(sides=replace(sides, given=given)) if obeys else None
    if loser is not None:
        return None
    if a is b is None:
        return proposal
    for first, second in (sides.columns, sides.columns[::-1]):
        if a in (None, first) and b in (None, second):
            return proposal._replace(sides=Sides(first, second, given=True))
    return None


def _by_default(
    table: Table,
    a: Hashable | None,
    b: Hashable | None,
    winner: Hashable | None,
    loser: Hashable | None,
) -> Sides:
    """Where one side was given, the other may be in a column that has its option's name."""
    decided = loser is not None or (winner is not None and a is b is None)
    given = {"winner": winner, "loser": loser} if decided else {"a": a, "b": b}
    first, second = (as_in_file(table.names, r) if n is None else n for r, n in given.items())
    if first in table.names and second in table.names:
        return Sides(first, second, decided, given=True)
    raise DataError(
        f"It is not clear which of the columns {listing(table.names, 20)} say who met. Name the "
        "two sides with " + Option("a") + " and " + Option("b") + ", or with "
        + Option("winner") + " and " + Option("loser") + "."
    )  # fmt: skip


def _sample(table: Table) -> Table:
    return replace(table, frame=table.frame.head(_SAMPLE_ROWS), row=table.row[:_SAMPLE_ROWS])


def _holds_numbers(column: pd.Series) -> bool:
    return bool(is_number(column.dropna().head(20).astype("str")).all())


def _weighed(
    sample: Table, proposal: Proposal, outcome: Hashable | None, marks: Marks
) -> _Evidence:
    sides, names = proposal.sides, sample.names
    if not all(holds_labels(sample, name) for name in sides.columns):
        return _Evidence(True, True, proposal.tier, True, True, sides.decided)
    filled = sample.frame[list(sides.columns)].notna().all(axis=1).to_numpy()
    first, second = (encode(sample.frame[name][filled].astype("str")) for name in sides.columns)
    same = first.names[first.codes] == second.names[second.codes]
    # Beside `home_team`, a column `home` that holds numbers may hold goals.
    numeric = _holds_numbers(sample.frame[sides.a])
    tier = max(proposal.tier, _USUAL) if numeric else proposal.tier
    named = spoken = False
    has_result = sides.decided or bool(score_names(names, sides) or count_names(names, sides))
    rest = [name for name in names if name not in sides.columns and holds_labels(sample, name)]
    outcomes = outcome_names(rest).all() if outcome is None else [outcome]
    if not sides.decided and filled.any():
        rows = replace(sample, is_text=False).without(~filled, "")
        matches = Matches(rows, sides, *_as_text(rows, sides), marks)
        for column in (OutcomeColumn(matches, name) for name in outcomes if name in rest):
            if fits(column):
                has_result = True
                named |= all(reading.by_name for reading in column.readings())
                spoken |= column.speaks_of_sides()
    odd = 2 * np.count_nonzero(~same) < len(sample)
    return _Evidence(not named, not has_result, tier, bool(odd), not spoken, sides.decided)


def _as_text(rows: Table, sides: Sides) -> tuple[Labels, Labels]:
    frame = rows.frame[list(sides.columns)].astype("str")
    return sides.labels(Table(frame.where(frame != "", " "), rows.row))


def _named_by_winner(sample: Table, outcome: Hashable | None) -> Sides | None:
    """The two columns, under any names, one of which holds each row's winner."""
    proposed = outcome_names(sample.names)
    winners = (
        [*proposed.own, *proposed.results, *proposed.choices] if outcome is None else [outcome]
    )
    names = [name for name in sample.names if holds_labels(sample, name)]
    for winner in (name for name in winners if name in names):
        text = sample.frame[names].astype("str")
        if (
            _holds_numbers(text[winner])
            and outcome is None
            and "winner" not in words_of(str(winner))
        ):
            continue
        wins = {n: (text[n] == text[winner]).to_numpy() for n in names if n != winner}
        holders = [name for name, won in wins.items() if won.any() and not won.all()]
        if len(holders) == 2 and text[winner].nunique() > 2:
            a, b = holders
            covered = np.mean(wins[a] | wins[b]) >= 0.5 and not (wins[a] & wins[b]).any()
            if covered and _are_all_who_met(text, a, b, winner):
                return Sides(a, b)
    return None


def _are_all_who_met(text: pd.DataFrame, a: Hashable, b: Hashable, winner: Hashable) -> bool:
    """False beside a third column of items, and where each match is listed from either side."""
    items, rest = pd.concat([text[a], text[b]]), text.drop(columns=[a, b, winner])
    others = [
        name for name in rest if "lose" not in key_of(name) and not _holds_numbers(rest[name])
    ]
    if any(rest[name].dropna().isin(items).any() for name in others):
        return False
    rows = set(zip(text[a], text[b], text[winner], strict=True))
    return 2 * len(rows & {(second, first, won) for first, second, won in rows}) <= len(rows)


def one_of(table: Table, tied: list[Proposal]) -> Sides:
    """Of an id and a name that say the same, the name; of players and their teams, the players."""
    if len(tied) == 1:
        return tied[0].sides
    numeric = {p: p.is_id or _holds_numbers(table.frame[p.sides.a]) for p in tied}
    if not _say_the_same(table, tied) and any(
        not numeric[p] and p.stem not in _TEAMS for p in tied
    ):
        tied = [proposal for proposal in tied if proposal.stem not in _TEAMS]
    if tied[0].tier == _OTHER and not all(numeric[proposal] for proposal in tied):
        tied = [p for p in tied if p.is_id or not numeric[p]]
    if _say_the_same(table, tied):
        return min(tied, key=numeric.__getitem__).sides
    raise ambiguity(
        "Several pairs of columns could say who met, and they do not tell the same items apart.",
        *(CandidateReading(proposal.sides.roles) for proposal in tied),
    )


def _say_the_same(table: Table, tied: list[Proposal]) -> bool:
    def codes(sides: Sides) -> np.ndarray:
        columns = [table.column(name, role) for role, name in sides.roles.items()]
        return encode(pd.concat(columns, ignore_index=True)).codes

    if len(tied) == 1:
        return True
    first = codes(tied[0].sides)
    return all(np.array_equal(first, codes(proposal.sides)) for proposal in tied[1:])
