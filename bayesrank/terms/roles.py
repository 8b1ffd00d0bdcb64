"""Each term is a condition, which is adjusted for, or a trait, which is part of the item."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from bayesrank.data.formula.columns import Rows
from bayesrank.data.formula.crossings import context_means
from bayesrank.data.formula.encoder import Encoder, Matrix
from bayesrank.data.formula.term_columns import TermColumns
from bayesrank.data.formula.values import Interpreter
from bayesrank.data.rankings import Rankings
from bayesrank.data.table import as_in_file
from bayesrank.errors import ModelError, Option, listing
from bayesrank.terms.behaviour import Behaviour, FactorKind
from bayesrank.terms.item_means import item_means, shrunk_item_means

_TRAITS = (FactorKind.STEADY, FactorKind.EARNED)
_AMPLE = 32  # entries per item, among which all items are often seen


@dataclass(frozen=True, eq=False)
class Roles:
    """The role of each term, and the items' own values that follow from it."""

    is_trait: np.ndarray
    """bool per term."""
    follows_results: np.ndarray
    """bool per term: earlier results change its later values, whichever role it was given."""
    adjusted: np.ndarray
    """The positions of the terms on which the strengths' prior mean is regressed."""
    item_means: Matrix
    """Items by adjusted terms. The prior mean of the strengths is `(item_means - centre) @ γ`."""
    centre: np.ndarray
    latest: Matrix
    """Items by terms: each item's latest value of a trait, and zero for a condition.

    In a product of the two, the condition is at its average.
    """
    last_entry: np.ndarray
    """Per item, the position of its latest entry."""
    trait_columns: tuple[str, ...] = ()
    """The data's columns that an item takes with it into any context."""

    @classmethod
    def of(
        cls,
        data: Rankings,
        encoder: Encoder,
        source: Rows,
        matrix: Matrix,
        varies: np.ndarray,
        given: Mapping[str, str] | None,
        has_strengths: bool = True,
    ) -> Self:
        """Decide the roles that are not given.

        `matrix` encodes the source's rows, and `varies` says which columns change for an item.
        The items' own values are worked out only for a model that has strengths.
        """
        values, named = Interpreter(source, encoder.memory), _by_known_name(encoder, given or {})
        behaviour = Behaviour.of(data, encoder, values, matrix)
        terms = [_Term.of(block, behaviour.kinds, named) for block in encoder.blocks]
        widths = [block.n_columns for block in encoder.blocks]
        is_trait = np.repeat(np.array([term.is_trait for term in terms], bool), widths)
        follows = np.repeat(np.array([term.follows_results for term in terms], bool), widths)
        adjusted = np.flatnonzero(varies & ~is_trait & has_strengths)

        latest = sparse.csr_array((data.n_items, len(is_trait)))
        last_entry = np.zeros(data.n_items, np.int64)
        if has_strengths:
            last_entry = _last_listed(data)
        changes = matrix if len(adjusted) == len(is_trait) else matrix[:, adjusted]
        if has_strengths and any(any(term.own) for term in terms):
            last_entry = behaviour.last_entries()
            own = _own_parts(data, encoder, terms)
            latest = sparse.csr_array(
                item_means(data, own)[0] if behaviour.is_shuffled else own[last_entry]
            )
            if (crossed := own[:, adjusted]).nnz:
                changes = changes - crossed
        means, centre = np.empty((data.n_items, 0)), np.empty(0)
        if len(adjusted):
            means, centre = shrunk_item_means(data, changes)
        columns = tuple(sorted({name for term in terms for name in term.trait_columns}))
        return cls(is_trait, follows, adjusted, means, centre, latest, last_entry, columns)

    @property
    def names(self) -> np.ndarray:
        return np.where(self.is_trait, "trait", "condition")


@dataclass(frozen=True)
class _Term:
    """The role that all the columns of one formula term share."""

    is_trait: bool
    follows_results: bool
    own: tuple[bool, ...]
    """Per factor, whether the leaderboard takes it at the item's own value."""
    trait_columns: frozenset[str]

    @classmethod
    def of(
        cls, block: TermColumns, found: Mapping[str, FactorKind], named: Mapping[str, str]
    ) -> Self:
        kinds = [found[factor.name] for factor in block.factors]
        follows = FactorKind.EARNED in kinds
        for position, factor in enumerate(block.factors):
            names = [factor.name] if factor.name in named else factor.inputs & named.keys()
            if roles := {named[name] for name in names}:
                kinds[position] = _as_told(kinds[position], "trait" in roles)
        own = tuple(kind in _TRAITS for kind in kinds)
        # A trait crossed with a context is still the item's: how it does on clay.
        is_trait = FactorKind.EARNED in kinds or (any(own) and FactorKind.GIVEN not in kinds)
        if len(kinds) > 1 and block.name in named:
            is_trait = named[block.name] == "trait"
            if is_trait != any(own) and (is_trait or all(own)):
                own = (is_trait,) * len(own)
        columns = (f.inputs for f, is_own in zip(block.factors, own, strict=True) if is_own)
        return cls(is_trait, follows, own, frozenset().union(*columns))


def _as_told(found: FactorKind, is_trait: bool) -> FactorKind:
    if is_trait:
        return found if found in _TRAITS else FactorKind.STEADY
    return FactorKind.GIVEN if found in _TRAITS else found


def _by_known_name(encoder: Encoder, given: Mapping[str, str]) -> dict[str, str]:
    """Roles by the name of a term, factor or column. One effect's name stands for its term's."""
    if not given:
        return {}
    valid = [block.name for block in encoder.blocks]
    valid += [factor.name for block in encoder.blocks for factor in block.factors]
    valid += [name for block in encoder.blocks for name in sorted(block.inputs)]
    meant = {effect: block.name for block in encoder.blocks for effect in block.names()}
    meant |= {name: name for name in valid}
    found: dict[str, str] = {}
    for key, role in given.items():
        name = meant.get(as_in_file(list(meant), key))
        if name is None:
            choices = f"Name one of {listing(dict.fromkeys(valid), 20)}."
            raise ModelError(
                Option.named("roles")
                + f" names {key!r}, which is no term or column of the formula. "
                + (choices if valid else "The formula is empty.")
            )
        if found.setdefault(name, role) != role:
            raise ModelError(Option.named("roles") + f" gives {name!r} both roles; give it one.")
    return found


def _last_listed(data: Rankings) -> np.ndarray:
    """Per item, its last entry; zero for an item with none."""
    last = np.full(data.n_items, -1)
    for first in max(data.n_entries - _AMPLE * data.n_items, 0), 0:
        last[data.item[first:]] = np.arange(first, data.n_entries)
        if first == 0 or last.min() >= 0:
            break
    return np.maximum(last, 0)


def _own_parts(data: Rankings, encoder: Encoder, terms: list[_Term]) -> sparse.csr_array:
    """Entries by terms: each with its traits as they are, and all else at its average."""
    values, parts = Interpreter(Rows.of_rankings(data), encoder.memory), []
    for (block, columns), term in zip(encoder.by_block(), terms, strict=True):
        if not any(term.own) or block.own == term.own:  # the latter is centred on that average
            parts.append(sparse.csr_array((data.n_entries, block.n_columns)))
        elif all(term.own):
            alone = Encoder(encoder.formula, (block,), encoder.memory, encoder.origin[columns])
            parts.append(sparse.csr_array(alone.apply(values.source)[0]))
        else:
            part = block.averaged(values, term.own, context_means(values, block, term.own))
            parts.append(part - block.origin(values))
    return sparse.hstack(parts, format="csr")
