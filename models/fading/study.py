"""Simulated races with and without fading: how often is it chosen, and what does that gain?"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import softmax

import bayesrank as br
from models._command import study_command

EFFECT, HELD_OUT = 0.5, 100
DESIGNS = {
    "season": {"players": 24, "contests": 60, "size": 16},
    "thin": {"players": 200, "contests": 100, "size": 6, "sd": 2.0},
    "top 3": {"players": 20, "contests": 150, "size": 8, "top": 3},
    "jury": {"players": 12, "contests": 120, "size": 10, "referees": 30},
    "best-worst": {"players": 13, "contests": 800, "size": 4, "referees": 80, "middle": False},
}
FACTORS = {"none": (1.0, 1.0), "fading": (0.6, 0.3)}


def races(
    seed, factors, players, contests, size, sd=1.0, top=None, strength=None, referees=0, middle=True
):
    """The contests, and the true strengths. `factors` are for places 2-4 and 5+.

    `referees` take turns, each with personal deviations of SD 1, and `strength` has a row for each.
    Without the `middle`, only the best and the worst are known.
    """
    rng = np.random.default_rng(seed)
    if strength is None:
        strength = rng.normal(0, sd, players)
        strength = strength + rng.normal(size=(referees, players)) if referees else strength
    item = rng.random((contests, players)).argsort(axis=1)[:, :size]
    x, rank = rng.normal(size=item.shape), np.full(item.shape, np.nan)
    referee = np.broadcast_to(np.arange(contests)[:, None] % max(referees, 1), item.shape)
    score = np.atleast_2d(strength)[referee, item] + EFFECT * x
    for place in range(1, (top or size) + 1):
        factor = 1.0 if place == 1 else factors[place > 4]
        shown = np.where(np.isnan(rank), factor * score + rng.gumbel(size=item.shape), -np.inf)
        rank[np.arange(contests), shown.argmax(axis=1)] = place
    if not middle:
        rank[(rank > 1) & (rank < size)] = 2
    columns = {"item": item, "x": x, "rank": rank, "chance": softmax(score, axis=1)}
    if referees:
        columns["referee"] = referee
    frame = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    return br.Rankings.from_long(frame.assign(contest=frame.index // size)), strength


def log_loss(fit, later):
    """The winner's, averaged over the true chances."""
    frame = later.to_frame()
    return -frame["chance"] @ np.log(fit.predict(frame)["p_win"].to_numpy()) / later.n_contests


def replicate(seed, design, truth):
    factors, rng = FACTORS[truth], np.random.default_rng(seed)
    data, strength = races(rng, factors, **DESIGNS[design])
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        fit = br.BradleyTerry("x").fit(data, "laplace", draws=400)
        effect = fit.effects().loc["x"]
        found = {"chosen": fit.model.fading, "gain": 0.0, "bias": effect["estimate"] - EFFECT}
        found["personal"] = bool(fit.model.personal)
        found["effect covered"] = bool(effect["lower"] <= EFFECT <= effect["upper"])
        if not fit.model.fading:
            return found
        plain = br.BradleyTerry("x", fading=False).fit(data, "laplace", draws=400)
        options = DESIGNS[design] | {"contests": HELD_OUT, "strength": strength}
        later, _ = races(rng, factors, **options)
        gain = log_loss(plain, later) - log_loss(fit, later)
    table = fit.fading()[1:]
    true = np.array(factors[: len(table)])
    covered = ((table["lower"] <= true) & (table["upper"] >= true)).mean()
    return found | {"gain": gain, "factors covered": covered}


if __name__ == "__main__":
    with study_command(__doc__) as run:
        for truth, replicates in ("fading", 10), ("none", 100):
            cells = br.studies.grid(design=list(DESIGNS), truth=[truth])
            found = run(f"fading/{truth}", replicate, cells, replicates=replicates, seed=1)
            measures = ["personal", "chosen", "gain", "bias", "effect covered", "factors covered"]
            table = found.set_index(["truth", "design"]).reindex(columns=measures).astype(float)
            print(table.groupby(level=[0, 1]).agg(["mean", "sem"]).round(4).to_string(), flush=True)
