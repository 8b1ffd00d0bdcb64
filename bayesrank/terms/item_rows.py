"""Items as a leaderboard sees them: with their own traits, in a context, and all else equal."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from bayesrank.data.rankings import Rankings
from bayesrank.terms.context import Context
from bayesrank.terms.design import Design
from bayesrank.terms.term import Coded


@dataclass(frozen=True, eq=False)
class ItemRows:
    """A row of the design for each item."""

    groups: tuple[Coded | None, ...]
    """None for a group that is held equal."""
    matrix: csr_array
    """Items by the formula's terms."""
    time: float | None = None
    """Where strengths drift, the time that the rows are for."""

    @classmethod
    def of(cls, data: Rankings, design: Design, at: Mapping[str, Any] | None = None) -> Self:
        """Traits take their latest values, and the columns in `at` the values given.

        A term that also needs a condition which `at` leaves open is held equal.
        """
        roles, blocks = design.roles, list(design.encoder.by_block())
        context = Context(data, at, roles.last_entry, roles.trait_columns, design.walk)
        groups = tuple(term.in_leaderboard(context) for term in design.groups)
        latest, parts = csr_array(roles.latest), []
        time = None
        if design.walk is not None:
            time = context.time
            latest = traits_at(design, design.walk.everyone_at(time).weights)
        for block, columns in blocks if at else ():
            if not context.settles(block.inputs):
                parts.append(latest[:, columns])
                continue
            values, unknown = replace(design.encoder, blocks=(block,), origin=()).apply(
                context.rows
            )
            if unknown.all():
                context.refuse_level(block.inputs)
            parts.append(csr_array(values))
        context.check_all_used()
        return cls(groups, hstack(parts, format="csr") if parts else latest, time)


def traits_at(design: Design, weights: csr_array) -> csr_array:
    """Rows by terms, for rows that are weights on the nodes of one item's walk.

    A term of traits alone has its values at those nodes, and any other its latest.
    """
    roles, walk = design.roles, design.walk
    assert walk is not None
    is_own = np.zeros(len(design.effect_names))
    for block, columns in design.encoder.by_block():
        is_own[columns] = roles.is_trait[columns] & (block.inputs <= {*roles.trait_columns})
    nodes, column = np.unique(weights.indices, return_inverse=True)
    weights = csr_array((weights.data, column, weights.indptr), (weights.shape[0], len(nodes)))
    own = csr_array(design.matrix[walk.entry[nodes]]) @ diags_array(is_own)
    latest = csr_array(roles.latest)[walk.item[nodes]] @ diags_array(1 - is_own)
    return csr_array(weights @ (own + latest))
