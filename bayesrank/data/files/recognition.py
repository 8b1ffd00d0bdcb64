"""Choosing a file's layout, and filling in the options that its header makes plain."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesrank.data.files import grouping, matches, matrices
from bayesrank.data.layouts.picking import pick_columns
from bayesrank.data.layouts.strays import without_summaries
from bayesrank.data.marks import sampled_ranks
from bayesrank.data.table import Table, as_in_file, name_key
from bayesrank.data.usual_names import usual_columns, with_usual_columns
from bayesrank.errors import DataError, listing

Options = dict[str, Any]
COLUMN_OPTIONS = (
    *("contest", "item", "rank", "score", "side", "a", "b", "outcome", "winner", "loser"),
    *("referee", "weight"),
)
_ROWS = {
    "long": "a row per entry",
    "pairs": "a row per match",
    "ranks": "a row per contest and a column per item",
    "sheet": "a row per item and a column per contest",
    "orderings": "a row per contest, whose cells name the choices in order",
}
LAYOUTS = tuple(_ROWS)


class Plan(NamedTuple):
    """A table, its layout, and all the options for reading it."""

    table: Table
    layout: str
    options: Options


def named_layout(names: Sequence[Hashable], options: Options) -> str | None:
    """The layout, if it is `long` or `pairs` and the header has every column that it needs."""

    def has(*roles: str) -> bool:
        given = [as_in_file(names, options[role]) for role in roles if role in options]
        if given:
            return any(name in names for name in given)
        return any(usual_columns(names, role) for role in roles)

    if "items" in options or "contests" in options:
        return None
    if matches.names_matches(names, options):
        return "pairs"
    groups = has("contest") or has("referee") or "contest" in options
    return "long" if groups and has("item") and has("rank", "score") else None


def plan(table: Table, layout: str | None, options: Options) -> Plan:
    """Recognise the layout and the columns, and record both."""
    options = options | {
        role: as_in_file(table.names, options[role]) for role in COLUMN_OPTIONS if role in options
    }
    if (layout or named_layout(table.names, options)) in (None, "ranks", "sheet"):
        table = without_summaries(table)
    layout = layout or _layout_of(table, options)
    if layout == "long":
        table, options = _long(table, options)
        options = _with_teams(table, options)
    elif layout == "pairs":
        options = matches.match_options(table, options)
    else:
        options = _wide(table, options, layout)
    table = table.noting(f"The layout is {layout}: {_ROWS[layout]}.", *_described(table, options))
    return Plan(table, layout, options)


def _layout_of(table: Table, options: Options) -> str:
    if layout := matches.match_layout(table, options) or named_layout(table.names, options):
        return layout
    if {"rank", "score", "side"} & options.keys():
        return "long"
    if "contests" in options:
        return "sheet"
    choices = matrices.choice_columns(table)
    if "items" in options:
        picked = {table.names[k] for k in pick_columns(table, options["items"], "items")}
        return "orderings" if picked <= set(choices) else "ranks"
    if not choices and _has_entries(table):
        return "long"
    if layout := "orderings" if choices else matrices.matrix_layout(table, options):
        return layout
    if sum(bool(usual_columns(table.names, role)) for role in ("contest", "item", "rank")) > 1:
        return "long"
    if matches.has_sides(table):
        return "pairs"
    raise DataError(
        f"The layout is not clear from the columns {listing(table.names, 20)}. For a row per "
        "entry, name the columns with contest=, item= and rank=; for a row per match, with a=, "
        f"b= and outcome=. Otherwise pass layout=, one of {listing(LAYOUTS)}; for a grid of "
        'ratings or points, add better="higher".'
    )


def _has_entries(table: Table) -> bool:
    """Whether rows are grouped into contests and name items, whatever the rank is called."""
    groups = usual_columns(table.names, "contest") or usual_columns(table.names, "referee")
    if not groups or not usual_columns(table.names, "item"):
        return False
    return bool(table.column(groups[0], "contest").head(1_000).dropna().duplicated().any())


def _long(table: Table, options: Options) -> tuple[Table, Options]:
    options = with_usual_columns(table, options, "item", "referee")
    if "score" not in options:
        given, options = "rank" in options, with_usual_columns(table, options, "rank")
        if not given and name_key(options.get("rank")) == "result":
            _check_results_are_places(table, options)
    if "rank" not in options:
        options = with_usual_columns(table, options, "score")
    given, options = "contest" in options, with_usual_columns(table, options, "contest")
    contest = options.get("contest", options.get("referee"))
    if contest is None:
        return table, options
    parts = contest if isinstance(contest, list | tuple) else str(contest).split(":")
    if contest not in table.names and len(parts) > 1:
        table = grouping.crossing(table, [as_in_file(table.names, part) for part in parts])
        return table, options | {"contest": table.names[-1]}
    for name in dict.fromkeys([contest, options.get("referee")] * isinstance(contest, Hashable)):
        table = grouping.filled_down(table, name)
    if not given and contest in table.names:
        grouping.refuse_reused_labels(table, contest, options.get("rank"))
    return table, options | {"contest": contest}


def _with_teams(table: Table, options: Options) -> Options:
    """A column named side holds teams if some share a side, and all who do share a result."""
    sides = [name for name in table.names if name_key(name) == "side"]
    used = [options.get("contest"), *sides, options.get("score", options.get("rank"))]
    if "side" in options or len(set(used)) != 3 or any(table.names.count(n) != 1 for n in used):
        return options
    frame = table.frame[used]
    n_sides = (~frame.duplicated(used[:2])).sum()
    are_teams = frame[used[0]].nunique() < n_sides == (~frame.duplicated()).sum() < len(frame)
    return options | {"side": sides[0]} if are_teams and frame[sides[0]].notna().all() else options


def _check_results_are_places(table: Table, options: Options) -> None:
    """A column named result may hold times or points, and those run in opposite directions."""
    name = options["rank"]
    ranks, _ = sampled_ranks(table.frame[name].astype("str"), options.get("marks"))
    ranks = ranks[~np.isnan(ranks)]
    if len(ranks) and (ranks.min() != 1 or ranks.max() > len(table) or (2 * ranks % 1).any()):
        raise DataError(
            f"Column {name!r} does not hold places from 1. Pass rank={name!r} if lower is better, "
            f"or score={name!r} if higher is."
        )


def _wide(table: Table, options: Options, layout: str) -> Options:
    option = "contests" if layout == "sheet" else "items"
    if layout == "sheet" and "items" in options:
        raise DataError(
            "In a sheet the columns are contests: pick them with contests=, not items=."
        )
    if layout == "sheet" and "item" not in options:
        options = with_usual_columns(table, options, "item")
        ranks, _ = matrices.rank_columns(table, options)
        labels = (name for k, name in enumerate(table.names) if k not in ranks)
        options.setdefault("item", next(labels, table.names[0]))
    if option not in options:
        options = options | {option: _unpicked(table, options, layout, option)}
    picked = pick_columns(table, options[option], option)
    if picked:
        matrices.refuse_data_as_header(table, picked, layout)
    return options if layout == "sheet" else matrices.row_roles(table, options, picked)


def _unpicked(table: Table, options: Options, layout: str, option: str) -> Sequence[Hashable]:
    if layout != "orderings":
        return [table.place_of(k) for k in matrices.likely_ranks(table, options, option)]
    roles = with_usual_columns(table, options, "referee", "contest")
    taken = [roles.get(role) for role in ("referee", "contest", "weight")]
    return matrices.choice_columns(table) or matrices.likely_choices(table, taken)


def _described(table: Table, options: Options) -> list[str]:
    roles = [f"{role}={options[role]!r}" for role in COLUMN_OPTIONS if role in options]
    sentences = [f"The columns were taken as {', '.join(roles)}."] if roles else []
    sentences += ["A higher score is better."] * ("score" in options)
    for option in {"items", "contests"} & options.keys():
        names = [table.names[k] for k in pick_columns(table, options[option], option)]
        sentences.append(f"The rankings are in {len(names):,} columns: {listing(names)}.")
    if "omitted" in options:
        sentences.append(f'Items that a ranking omits are taken as omitted="{options["omitted"]}".')
    return sentences
