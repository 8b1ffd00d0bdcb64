"""Simulated panels: personal tastes, the reliability, and choosing what to ask next."""

import argparse

import numpy as np
import pandas as pd

import bayesrank as br


def fitted(data, **options):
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


def averaged(function, replicates, **design):
    table = pd.DataFrame([function(seed, **design) for seed in range(replicates)], dtype=float)
    errors = table.sem().map(" ± {:.3f}".format)
    return table.mean().map("{:.3f}".format) + errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=20)
    replicates = parser.parse_args().replicates
    cells = {
        "2,000 random, SD 1": {"n": 2000, "sd": 1},
        "500 for the top ten, SD 1": {"n": 500, "sd": 1, "chosen": True, "top": 10},
        "2,000 random, SD 2": {"n": 2000, "sd": 2},
        "500 for the top ten, SD 2": {"n": 500, "sd": 2, "chosen": True, "top": 10},
        "1,300 for all, SD 2": {"n": 1300, "sd": 2, "chosen": True},
    }
    rows = {name: averaged(pairing, replicates, **cell) for name, cell in cells.items()}
    print(pd.DataFrame(rows).T.to_string(), end="\n\n", flush=True)
    rows = {f"τ = {sd}": averaged(tastes, replicates, personal_sd=sd) for sd in (0.0, 1.7)}
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main()
