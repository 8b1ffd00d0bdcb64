"""Terms and leaderboards in plain words: no formula syntax, and what is held equal."""

import ast
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from bayesrank.data.formula.parsing import Factor
from bayesrank.data.formula.term_columns import TermColumns
from bayesrank.data.rankings import Rankings
from bayesrank.terms.design import Design
from bayesrank.terms.groups import Group


def factor_name(factor: Factor) -> str:
    """`C(kart)` is "kart", and `center(age)` is "age", since a step in either is the same."""
    tree = factor.tree
    while isinstance(tree, ast.Call) and ast.unparse(tree.func) in ("I", "center", "scale"):
        if ast.unparse(tree.func) == "scale":
            return f"{ast.unparse(tree.args[0])} (standardised)"
        tree = tree.args[0]
    return ast.unparse(tree)


def term_name(block: TermColumns) -> str:
    return " × ".join(map(factor_name, block.factors))


def column_names(block: TermColumns) -> Iterator[str]:
    """For each of a term's columns; `C(kart)[T.x]` is "kart = x rather than y"."""
    names = list(map(factor_name, block.factors))
    references = [{level[n] for level in block.baseline} for n in range(sum(block.categorical))]
    for n, found in enumerate(references):
        found.difference_update(cell[n] for cell in block.cells)
    powers = itertools.product(*(range(1, (f.degree or 1) + 1) for f in block.numeric_factors))
    for power, cell in itertools.product(powers, block.cells):
        degrees, levels, parts = iter(power), zip(cell, references, strict=True), []
        for name, factor, has_levels in zip(names, block.factors, block.categorical, strict=True):
            if has_levels:
                level, reference = next(levels)
                against = f" rather than {min(reference)}" if len(reference) == 1 else ""
                parts.append(f"{name} = {level}{against}")
            else:
                degree = next(degrees)
                parts.append(f"{name}, degree {degree}" if factor.degree else name)
        yield " × ".join(parts)


def plain_names(designs: Iterable[Design]) -> dict[str, str]:
    """`column_names`, by the names that `effects()` has."""
    blocks = [block for design in designs for block in design.encoder.blocks]
    return {a: b for each in blocks for a, b in zip(each.names(), column_names(each), strict=True)}


class LeaderboardTerms(NamedTuple):
    """What a leaderboard holds equal, what it counts as the items' own, and what it averages."""

    equal: list[str]
    own: list[str]
    averaged: list[str]


def leaderboard_terms(data: Rankings, design: Design) -> LeaderboardTerms:
    roles = design.roles
    equal, own, averaged = [], [], []
    for group in design.groups:
        if isinstance(group, Group):
            contexts = [name for name in group.crossed if name not in ("item", data.columns.item)]
            if len(contexts) < len(group.crossed):
                averaged += contexts
            else:
                equal.append(group.name)
    for block, columns in design.encoder.by_block():
        if not roles.is_trait[columns].all():
            equal += [factor_name(f) for f in block.factors if f.inputs - {*roles.trait_columns}]
        elif block.inputs <= set(roles.trait_columns):
            own += map(factor_name, block.factors)
        else:
            averaged += sorted(block.inputs - {*roles.trait_columns})
    return LeaderboardTerms(*(list(dict.fromkeys(each)) for each in (equal, own, averaged)))


def what_strength_holds(
    data: Rankings, design: Design, listed: Callable[[Iterable[str]], str]
) -> Iterator[str]:
    """Up to four sentences; `listed` quotes some names."""
    equal, own, averaged = leaderboard_terms(data, design)
    if walk := design.walk:
        yield (
            f"Strength is as of {walk.clock.spelt(walk.moments[-1])}, measured from the average of "
            f"the {walk.are_active(walk.moments[-1]).sum():,} active items; those away for over "
            f"{walk.clock.duration(walk.longest_break)} hold no rank."
        )
    if equal:
        yield f"Strength holds {listed(equal)} equal for all."
    if own:
        yield f"Strength includes each item's own {listed(own)}."
    if averaged:
        yield f"Strength is the average over every {listed(averaged)}."
