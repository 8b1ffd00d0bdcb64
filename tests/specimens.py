"""Fits of every kind, made once, for the tests of the plots and the report."""

import base64
import re
import warnings
from dataclasses import replace
from functools import cache
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import xarray as xr

import bayesrank as br
from bayesrank.inference.convergence import Convergence
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.results.posterior_fit import StrengthPosterior
from bayesrank.terms.design import build_design

HOSTILE = [
    "<script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "$\\nope^$",
    "_under",
    "{{ 7 * 7 }} &amp;",
    "東京 Räikkönen",
    "=1+1",
    "W" * 300,
]
_BRIEFLY = {"seed": 1, "chains": 2, "draws": 200, "tune": 200, "progress": False}


def quiet(make, *args, **options):
    with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
        return make(*args, **options)


@cache
def races():
    return br.simulate.racing(
        players=12, games=40, matchmaking="random", effects=(1, -0.4, 0), strength_sd=1, seed=1
    )[0]


@cache
def jury():
    return br.simulate.referees(referees=40, semi=8, items_per_referee=8, seed=1)[0]


KINDS = {
    "posterior": (br.BradleyTerry("x1 + x2 + x3"), races, {"method": "laplace", "seed": 1}),
    "mle": (br.BradleyTerry("x1 + x2 + x3"), races, {"method": "mle"}),
    "map": (br.BradleyTerry("x1"), races, {"method": "map"}),
    "conditional": (br.ConditionalPairwise("x1 + x2 + x3"), races, {"method": "mle"}),
    "conditional posterior": (br.ConditionalPairwise("x1 + x3", nonnegative=True), races, _BRIEFLY),
    "thurstone": (br.Thurstone("x1"), races, _BRIEFLY),
    "thurstone mle": (br.Thurstone("x1", likelihood="pairwise"), races, {"method": "mle"}),
    "mixture": (br.PlackettLuceMixture(), jury, {"seed": 1, "progress": False}),
    "iterative": (br.PlackettLuceMixture(), jury, {"method": "iterative"}),
}


@cache
def fitted(kind):
    model, data, options = KINDS[kind]
    return quiet(model.fit, data(), **options)


@cache
def comparison():
    fits = {
        "_a $b^$": "posterior",
        "normal": "thurstone",
        "<i>St. M": "mle",
        "check": "conditional",
    }
    return quiet(br.compare, {name: fitted(kind) for name, kind in fits.items()}, refit=False)


def posterior(data, means, sd=0.1, n_draws=600, apart=0.0, likelihood="ranking"):
    """A posterior of independent normal strengths, with its second chain shifted by `apart`."""
    draws = np.random.default_rng(0).normal(means, sd, (2, n_draws, data.n_items))
    draws[1, :, 0] += apart
    steps = {"chain": range(2), "draw": range(n_draws)}
    coords = steps | {"item": data.items.to_numpy()}
    spread = np.random.default_rng(1).lognormal(0, 0.1, (2, n_draws))
    variables = {"strength": (list(coords), draws), "strength_sd": (list(steps), spread)}
    groups = {
        "posterior": xr.Dataset(variables, coords),
        "sample_stats": xr.Dataset({"diverging": (list(steps), np.zeros((2, n_draws), bool))}),
    }
    trace = xr.DataTree.from_dict(groups)
    Convergence.measure(trace).keep_in(trace)
    model = br.BradleyTerry(likelihood=likelihood)
    return StrengthPosterior(
        model=model, data=data, design=build_design(data, ""), posterior=SampledPosterior(trace)
    )


def as_if_converged(fit):
    """A fit that was sampled briefly, with checks that pass."""
    trace = fit.posterior.to_trace()
    trace["sample_stats"] = trace["sample_stats"].copy()
    replace(Convergence.of_trace(trace), r_hat=1.0, ess=1e4, divergences=0).keep_in(trace)
    return replace(fit, posterior=SampledPosterior(trace))


@cache
def field(n_items, n_draws=600):
    """A posterior close to the truth, for a field of any size."""
    data, truth = br.simulate.racing(
        players=n_items, games=6, size=5, matchmaking="random", effects=(), strength_sd=1, seed=1
    )
    return posterior(data, truth.strengths.to_numpy(), 0.2, n_draws)


@cache
def hostile():
    """A fit whose items, levels, groups and column names are all awkward."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"contest": np.repeat(range(60), 8), "item": HOSTILE * 60})
    frame["<b>kit"], frame["<u>$car$"] = rng.choice(HOSTILE, (2, len(frame)))
    frame["rank"] = rng.gumbel(size=len(frame)) + frame.index % 8 / 4
    model = br.BradleyTerry("C(`<b>kit`)", groups=["<u>$car$"])
    return quiet(model.fit, br.Rankings.from_long(frame), method="map")


def words(html):
    """What a reader sees, on one line."""
    visible = re.sub(r"<(style|script|title)\b.*?</\1>|<[^>]*>", " ", html, flags=re.DOTALL)
    return " ".join(unescape(visible).split())


def top(html):
    """What a reader sees before the links to the sections."""
    return words(html[: html.index("<nav")])


def drawn_text(html):
    """Every piece of text in the page's plots."""
    drawings = map(base64.b64decode, re.findall(r"svg\+xml;base64,([^\"]*)", html))
    return {text for svg in drawings for text in ElementTree.fromstring(svg).itertext()}
