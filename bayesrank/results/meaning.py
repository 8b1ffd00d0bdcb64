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
    match tree:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as test], [ast.Constant(value)]):
            return f"{ast.unparse(left)} is {'' if isinstance(test, ast.Eq) else 'not '}{value!s}"
    return ast.unparse(tree)


def is_test(factor: Factor) -> bool:
    """Whether it is true or false, as `I(age > 30)` is."""
    tree = factor.tree
    if isinstance(tree, ast.Call) and ast.unparse(tree.func) == "I":
        tree = tree.args[0]
    return isinstance(tree, ast.Compare) and not factor.categorical


def column_parts(block: TermColumns) -> Iterator[tuple[str, str]]:
    """For each of a term's columns, what it measures, and any clause that says where.

    `C(kart)[T.x]` is "kart = x rather than y"; `home:I(neutral == 0)` is "home" and
    ", where neutral is 0".
    """
    has_quantity = not all(map(is_test, block.numeric_factors))
    references = [{level[n] for level in block.baseline} for n in range(sum(block.categorical))]
    for n, found in enumerate(references):
        found.difference_update(cell[n] for cell in block.cells)
    powers = itertools.product(*(range(1, (f.degree or 1) + 1) for f in block.numeric_factors))
    for power, cell in itertools.product(powers, block.cells):
        degrees, levels = iter(power), zip(cell, references, strict=True)
        what, where = list[str](), list[str]()
        for factor, has_levels in zip(block.factors, block.categorical, strict=True):
            name = factor_name(factor)
            if not has_levels:
                degree = next(degrees)
                part = where if has_quantity and is_test(factor) else what
                part.append(f"{name}, degree {degree}" if factor.degree else name)
                continue
            level, reference = next(levels)
            if len(reference) == 1:
                what.append(f"{name} = {level} rather than {min(reference)}")
            elif has_quantity:
                where.append(f"{name} is {level}")
            else:
                what.append(f"{name} = {level}")
        yield " × ".join(what), f", where {' and '.join(where)}" if where else ""


def plain_names(designs: Iterable[Design]) -> dict[str, str]:
    """Each column in words, by the name that `effects()` has."""
    blocks = [block for design in designs for block in design.encoder.blocks]
    named = (zip(block.names(), column_parts(block), strict=True) for block in blocks)
    return {name: "".join(parts) for name, parts in itertools.chain(*named)}


class LeaderboardTerms(NamedTuple):
    """What a leaderboard holds equal, what it counts as the items' own, and what it averages."""

    equal: list[str]
    own: list[str]
    averaged: list[str]


def leaderboard_terms(data: Rankings, design: Design) -> LeaderboardTerms:
    roles = design.roles
    equal, own, averaged = list[str](), list[str](), list[str]()
    for group in design.groups:
        if isinstance(group, Group):
            contexts = [name for name in group.crossed if name not in ("item", data.columns.item)]
            if len(contexts) < len(group.crossed):
                averaged += contexts
            else:
                equal += group.crossed
    for block, columns in design.encoder.by_block():
        if not roles.is_trait[columns].all():
            equal += [n for f in block.factors for n in sorted(f.inputs - {*roles.trait_columns})]
        elif block.inputs <= set(roles.trait_columns):
            own += map(factor_name, block.factors)
        else:
            averaged += sorted(block.inputs - {*roles.trait_columns})
    return LeaderboardTerms(*(list(dict.fromkeys(each)) for each in (equal, own, averaged)))


def what_strength_holds(
    data: Rankings, design: Design, listed: Callable[[Iterable[str]], str]
) -> Iterator[str]:
    """A few sentences; `listed` quotes some names."""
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
    if data.has_referees and data.columns.referee_name in averaged:
        averaged.remove(data.columns.referee_name)
        yield "Strength is the average over the referees, whose own views differ."
    if averaged:
        yield f"Strength is the average over every {listed(averaged)}."
