"""Covariates that are made from earlier results, and have no effect: does the default fit see that?

30 players of fixed strength play 400 matches. The file is in order of play, reversed or shuffled,
and holds no date. The control forces the covariate to be a condition.
"""

import warnings

import numpy as np
import pandas as pd

import bayesrank as br
from bayesrank.studies import grid
from models._command import study_command

COVARIATES = ["last", "wins", "elo"]
ORDERS = ["played", "reversed", "shuffled"]
ELO_RATE = 32


def season(seed, order="played", players=30, matches=400):
    """Rankings with each player's last result, wins so far and Elo; and the true strengths."""
    rng = np.random.default_rng(seed)
    strength = rng.normal(size=players)
    last, wins, elo = np.zeros(players), np.zeros(players), np.full(players, 1500.0)
    played = []
    for _ in range(matches):
        pair = rng.choice(players, 2, replace=False)
        pair = pair[np.argsort(-strength[pair] - rng.gumbel(size=2))]
        played.append(np.column_stack([pair, [1, 2], last[pair], wins[pair], elo[pair]]))
        surprise = 1 / (1 + 10 ** ((elo[pair[0]] - elo[pair[1]]) / 400))
        last[pair] = 1, 0
        wins[pair] += 1, 0
        elo[pair] += ELO_RATE * surprise, -ELO_RATE * surprise
    turns = np.arange(matches)
    turns = {"played": turns, "reversed": turns[::-1], "shuffled": rng.permutation(turns)}[order]
    frame = pd.DataFrame(np.vstack(np.array(played)[turns]), columns=["item", "rank", *COVARIATES])
    frame = frame.astype({"item": int}).assign(contest=np.arange(matches).repeat(2))
    return br.Rankings.from_long(frame), pd.Series(strength)


def replicate(seed, covariate, order, role="decided", method="nuts"):
    data, strength = season(seed, order)
    model = br.BradleyTerry(covariate, roles=None if role == "decided" else {covariate: role})
    sampling = {"chains": 2, "draws": 500, "tune": 300, "cores": 1} if method == "nuts" else {}
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = model.fit(data, method, seed=seed, progress=False, **sampling)
        effect, table = fit.effects().loc[covariate], fit.strengths()
    true = strength[table.index] - strength[table.index].mean()
    return {
        "is_trait": effect["role"] == "trait",
        "excludes_zero": not effect["lower"] <= 0 <= effect["upper"],
        "coverage": true.between(table["lower"], table["upper"]).mean(),
    }


def summarise(results):
    return results.groupby(["role", "covariate", "order"], sort=False).agg(
        replicates=("coverage", "size"),
        is_trait=("is_trait", "mean"),
        excludes_zero=("excludes_zero", "mean"),
        coverage=("coverage", "mean"),
    )


if __name__ == "__main__":
    with study_command(__doc__) as run:
        cells = grid(role=["decided"], covariate=COVARIATES, order=ORDERS)
        tables = [run("roles/decided", replicate, cells, replicates=200, seed=1)]
        cells = grid(role=["condition"], covariate=COVARIATES, order=ORDERS[:1])
        tables += [run("roles/control", replicate, cells, replicates=40, seed=1)]
    print(summarise(pd.concat(tables)).round(3))
