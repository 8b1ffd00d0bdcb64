"""Fits for the browser to show, of simulated data. None needs PyMC to compile a model."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

import bayesrank as br
from bayesrank.inference.sampled import SampledPosterior
from tests import specimens
from tests.results.saved_fits import SAVED
from tests.specimens import HOSTILE, as_if_converged, quiet


def match_frame(n_items, n_matches, names=None):
    """Dated matches with draws, a home side, a liking for clay, and judges with tastes."""
    rng = np.random.default_rng(1)
    a = rng.integers(n_items, size=n_matches)
    pair = np.column_stack([a, (a + rng.integers(1, n_items, n_matches)) % n_items])
    day, judge = np.sort(rng.integers(1500, size=n_matches)), rng.integers(8, size=n_matches)
    clay, home = rng.integers(2, size=(2, n_matches, 1))
    level, trend, liking = rng.normal(size=(3, n_items))
    score = level[pair] + trend[pair] * day[:, None] / 1000 + 0.7 * liking[pair] * clay
    score += 0.5 * home * [1, 0] + rng.normal(0, 0.5, (8, n_items))[judge[:, None], pair]
    lead = score @ [1, -1] + rng.logistic(size=n_matches)
    names = np.array(names or [f"team-{n}" for n in range(n_items)])
    by_match = {
        "contest": np.arange(n_matches),
        "date": (np.datetime64("2020-01-01") + day).astype(str),
        "surface": np.where(clay[:, 0], "clay", "grass"),
        "judge": [f"j{n}" for n in judge],
    }
    by_entry = {
        "item": names[pair],
        "home": home * [1, 0],
        "rank": 1 + (lead[:, None] * [-1, 1] > 0.5),
    }
    return pd.DataFrame(
        {name: np.repeat(each, 2) for name, each in by_match.items()}
        | {name: each.ravel() for name, each in by_entry.items()}
    )


def matches(*sizes, **options):
    return br.Rankings.from_long(match_frame(*sizes), **options)


def laplace(model, data):
    return quiet(model.fit, data, "laplace", seed=1)


def saved(name):
    return br.load(SAVED / "format-2" / f"{name}.nc")


def fading():
    frame = br.simulate.racing(players=14, games=25, size=6, matchmaking="random", seed=1)[
        0
    ].to_frame()
    frame["car"] = np.random.default_rng(1).choice(list("ABCD"), len(frame))
    return laplace(br.BradleyTerry("x1", groups=["car"], fading=True), br.Rankings.from_long(frame))


def crossed():
    """The home side gains nothing on neutral ground, and weight counts by surface."""
    frame, rng = match_frame(10, 500), np.random.default_rng(2)
    frame["neutral"] = (frame["home"].groupby(frame["contest"]).transform("max") == 0) & (
        frame["contest"] % 3 > 0
    )
    frame["home"] |= frame["neutral"] & (frame.index % 2 == 0)
    frame["load"] = rng.lognormal(size=len(frame))
    formula = "home:I(neutral == 0) + log(load) + log(load):C(surface)"
    return laplace(br.BradleyTerry(formula), br.Rankings.from_long(frame))


def leagues():
    """Forty leagues of four."""
    frames = [match_frame(4, 40, [f"{n}{x}" for x in "abcd"]) for n in range(40)]
    frame = pd.concat(f.assign(contest=f["contest"] + 100 * n) for n, f in enumerate(frames))
    return br.Rankings.from_long(frame.reset_index(drop=True))


def unbounded():
    """Strengths of infinity, minus infinity and none, around three finite ones."""
    orders = [["top", "a", "b", "c", "low"], ["c", "b", "a"], ["a", "c"], ["top", "odd", "low"]]
    return quiet(br.BradleyTerry().fit, br.Rankings.from_orderings(orders), method="mle")


def hostile():
    """Awkward text wherever a script shows it: items, referees, contexts, groups and contests."""
    names = [*HOSTILE, "</script><b>x"]
    frame = match_frame(len(names), 400, names)
    frame["judge"] = frame["judge"].map(
        dict(zip(sorted({*frame["judge"]}), names[1:], strict=True))
    )
    frame["surface"] = frame["surface"].map({"clay": names[0], "grass": names[1]})
    frame["contest"] = "<b>" + frame["contest"].astype(str)
    frame["<u>$car$"] = np.random.default_rng(1).choice(names, len(frame))
    model = br.BradleyTerry(groups=["item:surface", "<u>$car$"], drift="date", personal=False)
    return laplace(model, br.Rankings.from_long(frame, referee="judge"))


def vast():
    """Ten thousand items with long names, and all that makes a page large. The draws are noise."""
    rng = np.random.default_rng(1)
    frame = match_frame(10_000, 75_000, [rng.bytes(15).hex() for _ in range(10_000)])
    frame["judge"] = (frame["contest"] % 2000).map("judge {}".format)
    model = br.BradleyTerry(groups=["item:surface"], drift="date", personal=False, fading=False)
    data = br.Rankings.from_long(frame, referee="judge")
    design, variables = model.design(data), {}
    for term in design.layout.random:
        size = len(term.levels)
        variables[term.variable] = term.dim, rng.normal(rng.normal(size=size), 0.5, (2, 20, size))
        variables[term.sd_variable] = None, rng.lognormal(0, 0.1, (2, 20))
    steps = ["chain", "draw"]
    draws = xr.Dataset({n: ([*steps, dim][: v.ndim], v) for n, (dim, v) in variables.items()})
    fit = specimens.posterior(matches(2, 9), 0.0, n_draws=20)
    trace = fit.posterior.to_trace()
    trace["posterior"] = draws
    return as_if_converged(
        replace(fit, model=model, data=data, design=design, posterior=SampledPosterior(trace))
    )


_MAKERS = {
    "draws": lambda: laplace(br.BradleyTerry("home"), matches(12, 150)),
    "fading": fading,
    "crossed": crossed,
    "tour": lambda: laplace(
        br.BradleyTerry("home", groups=["item:surface"], drift="date"), matches(20, 1500)
    ),
    "personal": lambda: laplace(br.BradleyTerry(personal=True), matches(10, 900, referee="judge")),
    "point": lambda: quiet(br.BradleyTerry("home").fit, matches(12, 400), "mle"),
    "mode": lambda: quiet(br.BradleyTerry(groups=["item:surface"]).fit, matches(30, 90), "map"),
    "leagues": lambda: laplace(br.BradleyTerry(), leagues()),
    "unbounded": unbounded,
    "hostile": hostile,
    "long": lambda: quiet(
        br.BradleyTerry().fit, matches(1100, 22_000, [f"p{n:04}" for n in range(1100)]), "map"
    ),
    "failed": lambda: saved("bradley-terry_nuts"),
    "thurstone": lambda: as_if_converged(saved("thurstone_nuts")),
    "thurstone point": lambda: saved("thurstone_mle"),
    "camps": lambda: as_if_converged(saved("mixture_nuts")),
    "comparison": lambda: quiet(
        br.compare,
        {"<i>a": saved("bradley-terry_laplace"), "b": saved("conditional_mle")},
        refit=False,
    ),
}
FITS = {name: cache(make) for name, make in _MAKERS.items()}
