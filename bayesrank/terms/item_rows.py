"""Items as a leaderboard sees them: with their own traits, in a context, and all else equal."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack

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

    @classmethod
    def of(cls, data: Rankings, design: Design, at: Mapping[str, Any] | None = None) -> Self:
        """Traits take their latest values, and the columns in `at` the values given.

        A term that also needs a condition which `at` leaves open is held equal.
        """
        roles, blocks = design.roles, list(design.encoder.by_block())
        context = Context(data, at, roles.last_entry, roles.trait_columns)
        groups = tuple(term.in_leaderboard(context) for term in design.groups)
        latest, parts = csr_array(roles.latest), [csr_array(np.empty((data.n_items, 0)))]
        for block, columns in blocks:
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
        return cls(groups, hstack(parts, format="csr"))
