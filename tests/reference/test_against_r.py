"""Point fits beside R's, on the simulated tables in this folder. make.R made both."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayesrank as br

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")

HERE = Path(__file__).parent
R = json.loads((HERE / "results.json").read_text())


def races(**options):
    return br.Rankings.from_long(pd.read_csv(HERE / "races.csv"), **options)


def matches(draws):
    table = pd.read_csv(HERE / "matches.csv")
    table = table if draws else table[table["outcome"] != "draw"]
    return br.Rankings.from_pairs(table, weight="weight")


def assert_equal(fit, known):
    strengths, effects = fit.strengths(), fit.effects()
    strengths = strengths[np.isfinite(strengths["estimate"])]
    ours = {
        "strengths": strengths["estimate"].to_dict(),
        "strength_sd": strengths["sd"].to_dict(),
        "effects": effects["estimate"].to_dict(),
        "effect_sd": effects["sd"].to_dict(),
    }
    for name, expected in known.items():
        found = ours[name] if name in ours else getattr(fit, name)
        assert found == pytest.approx(expected, abs=1e-6), name


@pytest.mark.parametrize(
    ("unranked", "case"), [("behind", "coxph"), ("drop", "coxph_of_the_ranked")]
)
def test_plackett_luce_equals_coxph(unranked, case):
    assert_equal(br.BradleyTerry("x1 + x2").fit(races(unranked=unranked), "mle"), R[case])


def test_an_item_that_beats_nobody_leaves_the_others_as_coxph_has_them_without_it():
    table = pd.read_csv(HERE / "races.csv")
    beaten = pd.DataFrame({"contest": [61, 61], "item": ["p01", "last"], "rank": [1, 2]})
    data = br.Rankings.from_long(pd.concat([table, beaten.assign(x1=0.0, x2=0)], ignore_index=True))
    fit = br.BradleyTerry("x1 + x2").fit(data, "mle")
    assert fit.strengths().loc["last", "estimate"] == -np.inf
    assert_equal(fit, R["coxph"])


def test_weighted_matches_equal_bradleyterry2():
    assert_equal(br.BradleyTerry("x").fit(matches(draws=False), "mle"), R["BTm"])


def test_draws_equal_the_log_linear_form_of_davidsons_model():
    assert_equal(br.BradleyTerry("x").fit(matches(draws=True), "mle"), R["davidson"])


@pytest.mark.parametrize(
    ("model", "case"),
    [
        (br.BradleyTerry("x1 + x2", likelihood="pairwise"), "pairs_logit"),
        (br.Thurstone("x1 + x2", likelihood="pairwise", heterogeneous=False), "pairs_probit"),
    ],
    ids=["logit", "probit"],
)
def test_races_broken_into_pairs_equal_glm(model, case):
    assert_equal(model.fit(races(), "mle"), R[case])


def test_the_conditional_estimate_equals_clogit():
    fit, known = br.ConditionalPairwise("x1 + x2").fit(races(), "mle"), R["clogit"]
    assert fit.effects()["estimate"].to_dict() == pytest.approx(known["effects"], abs=1e-7)
    errors = fit.standard_errors()["inverse_information"].to_dict()
    assert errors == pytest.approx(known["effect_sd"], abs=1e-7)
    assert fit.log_likelihood == pytest.approx(known["log_likelihood"], abs=1e-7)
