"""Real panels, each fitted with default settings, and timed beside `BradleyTerry`.

The files are kept beside the checkout, in ../shared/data. A short fit compiles each model first.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd

import bayesrank as br
from bayesrank.models.mixture.verdicts import CLASSES
from tests.benchmarks.harness import public

SHOWS = ["2016-final", "2017-final", "2019-sf2"]
JUDGING = ["Bramley2018_1a", "Bramley2018_2", "Clark2018_Study2", "Davies2021_novice"]
JUDGING += ["Hunter2018", "Jones2015a_subset", "Luckett2018_icecream"]
TIMED = [*JUDGING, "StarWars", "llmfao_crowd"]
PANELS = [*SHOWS, "anchor", "maxdiff", *TIMED]


def read(panel):
    if panel in SHOWS:
        return br.read(public("eurovision_jurors.csv"), where={"show": panel})
    if panel in JUDGING:
        return br.read(public(f"judging/{panel}.csv"), self_comparisons="drop")
    if panel == "maxdiff":
        frame = pd.read_csv(public("maxdiff_issues.csv"))
        frame["contest"] = frame.groupby(["id", "block"]).ngroup()
        return br.Rankings.from_long(frame, item="issue", score="value", referee="id")
    return br.read(public("anchor_question.csv" if panel == "anchor" else f"as-saved/{panel}.csv"))


def timed(model, data, table):
    """Give the fit, and the seconds on the clock and on the CPU from the data to that table."""
    model.fit(data, seed=1, progress=False, chains=1, draws=4, tune=10)
    started = np.array([time.perf_counter(), time.process_time()])
    fit = model.fit(data, seed=1, progress=False)
    getattr(fit, table)()
    return fit, [time.perf_counter(), time.process_time()] - started


def jurors(table):
    above = table["p_semi"] > 0.9
    likeliest = table["p_reversed"].idxmax()
    return (
        f"{above.sum()} ({above.mean():.1%}) have p_semi above 0.9; the likeliest reversed is "
        f"{likeliest} ({table['p_reversed'][likeliest]:.2f})."
    )


def anchor(table):
    frame = pd.read_csv(public("anchor_question.csv"))
    backward = (frame["rank"] + frame["true_rank"] == 5).groupby(frame["referee"]).all()
    found = table["verdict"][backward.index[backward]] == "reversed"
    return f"{found.sum()} of the {len(found)} who gave the exact reverse are reversed."


def best_and_worst(table):
    """Consistency is the sum over issues of the squared count of best less worst."""
    frame = pd.read_csv(public("maxdiff_issues.csv")).sort_values(["id", "block"])
    consistency = (frame.groupby(["id", "issue"])["value"].sum() ** 2).groupby("id").sum()
    one = frame[frame["id"] == frame["id"].iloc[0]]
    answers = np.tile([1, 0, 0, -1], (100_000, len(one) // 4, 1))
    answers = np.random.default_rng(1).permuted(answers, axis=2).reshape(len(answers), -1)
    by_chance = ((answers @ pd.get_dummies(one["issue"]).to_numpy(int)) ** 2).sum(axis=1)
    usual, rare = np.quantile(by_chance, [0.95, 0.99])
    accused = table["verdict"][consistency.index] != "referee"
    return (
        f"{accused[consistency > rare].sum()} of the accused are more consistent than 99% of "
        f"random answers ({rare:.0f}); {accused[consistency <= usual].sum()} of the "
        f"{(consistency <= usual).sum()} within their 95% ({usual:.0f}) are accused."
    )


def workers(table):
    """Also how steady worker 15 is: with the model they saw most, and without it."""
    votes = pd.read_csv(public("as-saved/llmfao_crowd.csv")).query("worker == 15 & winner != 'tie'")
    sides = pd.get_dummies(pd.concat([votes["left"], votes["right"]])).astype(int)
    picks = sides[: len(votes)] - sides[len(votes) :]
    picks = picks.mul(np.where(votes["winner"] == "left", 1, -1), axis=0)
    favourite, verdict = picks.abs().sum().idxmax(), table["verdict"]
    rest = picks[picks[favourite] == 0].drop(columns=favourite).to_numpy()
    signs = np.random.default_rng(1).choice([-1, 1], (20_000, len(rest)))
    signs[0] = 1
    steadiness = ((signs @ rest) ** 2 / np.abs(rest).sum(axis=0).clip(1)).sum(axis=1)
    return (
        f"Worker 32 is {verdict['32']}, and worker 15 {verdict['15']}, who picked "
        f"{favourite} {(picks[favourite] > 0).sum()} times in {picks[favourite].abs().sum()}; "
        f"{(steadiness[1:] >= steadiness[0]).sum()} of {len(signs) - 1:,} sets of coin tosses "
        f"are as steady as their other {len(rest)} picks."
    )


DETAILS = dict.fromkeys(SHOWS, jurors)
DETAILS |= {"anchor": anchor, "maxdiff": best_and_worst, "llmfao_crowd": workers}


def describe(panel):
    data = read(panel)
    fit, (seconds, cpu) = timed(br.PlackettLuceMixture(), data, "referees")
    table = fit.referees()
    counts = ", ".join(f"{(table['verdict'] == kind).sum()} {kind}" for kind in CLASSES[1:])
    yield (
        f"{panel}: {'passes' if fit.diagnose().ok else 'FAILS'} its checks, with tastes="
        f"{fit.model.tastes} and personal={fit.model.personal}. Of {len(table)}: {counts}."
    )
    if panel in DETAILS:
        yield DETAILS[panel](table)
    yield from fit.notes
    if panel in TIMED:
        _, (plain, plain_cpu) = timed(br.BradleyTerry(), data, "strengths")
        limit = max(5 * plain, 5)
        yield (
            f"{seconds:.1f} s ({cpu:.1f} s of CPU); BradleyTerry {plain:.1f} s ({plain_cpu:.1f}). "
            f"That is {'within' if seconds <= limit else 'OVER'} the target of {limit:.1f} s."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panels", nargs="*", choices=PANELS, help="default: all")
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        for name in parser.parse_args().panels or PANELS:
            print(*describe(name), sep="\n    ", flush=True)
