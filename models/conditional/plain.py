"""The conditional pairwise model in plain PyMC, to read and to copy. It ignores weights.

`python -m models.conditional.plain` samples it on a simulated league.
"""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt

import bayesrank as br

IMPOSSIBLE = -1e12  # stands for log 0, whose gradient would be NaN


def meetings(data):
    """Arrays of meeting by pair: the two entries, whether they met, and whether the first won."""
    entries = pd.DataFrame({"contest": data.contest, "item": data.item, "place": data.place})
    both = entries.reset_index().merge(entries.reset_index(), on="contest", suffixes=("_a", "_b"))
    both = both.query("item_a < item_b and place_a != place_b")
    pairs = both.groupby(["item_a", "item_b"])
    cells = pairs.cumcount().to_numpy(), pairs.ngroup().to_numpy()
    table = np.zeros((4, cells[0].max() + 1, pairs.ngroups), int)
    columns = both["index_a"], both["index_b"], 1, both["place_a"] < both["place_b"]
    for array, column in zip(table, columns, strict=True):
        array[cells] = column
    return table


def log_likelihood(scores, first, second, met, won):
    """Σ y·s - log B(l, m) over the pairs, by the Howard-Gail recursion in logs."""
    differences = scores[first] - scores[second]

    def add_meeting(log_odds, totals):
        """B(l, m) = B(l - 1, m) + exp(s)·B(l - 1, m - 1), with a row for each m."""
        return pt.concatenate([totals[:1], pt.logaddexp(totals[1:], totals[:-1] + log_odds)])

    wins = won.sum(axis=0)
    start = pt.full((wins.max() + 1, wins.shape[0]), IMPOSSIBLE, "float64")[0].set(0.0)
    steps = pt.where(met, differences, IMPOSSIBLE)
    totals = pytensor.scan(add_meeting, steps, start, return_updates=False)[-1]
    return (won * differences).sum() - totals[wins, pt.arange(wins.shape[0])].sum()


def build(data, terms, prior_sd, centre=0.0, squeeze=None):
    """The model. Without `centre` and `squeeze` (see README.md), its posterior is too narrow."""
    squeeze = np.eye(len(terms)) if squeeze is None else squeeze
    with pm.Model(coords={"term": terms}) as model:
        effect = pm.Normal("effect", 0, prior_sd, dims="term")
        scores = data.covariates[terms].to_numpy() @ (centre + squeeze @ (effect - centre))
        pm.Potential("pairs", log_likelihood(scores, *map(pt.as_tensor, meetings(data))))
    return model


if __name__ == "__main__":
    league, _ = br.simulate.racing(seed=1)
    trace = pm.sample(model=build(league, ["x1", "x2"], prior_sd=2.5), random_seed=1)
    print(trace["posterior"]["effect"].mean(["chain", "draw"]).to_series())
