"""Deciding a file's layout, and filling in the options that its names and cells make plain."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from bayesrank.data.decision import CandidateReading, Options, ambiguity, decide
from bayesrank.data.files import choices, entries, matches, matrices
from bayesrank.data.files.best_and_worst import best_and_worst
from bayesrank.data.layouts.likeness import are_places, n_tied
from bayesrank.data.layouts.picking import pick_columns, pick_of
from bayesrank.data.layouts.totals import refuse_totals
from bayesrank.data.marks import sampled_ranks
from bayesrank.data.sample import Sample
from bayesrank.data.table import Table, as_in_file, counted, name_key
from bayesrank.data.usual_names import usual_columns, with_usual_columns
from bayesrank.errors import DataError, Option, joined, listing

COLUMN_OPTIONS = (
    *("contest", "item", "rank", "score", "side", "a", "b", "outcome", "winner", "loser"),
    *("best", "worst", "referee", "weight"),
)
_ROWS = {
    "long": "a row per entry",
    "pairs": "a row per match",
    "ranks": "a row per contest and a column per item",
    "sheet": "a row per item and a column per contest",
    "orderings": "a row per contest, whose cells name the choices in order",
    "best-worst": "the best and the worst of the items shown, with the rest tied between",
    "wins": "a row and a column per item, whose cells count wins",
}
LAYOUTS = tuple(_ROWS)


class Plan(NamedTuple):
    """A table, its layout, and all the options for reading it."""

    table: Table
    layout: str
    options: Options


def named_layout(names: Sequence[Hashable], options: Options) -> str | None:
    """The layout, if it is `long` or `pairs` and the header has every column that it needs."""
    if "items" in options or "contests" in options:
        return None
    if matches.names_matches(names, options):
        return "pairs"
    return "long" if all(entries.named_parts(names, options)) else None


def plan(table: Table, layout: str | None, options: Options, header: int | None = None) -> Plan:
    """Decide the layout and the columns that are not given, and record both.

    `header` is as the user gave it; where they did not, a first row of results is refused.
    """
    options = options | {
        name: as_in_file(table.names, options[name])
        for name in COLUMN_OPTIONS
        if isinstance(options.get(name), str)
    }
    sample = Sample.head(table, options.get("marks"))
    found = _decide(sample, layout, options, header)
    layout = found.pop("layout")
    options = found | options
    if layout == "long":
        table, options = entries.long_options(sample, options)
    elif layout == "pairs":
        options = matches.match_options(table, options)
    elif layout != "wins" and not (layout == "best-worst" and "items" not in options):
        options = _wide_options(table, layout, options, header)
    table = table.noting(f"The layout is {layout}: {_ROWS[layout]}.", *_described(table, options))
    return Plan(table, layout, options)


def _decide(sample: Sample, layout: str | None, options: Options, header: int | None) -> Options:
    """The layout, with any options that finding it has settled."""
    if layout not in (None, "best-worst"):
        return {"layout": layout}
    if layout or {"best", "worst"} & options.keys():
        return {"layout": "best-worst"} | _one(best_and_worst(sample, options))
    # A score that is given for named contests is a score, whatever its values.
    if not {"score", "contest"} <= options.keys() and (found := best_and_worst(sample, options)):
        if usual_columns([rank := found[0].options.get("score")], "rank", tiers=1):
            found.append(CandidateReading({"rank": rank}, "-1 is the best"))
        return _one(found)
    if layout := matches.match_layout(sample.table, options):
        named = [CandidateReading({"layout": layout}, "each row is one match")]
        has_rival = layout == "pairs" and not options and (~sample.holds_results).sum() < 2
        return _one(named + (_unmistakable_ranks(sample, options) if has_rival else []))
    if {"rank", "score", "side"} & options.keys():
        return {"layout": "long"}
    if "contests" in options:
        return {"layout": "sheet"}
    if "items" in options:
        return _one(_picked(sample, pick_columns(sample.table, options["items"], "items")))
    return _one(_candidates(sample, options, header)) or _last_resort(sample, options)


def _one(candidates: list[CandidateReading]) -> Options:
    return dict(decide("The table can be read in more than one way.", candidates))


def _candidates(sample: Sample, options: Options, header: int | None) -> list[CandidateReading]:
    """The readings as entries, as orderings and as a matrix that the cells bear out."""
    named = entries.entries(sample, options)
    if named:
        rivals = _unmistakable_ranks(sample, options)
        has_result = entries.named_parts(sample.names, options)[2]
        return named + rivals if has_result else rivals or named
    lists = choices.orderings(sample)
    picks = [pick_columns(sample.table, found.options["items"], "items") for found in lists]
    if any(choices.are_ordinals(sample, at) for at in picks):
        return lists
    refuse_totals(sample.table)
    grids = matrices.matrices(Sample.spread(sample.table, options.get("marks")), options)
    if not all(sample.holds_results[at].all() for at in picks):
        grids = [grid for grid in grids if grid.is_unmistakable()]
    elif any(grid.layout == "sheet" for grid in grids):  # races are often headed 1, 2, 3
        lists = [f for f, at in zip(lists, picks, strict=True) if not _are_numbered(sample, at)]
    for grid in grids:
        if grid.layout == "ranks" and _could_be_orderings(sample, grid.selection.positions):
            _refuse_data_as_header(sample, grid.selection.positions, "ranks", header)
            lists = lists or [
                CandidateReading({"layout": "orderings"}, "each row lists items by number")
            ]
    return [*map(matrices.candidate, grids), *lists]


def _unmistakable_ranks(sample: Sample, options: Options) -> list[CandidateReading]:
    """Only rankings that are no coincidence vie with a header that names another layout."""
    n_numeric = (sample.holds_results & sample.cells.is_filled.any(axis=0)).sum()
    if n_numeric < 3 or "item" in options:
        return []
    ranks = matrices.as_ranks(sample, options)
    return [matrices.candidate(ranks)] if ranks.is_unmistakable() else []


def _picked(sample: Sample, columns: list[int]) -> list[CandidateReading]:
    """The readings of the columns that the user picked."""
    ranks = CandidateReading({"layout": "ranks"}, "each cell is its column's rank")
    lists = CandidateReading({"layout": "orderings"}, "each row lists items by number, best first")
    if len(columns) == 1 or choices.are_ordinals(sample, columns):
        return [ranks if len(columns) == 1 and sample.holds_results[columns[0]] else lists]
    picks = [found.options["items"] for found in choices.orderings(sample)]
    are_choices = any(set(columns) <= set(pick_columns(sample.table, p, "items")) for p in picks)
    if not sample.holds_results[columns].any() and (are_choices or _are_names(sample, columns)):
        return [lists]
    if are_choices and not are_places(sample.cells.numbers[:, columns]).any():
        return [lists]
    return [ranks, lists] if are_choices or _could_be_orderings(sample, columns) else [ranks]


def _are_names(sample: Sample, columns: list[int]) -> bool:
    """Whether no row has a cell twice, as it would with ratings in words."""
    labels = np.where(sample.labels < 0, np.nan, sample.labels)[:, columns]
    return len(np.unique(sample.labels[:, columns])) > len(columns) + 1 and not n_tied(labels).any()


def _are_numbered(sample: Sample, columns: list[int]) -> bool:
    return all(name_key(sample.names[k]).isdecimal() for k in columns)


def _could_be_orderings(sample: Sample, columns: list[int]) -> bool:
    """Whether columns with no names of their own hold numbers that no row repeats."""
    unnamed = all(str(sample.names[k]).startswith("column ") for k in columns)
    if not unnamed and not _are_numbered(sample, columns):
        return False
    numbers = sample.cells.numbers[:, columns]
    ends_early = (np.diff(np.isnan(numbers).astype(int)) >= 0).all()
    return bool(ends_early and not n_tied(numbers).any())


def _last_resort(sample: Sample, options: Options) -> Options:
    """A layout that half fits, so that its reader can say what is missing."""
    if sum(entries.named_parts(sample.names, options)) > 1:
        return {"layout": "long"}
    if matches.has_sides(sample.table):
        return {"layout": "pairs"}
    raise DataError(
        f"The layout is not clear from the columns {listing(sample.names, 20)}. For a row per "
        "entry, name the columns with " + _all_of("contest", "item", "rank")
        + "; for a row per match, with " + _all_of("a", "b", "outcome")
        + "; for the best and the worst of a few, with " + _all_of("items", "best", "worst")
        + ". Otherwise pass " + Option("layout") + f", one of {listing(LAYOUTS)}; for a grid of "
        "ratings or points, add " + Option(better="higher") + "."
    )  # fmt: skip


def _all_of(first: str, second: str, third: str) -> str:
    return Option(first) + ", " + Option(second) + " and " + Option(third)


def _wide_options(table: Table, layout: str, options: Options, header: int | None) -> Options:
    """Add the columns of a wide layout, and those that say whose each row is."""
    option = "contests" if layout == "sheet" else "items"
    if layout == "sheet" and "items" in options:
        raise DataError(
            "In a sheet the columns are contests: pick them with " + Option("contests")
            + ", not " + Option("items") + "."
        )  # fmt: skip
    sample = Sample.spread(table, options.get("marks"))
    if layout in ("ranks", "sheet"):
        refuse_totals(table)
        options = matrices.matrix_options(sample, layout, options)
    elif option not in options:
        options = options | {option: _choices(sample, options)}
    picked = pick_columns(table, options[option], option)
    if picked and layout != "best-worst":
        _refuse_data_as_header(sample, picked, layout, header)
    if layout == "sheet":
        return options
    others = sorted(set(range(len(table.names))) - set(picked))
    rest = Table(table.frame.iloc[:, others], table.row)
    options = with_usual_columns(rest, options, "referee")
    return options | matrices.row_label(sample, options, others, people=layout == "best-worst")


def _choices(sample: Sample, options: Options) -> object:
    if found := _one(choices.orderings(sample)):
        return found["items"]
    labelled = with_usual_columns(sample.table, options, "referee", "contest")
    return pick_of(sample.table, choices.unnamed_choices(sample, labelled))


def _refuse_data_as_header(
    sample: Sample, picked: list[int], layout: str, header: int | None
) -> None:
    """A first ranking taken for the header would be lost without a word."""
    if header is not None or not sample.table.is_text:
        return
    names = sample.frame.columns[picked].to_series().astype("str")
    if layout == "orderings" and not _are_numbered(sample, picked):
        like_data = names.isin(sample.text[:, picked].ravel()).any() or ">" in names.iloc[0]
    else:
        ranks, results = sampled_ranks(names, None)
        counts_up = (np.diff(ranks) > 0).all() or ((np.diff(ranks) < 0).all() and len(names) > 3)
        could_be_first = len(picked) == len(sample.names) and bool(are_places(ranks))
        could_be_first = could_be_first and bool(sample.holds_results[picked].all())
        labelled = picked[0] > 0 and matrices.is_heading(sample.names[0])
        worded = (
            choices.are_ordinals(sample, picked) or names.str.match("[A-Za-z]{1,9} ?#?[0-9]").all()
        )
        like_data = results.all() and (could_be_first or not counts_up) and not (labelled or worded)
    if like_data:
        row = int(sample.table.row[0]) - 1
        raise ambiguity(
            f"The header holds {listing(names)}, which look like results and not names.",
            CandidateReading({"header": False}, "the file has no header"),
            CandidateReading({"header": row}, "they are names"),
        )


def _described(table: Table, options: Options) -> list[str]:
    named = [Option(**{name: options[name]}) for name in COLUMN_OPTIONS if name in options]
    sentences: list[str] = (
        ["The columns were taken as " + joined(", ", named) + "."] if named else []
    )
    if "score" in options:
        sentences.append("A higher score is better.")
    for option in {"items", "contests"} & options.keys():
        names = [table.names[k] for k in pick_columns(table, options[option], option)]
        sentences.append(f"The {option} are in {counted(len(names), 'column')}: {listing(names)}.")
    if "omitted" in options:
        omitted = Option(omitted=options["omitted"])
        sentences.append("Items that a ranking omits are taken as " + omitted + ".")
    return sentences
