"""Where an earlier fit ended, in the parameters of a fit to more data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.inference.laplace.engine import Start
from bayesrank.inference.laplace.prior import GaussianPrior
from bayesrank.terms.design import Design


def carried_over(
    earlier: Any,
    design: Design,
    prior: GaussianPrior,
    sizes: Mapping[str, int],
    labels: Mapping[str, pd.Index],
) -> Start:
    """`sizes` and `labels` are the new fit's. Levels match by name; new ones start at zero."""
    old, level = earlier.posterior, earlier.newcomers()[0].mean()
    means = {name: np.zeros(size) for name, size in sizes.items()}
    means["strength"] += level
    for name in sizes.keys() & old.sizes.keys() - {"drift"}:
        found = old.labels[name].get_indexer(labels[name]) if name in labels else np.zeros(1, int)
        means[name][found >= 0] = np.ravel(old.mean(name))[found[found >= 0]]
    walk, old_walk = design.walk, earlier.design.walk
    if walk is not None and old_walk is not None:
        item = old.labels["strength"].get_indexer(labels["strength"])[walk.item]
        nodes = np.zeros(len(item))
        bridge = old_walk.bridge(item[item >= 0], walk.times[item >= 0])
        nodes[item >= 0] = bridge.weights @ (old_walk.of_nodes @ old.mean("drift"))
        first = nodes[walk.starts[:-1]]
        means["strength"] += first
        means["drift"] = (nodes - first[walk.item])[walk.is_later]
    # The engine's strengths leave out what all share.
    means["strength"] += prior.centre @ means.get("adjustment", np.zeros(0))
    means["strength"] -= means.get("strength_mean", 0.0)
    sds = [
        np.exp(np.log(old.draws(term.sd_variable)).mean())
        if term.sd_variable in old.variables
        else min(scale / 2, 1.0)
        for term, scale in zip(design.layout.random, prior.sd_scales, strict=True)
    ]
    return Start(np.concatenate(list(means.values())), np.array(sds))
