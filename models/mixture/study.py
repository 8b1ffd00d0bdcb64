"""The four cases of Naghshineh Arjmand and Mirzaei (2023), a conference, and calibration."""

import itertools
import math
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import bayesrank as br
from models._command import study_command

ITEM = np.arange(1, 9)
WORTHS = {
    "4^(i-1)": 4.0 ** (ITEM - 1),
    "2^(i-1)": 2.0 ** (ITEM - 1),
    "1.2^(i-1)": 1.2 ** (ITEM - 1),
    "i": 1.0 * ITEM,
}
SEMI = [10, 20, 30, 40, 50]
MODELS = {
    "plain": br.PlackettLuceMixture(reversed=False, sharpness=False),
    "default": br.PlackettLuceMixture(),
}
SHORT = {"chains": 2, "draws": 500, "cores": 1}

# The article's Table 2, for worths 4^(i-1): semi-referees found, and referees cleared.
TABLE_2 = pd.DataFrame(
    {
        "found": [9.999, 19.999, 29.995, 38.674, 14.931],
        "cleared": [89.585, 79.825, 69.812, 58.906, 24.498],
    },
    pd.Index(SEMI, name="semi"),
)
FIGURE = Path(__file__).parent / "figures-2-5.png"


def fit(name, data, seed, sampling):
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        if name == "iterative":
            return MODELS["plain"].fit(data, "iterative")
        return MODELS[name].fit(data, seed=seed, progress=False, **sampling)


def score(name, data, truth, seed, sampling):
    """A verdict is wrong if it is not the referee's class."""
    fitted = fit(name, data, seed, sampling)
    verdict, careful = fitted.referees()["verdict"], truth.classes == "referee"
    return {
        "method": name,
        "wrong": int((verdict != truth.classes).sum()),
        "found": int((verdict != "referee")[~careful].sum()),
        "cleared": int((verdict == "referee")[careful].sum()),
        "falsely_accused": int((verdict != "referee")[careful].sum()),
        "says_weak": any("cannot tell" in note for note in fitted.notes),
    }


def article(seed, worths, semi):
    data, truth = br.simulate.referees(worths=WORTHS[worths], semi=semi, seed=seed)
    return [score(name, data, truth, seed, SHORT) for name in (*MODELS, "iterative")]


def backward(seed, worths, semi):
    """The article's detector, where the careless rank in reverse and not at random."""
    data, truth = br.simulate.referees(worths=WORTHS[worths], semi=0, reversed=semi, seed=seed)
    return score("iterative", data, truth, seed, {})


def conference(seed):
    data, truth = br.simulate.referees(items=124, referees=136, strength_sd=2, semi=22, seed=seed)
    return [score(name, data, truth, seed, {"cores": 1}) for name in ("default", "iterative")]


def from_the_prior(rng, spec):
    """100 referees who rank 5 of 8 items, with every parameter drawn from the model's prior."""
    semi, fraction = int(rng.binomial(100, rng.beta(spec.prior.semi, spec.prior.careful))), 1.0
    while fraction >= 0.5:
        fraction = rng.beta(spec.prior.reversed, 2 * spec.prior.careful)
    reverse = int(rng.binomial(100 - semi, fraction * spec.reversed))
    return br.simulate.referees(
        strength_sd=abs(rng.normal(0, spec.prior.strength_sd)),
        sharpness_sd=abs(rng.normal(0, spec.prior.sharpness_sd)) * spec.sharpness,
        semi=semi,
        reversed=reverse,
        seed=rng,
    )


def calibration(seed, model):
    data, truth = from_the_prior(np.random.default_rng(seed), MODELS[model])
    p_semi = fit(model, data, seed, SHORT).referees()["p_semi"]
    fifth, semi = np.minimum(5 * p_semi, 4).astype(int), truth.classes == "semi-referee"
    return [
        {
            "fifth": n + 1,
            "referees": int((fifth == n).sum()),
            "expected": float(p_semi[fifth == n].sum()),
            "observed": int(semi[fifth == n].sum()),
        }
        for n in range(5)
    ]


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
        largest_se=wrong.sem().unstack().max(axis=1), says_weak=default["says_weak"].mean()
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
    fifths = results.groupby(["model", "fifth"])
    sums = fifths[["referees", "expected", "observed"]].sum()
    table = sums[["expected", "observed"]].div(sums["referees"], axis=0)
    error = fifths["gap"].std() * np.sqrt(fifths.size()) / sums["referees"]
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
    cells = br.studies.grid(worths=WORTHS, semi=SEMI)
    random = run("mixture/article", article, cells, 50)
    show("Wrong verdicts per 100 referees", wrong_table(random))
    reverse = run("mixture/backward", backward, cells, 100)
    show("The iterative detector, worths 4^(i-1)", table_2(random, reverse))
    draw_figures(random, reverse)

    counts = ["wrong", "found", "falsely_accused"]
    nobody = run("mixture/article", article, [{"worths": "2^(i-1)", "semi": 0}], 50)
    show("No semi-referees", nobody.groupby("method")["falsely_accused"].agg(["mean", "sem"]), 2)
    reviews = run("mixture/conference", conference, [{}], 50)
    show("124 papers, 136 referees", reviews.groupby("method")[counts].agg(["mean", "sem"]))
    drawn = run("mixture/calibration", calibration, br.studies.grid(model=MODELS), 300)
    show("p_semi on data from the prior", calibration_table(drawn), 3)


if __name__ == "__main__":
    with study_command(__doc__) as run:
        main(run)
