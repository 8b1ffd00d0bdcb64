"""Simulated panels: personal tastes, the reliability, and choosing what to ask next."""

import warnings

import numpy as np
import pandas as pd

import bayesrank as br
from bayesrank.studies import grid
from models._command import study_command


def fitted(data, **options):
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        return br.BradleyTerry(**options).fit(data, "laplace")


def errors(table, strength):
    """The estimates, and their errors, in the order of the true strengths."""
    table = table.reindex(range(len(strength))).fillna({"estimate": 0.0})
    return table, strength - strength.mean()


def survey(rng, people=350, tasks=13, items=13, personal_sd=1.7):
    """Each person orders four items at a time, by the strengths plus deviations of their own."""
    strength = rng.normal(0, 1, items)
    own = strength + rng.normal(0, personal_sd, (people, items))
    shown = rng.random((people * tasks, items)).argsort(axis=1)[:, :4]
    person = np.arange(people).repeat(tasks)
    order = (-own[person[:, None], shown] - rng.gumbel(size=shown.shape)).argsort(axis=1)
    frame = pd.DataFrame(
        {
            "contest": np.arange(len(shown)).repeat(4),
            "referee": person.repeat(4),
            "item": np.take_along_axis(shown, order, axis=1).ravel(),
            "rank": np.tile([1, 2, 2, 4], len(shown)),  # only the best and the worst are named
        }
    )
    return br.Rankings.from_long(frame), strength


def tastes(seed, **design):
    """The cover of the strengths' intervals, by default and with independent contests assumed."""
    data, strength = survey(np.random.default_rng(seed), **design)
    found = {}
    for name, personal in {"default": "auto", "plain": False}.items():
        fit = fitted(data, personal=personal)
        table, truth = errors(fit.strengths(), strength)
        found[f"cover, {name}"] = ((table["lower"] < truth) & (truth < table["upper"])).mean()
        found.setdefault("widened", fit.model.personal is True)
    return found


def judged(pairs, strength, rng):
    first_wins = rng.logistic(size=len(pairs)) < strength[pairs[:, 0]] - strength[pairs[:, 1]]
    return np.where(first_wins[:, None], pairs, pairs[:, ::-1])


def as_rankings(results):
    frame = pd.DataFrame(results, columns=["winner", "loser"])
    return br.Rankings.from_pairs(frame, winner="winner", loser="loser")


def at_random(n, items, rng):
    """Rounds in which every item has one rival."""
    rounds = -(-2 * n // items)
    return np.concatenate([rng.permutation(items) for _ in range(rounds)]).reshape(-1, 2)[:n]


def pairing(seed, n, sd, chosen=False, top=None, items=100, batch=50):
    """Judge `n` pairs: at random, or chosen in batches after two random rounds."""
    rng = np.random.default_rng(seed)
    strength = rng.normal(0, sd, items)
    first = at_random(items, items, rng) if chosen else rng.random((n, items)).argsort()[:, :2]
    results = judged(first, strength, rng)
    while len(results) < n:
        asked = fitted(as_rankings(results)).next_contests(batch, top=top, seed=seed)
        pairs = asked["item"].to_numpy(int).reshape(-1, 2)
        results = np.vstack([results, judged(pairs, strength, rng)])
    fit = fitted(as_rankings(results))
    table, truth = errors(fit.strengths(), strength)
    best = table["estimate"].nlargest(10).index
    return {
        "error": np.sqrt(np.mean((table["estimate"] - truth) ** 2)),
        "top ten right": np.isin(best, np.argsort(-truth)[:10]).sum(),
        "cover": ((table["lower"] < truth) & (truth < table["upper"])).mean(),
        "reliability": fit.reliability()["estimate"],
        "squared correlation": np.corrcoef(table["estimate"], truth)[0, 1] ** 2,
    }


def summarise(results, cells):
    by_cell = results.drop(columns=["replicate", "seed"]).groupby(cells, sort=False, dropna=False)
    table = by_cell.agg(["mean", "sem"])
    table["replicates", ""] = by_cell.size()
    return table.round(3).to_string()


if __name__ == "__main__":
    with study_command(__doc__) as run:
        cells = grid(sd=[1, 2], n=[2000], chosen=[False], top=[None])
        cells += grid(sd=[1, 2], n=[500], chosen=[True], top=[10])
        found = [run("panels/top", pairing, cells, replicates=100, seed=1)]
        cells = grid(sd=[2], n=[1300], chosen=[True], top=[None])
        found += [run("panels/all", pairing, cells, replicates=30, seed=1)]
        print(summarise(pd.concat(found), list(cells[0])), end="\n\n", flush=True)
        found = run("panels/tastes", tastes, grid(personal_sd=[0.0, 1.7]), replicates=40, seed=1)
        print(summarise(found, "personal_sd"))
