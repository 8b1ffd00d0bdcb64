"""The four cases of Naghshineh Arjmand and Mirzaei (2023), camps, tastes and calibration."""

import itertools
import math
import warnings
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import bayesrank as br
from bayesrank.models.mixture.verdicts import CLASSES, classes_at
from models._command import study_command

ITEM = np.arange(1, 9)
WORTHS = {
    "4^(i-1)": 4.0 ** (ITEM - 1),
    "2^(i-1)": 2.0 ** (ITEM - 1),
    "1.2^(i-1)": 1.2 ** (ITEM - 1),
    "i": 1.0 * ITEM,
}
SEMI = [10, 20, 30, 40, 50]
MODEL = br.PlackettLuceMixture()
SHORT = {"chains": 2, "tune": 200, "draws": 250, "cores": 1}

# The article's Table 2, for worths 4^(i-1): semi-referees found, and referees cleared.
TABLE_2 = pd.DataFrame(
    {
        "found": [9.999, 19.999, 29.995, 38.674, 14.931],
        "cleared": [89.585, 79.825, 69.812, 58.906, 24.498],
    },
    pd.Index(SEMI, name="semi"),
)
FIGURE = Path(__file__).parent / "figures-2-5.png"


def fit(name, data, seed):
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        if name == "iterative":
            return MODEL.fit(data, "iterative")
        return MODEL.fit(data, seed=seed, progress=False, **SHORT)


def score(name, data, truth, seed):
    """A verdict is wrong if it is not the referee's class.

    Chains this short fail the checks, so verdicts are taken from the probabilities themselves.
    """
    fitted, careful = fit(name, data, seed), truth.classes == "referee"
    if name == "iterative":
        verdict = fitted.referees()["verdict"]
    else:
        verdict = classes_at(fitted.p_class, 0.5)
    return {
        "method": name,
        "wrong": int((verdict != truth.classes).sum()),
        "found": int((verdict != "referee")[~careful].sum()),
        "cleared": int((verdict == "referee")[careful].sum()),
        "falsely_accused": int((verdict != "referee")[careful].sum()),
        "says_weak": any("cannot tell" in note for note in fitted.notes),
        "more_camps": fitted.model.tastes > 1,
        "personal_sd": float(fitted.mean("personal_sd")) if fitted.model.personal is True else 0.0,
    }


def article(seed, worths, semi):
    data, truth = br.simulate.referees(worths=WORTHS[worths], semi=semi, seed=seed)
    return [score(name, data, truth, seed) for name in ("default", "iterative")]


def backward(seed, worths, semi):
    """The article's detector, where the careless rank in reverse and not at random."""
    data, truth = br.simulate.referees(worths=WORTHS[worths], semi=0, reversed=semi, seed=seed)
    return score("iterative", data, truth, seed)


def conference(seed):
    data, truth = br.simulate.referees(items=124, referees=136, strength_sd=2, semi=22, seed=seed)
    return [score(name, data, truth, seed) for name in ("default", "iterative")]


def minority(seed, share):
    """Nobody is careless, and a share of the panel have the strengths shuffled."""
    design = {"items": 12, "referees": 150, "items_per_referee": 6, "strength_sd": 1.5}
    data, truth = br.simulate.referees(**design, semi=0, tastes=(1 - share, share), seed=seed)
    return score("default", data, truth, seed)


def best_and_worst(seed, semi):
    """350 people with tastes of their own pick the best and worst of 4 of 13 items, 13 times."""
    design = {"items": 13, "referees": 350, "items_per_referee": 4, "rankings_per_referee": 13}
    data, truth = br.simulate.referees(
        **design, semi=semi, strength_sd=1, personal_sd=1.7, seed=seed
    )
    return score("default", replace(data, place=(data.place + 1) // 2), truth, seed)


def from_the_prior(rng):
    """100 referees who rank 5 of 8 items, with every parameter drawn from the model's prior."""
    prior, fraction = MODEL.prior, 1.0
    habit = int(rng.binomial(100, rng.beta(prior.habit, 2 * prior.careful)))
    semi = int(rng.binomial(100 - habit, rng.beta(prior.semi, prior.careful)))
    while fraction >= 0.5:
        fraction = rng.beta(prior.reversed, 2 * prior.careful)
    data, truth = br.simulate.referees(
        strength_sd=abs(rng.normal(0, prior.strength_sd)),
        sharpness_sd=abs(rng.normal(0, prior.sharpness_sd)),
        semi=semi,
        reversed=int(rng.binomial(100 - habit - semi, fraction)),
        habit=habit,
        seed=rng,
    )
    listed = np.tile(np.arange(5, dtype=np.int32), (100, 1))
    copied = np.where(rng.random((100, 1)) < rng.random(), 4 - listed, listed)
    keeps_to_it = (truth.classes == "habit").to_numpy() & (rng.random(100) < 0.9)
    shown = np.where(keeps_to_it[:, None], copied, rng.permuted(listed, axis=1))
    return replace(data, shown=shown.ravel()), truth


def calibration(seed):
    data, truth = from_the_prior(np.random.default_rng(seed))
    rows = []
    for kind, p in zip(CLASSES[1:], fit("default", data, seed).p_class[1:], strict=True):
        third, is_so = np.minimum(3 * p, 2).astype(int), truth.classes == kind
        rows += [
            {
                "class": kind,
                "third": n + 1,
                "referees": int((third == n).sum()),
                "expected": float(p[third == n].sum()),
                "observed": int(is_so[third == n].sum()),
            }
            for n in range(3)
        ]
    return rows


def least_wrong(worths, semi):
    """The fewest wrong verdicts to expect of 100, with the worths and the share known."""
    ordered = worths[np.array(list(itertools.permutations(range(8), 5)))]
    careful = (ordered / np.cumsum(ordered[:, ::-1], axis=1)[:, ::-1]).prod(axis=1)
    return np.minimum((100 - semi) * careful, semi / 120).sum() / math.comb(8, 5)


def wrong_table(results):
    wrong = results.groupby(["worths", "semi", "method"], sort=False)["wrong"]
    table = wrong.mean().unstack(sort=False)
    table.insert(0, "least", [least_wrong(WORTHS[worths], semi) for worths, semi in table.index])
    default = results[results["method"] == "default"].groupby(["worths", "semi"])
    return table.assign(
        largest_se=wrong.sem().unstack().max(axis=1), **default[["says_weak", "more_camps"]].mean()
    )


def table_2(random, reverse):
    def means(results):
        chosen = results[(results["worths"] == "4^(i-1)") & (results["method"] == "iterative")]
        return chosen.groupby("semi")[["found", "cleared"]].mean()

    return pd.concat(
        {"article": TABLE_2, "random": means(random), "reverse": means(reverse)}, axis=1
    )


def calibration_table(results):
    """Errors are over panels, since the referees of one panel share its parameters."""
    results = results.assign(gap=results["observed"] - results["expected"])
    thirds = results.groupby(["class", "third"])
    sums = thirds[["referees", "expected", "observed"]].sum()
    table = sums[["expected", "observed"]].div(sums["referees"], axis=0)
    error = thirds["gap"].std() * np.sqrt(thirds.size()) / sums["referees"]
    return table.assign(se=error, referees=sums["referees"])


def draw_figures(random, reverse):
    lines = {
        "iterative": random[random["method"] == "iterative"],
        "posterior": random[random["method"] == "default"],
        "iterative, if the careless reverse": reverse,
    }
    figure, axes = plt.subplots(
        2, 4, figsize=(10, 4.8), sharex=True, sharey=True, layout="constrained"
    )
    for number, (worths, (top, bottom)) in enumerate(zip(WORTHS, axes.T, strict=True), start=2):
        for (label, results), style in zip(lines.items(), ("s-", "o-", "^:"), strict=True):
            means = (
                results[results["worths"] == worths].groupby("semi")[["found", "cleared"]].mean()
            )
            top.plot(SEMI, means["found"] / means.index, style, label=label, markersize=4)
            bottom.plot(SEMI, means["cleared"] / (100 - means.index), style, markersize=4)
        top.set_title(f"Figure {number}: worths {worths}", fontsize=10)
        bottom.set_xlabel("semi-referees of 100")
    axes[0, 0].plot(SEMI, TABLE_2["found"] / SEMI, "kx", label="the article's Table 2")
    axes[1, 0].plot(SEMI, TABLE_2["cleared"] / (100 - TABLE_2.index), "kx")
    axes[0, 0].set_ylabel("semi-referees found")
    axes[1, 0].set_ylabel("referees cleared")
    figure.legend(handles=axes[0, 0].lines, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(FIGURE, dpi=80)


def show(title, table, digits=1):
    print(f"\n{title}\n{table.round(digits).to_string()}", flush=True)


def main(run):
    cells, counts = br.studies.grid(worths=WORTHS, semi=SEMI), ["found", "falsely_accused"]
    random = run("mixture/article", article, cells, 50, seed=2)
    show("Wrong verdicts per 100 referees", wrong_table(random))
    drawn = run("mixture/calibration", calibration, [{}], 1200, seed=2)
    show("Probabilities on data from the prior", calibration_table(drawn), 3)
    shares = br.studies.grid(share=[0.1, 0.2, 0.3, 0.4])
    camps = run("mixture/minority", minority, shares, 30, seed=2)
    camps = camps.assign(over_2_percent=camps["falsely_accused"] > 3).groupby("share")
    accused = camps["falsely_accused"].agg(["mean", "sem", "max"])
    show("A minority camp", accused.join(camps[["over_2_percent", "more_camps"]].sum()), 2)
    people = run("mixture/people", best_and_worst, br.studies.grid(semi=[0, 50]), 4, seed=2)
    people = people.groupby("semi")[[*counts, "personal_sd"]]
    show("Tastes of their own", people.agg(["mean", "min", "max"]), 2)
    nobody = run("mixture/article", article, [{"worths": "2^(i-1)", "semi": 0}], 50, seed=2)
    show("No semi-referees", nobody.groupby("method")["falsely_accused"].agg(["mean", "sem"]), 2)
    reviews = run("mixture/conference", conference, [{}], 20, seed=2)
    show("124 papers, 136 referees", reviews.groupby("method")[counts].agg(["mean", "sem"]))
    reverse = run("mixture/backward", backward, cells, 50, seed=2)
    show("The iterative detector, worths 4^(i-1)", table_2(random, reverse))
    draw_figures(random, reverse)


if __name__ == "__main__":
    with study_command(__doc__) as run:
        main(run)
