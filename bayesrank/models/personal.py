"""The widening for contests that are not independent, since they share a referee or a prompt."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesrank.data.formula.variation import is_mixed
from bayesrank.data.table import name_key
from bayesrank.inference.widening import Candidate, Finding, Widening
from bayesrank.models.dependence import dependence, has_repeats, residuals
from bayesrank.terms.groups import Group

_PROMPT = re.compile(r"(prompt|question|task|query)(id|name|text|number|no)?")


class PersonalDeviations(Widening):
    """Gives each referee, or prompt, deviations of their own where the residuals show them."""

    option = "personal"

    def test(self, candidate: Candidate) -> Finding | None:
        data = candidate.data
        clusters = {name: each for name, each in _clusters(candidate) if has_repeats(data, each)}
        if not clusters:
            return None
        residual = residuals(data, candidate.design)
        found = {name: dependence(data, each, residual) for name, each in clusters.items()}
        if not (columns := tuple(name for name, each in found.items() if each.matters)):
            return None
        said = " and ".join(
            f"by {name!r} (design effect {found[name].design_effect:.1f})" for name in columns
        )
        return Finding(
            True if columns == (data.columns.referee_name,) else columns,
            f"Views of the items differ {said}, so each has deviations of its own, and the "
            "strengths are their average.",
        )


def _clusters(candidate: Candidate) -> Iterator[tuple[str, np.ndarray]]:
    """Each column that could tie contests together and has no group yet, with a code per contest.

    Among columns that name the same prompts, the first stands for all.
    """
    data, seen = candidate.data, list[np.ndarray]()
    names = [name for name in data.covariates if _PROMPT.fullmatch(name_key(name))]
    if data.has_referees:
        names.insert(0, data.columns.referee_name)
    for name in names:
        codes = pd.factorize(data.column(name).astype("str"))[0]
        if codes.min() < 0 or codes.max() == 0 or is_mixed(data, codes).any():
            continue
        crossing = {name_key(data.columns.item), name_key(name)}
        groups = (each for each in candidate.design.groups if isinstance(each, Group))
        is_modelled = any(set(map(name_key, each.crossed)) == crossing for each in groups)
        if not (is_modelled or any(np.array_equal(codes, other) for other in seen)):
            yield name, codes[data.starts[:-1]]
        seen.append(codes)
