"""Groups: a random effect for each level of a column, or of a crossing of columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesrank.data.connectivity import has_entries
from bayesrank.data.formula.columns import Rows
from bayesrank.data.formula.encoder import group_levels
from bayesrank.data.formula.variation import is_mixed
from bayesrank.data.rankings import Rankings
from bayesrank.errors import DataError, ModelError, Option
from bayesrank.terms.context import Context
from bayesrank.terms.term import Coded, RandomTerm


@dataclass(frozen=True, eq=False)
class Group(RandomTerm):
    """Independent effects of the levels of the columns `crossed`."""

    crossed: tuple[str, ...]
    suffix: str = ""
    """Keeps its variables apart from those of a group with a like name."""

    may_nest = True

    @property
    def stem(self) -> str:
        return super().stem + self.suffix

    def code(self, rows: Rows) -> Coded:
        labels, codes = group_levels(rows, self.name, self.crossed)
        return Coded.of_labels(labels, codes, self.levels.get_indexer(labels), len(self.levels))

    def in_leaderboard(self, context: Context) -> Coded | None:
        if not context.settles(self.crossed):
            return None
        coded = self.code(context.rows)
        if np.all(coded.unseen):
            context.refuse_level(self.crossed)
        return coded


def build_groups(data: Rankings, names: Sequence[str]) -> tuple[Group, ...]:
    """Code each column or crossing named, and check that it can be estimated."""
    rows = Rows.of_rankings(data)
    groups = [
        Group(name, *group_levels(rows, name, crossed), crossed)
        for name, crossed in _crossings(data, names).items()
    ]
    for group in groups:
        _check(group, data)
    return with_distinct_stems(groups)


def with_distinct_stems(groups: Sequence[Group]) -> tuple[Group, ...]:
    stems = [group.stem for group in groups]
    return tuple(
        group if stem and stems.count(stem) == 1 else replace(group, suffix=str(position))
        for position, (group, stem) in enumerate(zip(groups, stems, strict=True))
    )


def _crossings(data: Rankings, groups: Sequence[str]) -> dict[str, tuple[str, ...]]:
    crossings: dict[str, tuple[str, ...]] = {}
    for name in groups:
        if not isinstance(name, str):
            raise ModelError(f"A group is {name!r}; name a column, or a crossing such as 'a:b'.")
        is_column = name in data.covariates.columns
        columns = (name,) if is_column else tuple(part.strip(" `") for part in name.split(":"))
        if set(columns) in map(set, crossings.values()):
            raise ModelError(f"The group {name!r} is given twice; give it once.")
        crossings[name] = columns
    return crossings


def _check(group: Group, data: Rankings) -> None:
    if not is_mixed(data, group.codes).any():
        raise DataError(
            f"The group {group.name!r} is the same for all in each contest, so it cannot matter: "
            "its effect moves every score alike. Remove it, or cross it with a column that "
            f"differs within contests, as in '{data.columns.item}:{group.name}'."
        )
    n_entered = has_entries(data).sum()
    if len(group.levels) == n_entered and not group.changes_for_an_item(data):
        raise ModelError(
            f"The group {group.name!r} has one level for each item, so its effects cannot be told "
            "from the strengths, and would take a share of them. Remove it from "
            + Option.named("groups")
            + "."
        )
    if group.name == "item":
        raise ModelError(
            "A group cannot be named 'item': in the tables, that word means what is ranked (here, "
            f"the column {data.columns.item!r}). Rename the group's column."
        )
