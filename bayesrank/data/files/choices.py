"""Recognising orderings: columns for the 1st, 2nd and later choices, or an order in one cell."""

import re
from collections.abc import Hashable

import numpy as np

from bayesrank.data.decision import CandidateReading, Options
from bayesrank.data.layouts.joined_orders import as_text, separator_in, split_orders
from bayesrank.data.layouts.likeness import n_tied
from bayesrank.data.layouts.picking import pick_of
from bayesrank.data.marks import ORDINALS
from bayesrank.data.sample import Sample
from bayesrank.data.table import name_key
from bayesrank.data.usual_names import ColumnKind, kind_of
from bayesrank.errors import DataError, Option

_WORDS = {word.lower(): k for k, word in enumerate(ORDINALS, 1)}
_MEDALS = {"gold": 1, "silver": 2, "bronze": 3}
_CHOICE = "(?:choice|pref|preference|rank|ranking|order|place|pick|position|favou?rite)s?"
_NTH = rf"[0-9]+(?:st|nd|rd|th)|{'|'.join(_WORDS)}"
_NUMBERED = re.compile(rf"{_CHOICE}#?([0-9]+)\]?$")
_ORDINAL = re.compile(rf"({_NTH}){_CHOICE}|(?:^|\[)({_NTH})\]?$|^({'|'.join(_MEDALS)})$")
_ORDERS = re.compile("rank|order|prefer|priorit|ballot|vote|finish|result")


def orderings(sample: Sample) -> list[CandidateReading]:
    """Each set of columns that holds an order of items in every row."""
    found = [at for at in _choice_columns(sample) if lists_items(sample, at)]
    found += [[k] for k in range(len(sample.names)) if _holds_orders(sample, k)]
    return [
        CandidateReading(
            {"layout": "orderings", "items": pick_of(sample.table, at)},
            "those cells name items, best first",
        )
        for at in found
    ]


def are_ordinals(sample: Sample, columns: list[int]) -> bool:
    """Whether columns are headed 1st, 2nd and so on, which no items are called."""
    keys = [name_key(sample.names[k]) for k in columns]
    return all((match := _ORDINAL.search(key)) and not match[3] for key in keys)


def _choice_columns(sample: Sample) -> list[list[int]]:
    """Per question, the columns headed 1st, Choice 2, third and so on, in that order."""
    asked: dict[str, dict[int, int]] = {}
    for position, name in enumerate(sample.names):
        key = name_key(name)
        if match := _NUMBERED.search(key) or _ORDINAL.search(key) or re.fullmatch("([0-9]+)", key):
            nth = match[match.lastindex or 0]
            number = (_WORDS | _MEDALS).get(nth) or int(nth.rstrip("stndrh"))
            asked.setdefault(key[: match.start()], {})[position] = number
    merged = {k: number for numbers in asked.values() for k, number in numbers.items()}
    in_sequence = [
        sorted(numbers, key=numbers.__getitem__)
        for numbers in (merged, *asked.values())
        if len(numbers) > 1 and sorted(numbers.values()) == list(range(1, len(numbers) + 1))
    ]
    return in_sequence[:1] if in_sequence and len(in_sequence[0]) == len(merged) else in_sequence


def lists_items(sample: Sample, columns: list[int]) -> bool:
    """Whether the cells are names; or numbers that no row repeats, and so may be items' ids."""
    cells = sample.cells
    if 2 * cells.is_result[:, columns].sum() < cells.is_filled[:, columns].sum():
        return True
    numbers = cells.numbers[:, columns]
    are_ids = not cells.is_time[:, columns].any() and not (numbers % 1 > 0).any()
    return bool(are_ids and (n_tied(numbers) == 0).mean() >= 0.9)


def _holds_orders(sample: Sample, column: int) -> bool:
    """Whether each cell lists items that recur. Ticked boxes do so too, but always in one order."""
    name = sample.names[column]
    if sample.cells.is_result[:, column].any() or kind_of(name) is ColumnKind.ID:
        return False
    if not any(re.search("[;|\n→>,]|' '", cell) for cell in sample.text[:50, column]):
        return False
    text = as_text(sample.frame.iloc[:, column])
    if (separator := separator_in(text)) is None:
        return False
    cell, (item, names), _ = split_orders(text, separator)
    follows = cell[1:] == cell[:-1]
    steps = set(zip(item[:-1][follows].tolist(), item[1:][follows].tolist(), strict=True))
    if _ORDERS.search(name_key(name)) or separator in ("->", ">", "→"):
        return bool(steps) and not re.search("shown|display|present", name_key(name))
    return len(item) >= 2 * len(names) and any(step[::-1] in steps for step in steps)


def unnamed_choices(sample: Sample, options: Options) -> list[int]:
    """The columns of orderings that have no usual names; one that is unlike the rest is refused."""
    taken = [options.get(option) for option in ("referee", "contest", "weight")]
    columns = [k for k, name in enumerate(sample.names) if name not in taken]
    labels = sample.labels[:, columns]
    for k, column in enumerate(columns if len(columns) > 1 else ()):
        own = labels[labels[:, k] >= 0, k]
        if len(own) > 2 and not np.isin(own, np.delete(labels, k, axis=1)).any():
            name: Hashable = sample.names[column]
            raise DataError(
                f"Column {str(name)!r} shares no value with the others, so it may not hold "
                "choices. Pick the columns that do, best first, with " + Option("items") + "."
            )
    return columns
