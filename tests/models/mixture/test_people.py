"""Referees with tastes, camps and habits, and the evidence on them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesrank as br
from bayesrank.inference.method import Settings
from bayesrank.inference.widening import widened
from bayesrank.models.mixture.habit import has_order_shown
from bayesrank.models.mixture.likelihood import PanelLikelihood, Parameters
from bayesrank.models.mixture.pilot import Pilot
from bayesrank.models.mixture.scaling import Scaling
from bayesrank.models.mixture.widenings import agreement
from models.mixture import real_data
from tests.models.mixture.test_posterior import MODEL, quick, verdicts


def chosen(data):
    return widened(MODEL, data, MODEL.methods["nuts"], Settings()).model


def at_the_mode(data):
    """The default model's pilot, and there each referee's probability of each kind."""
    model = chosen(data)
    pilot = Pilot.of(model, data, model.design(data))
    everyone = PanelLikelihood.of(model, data, model.design(data), pilot.likelihood.habit)
    kinds = everyone.linearised(pilot.parameters).evaluate(pilot.parameters).kinds
    names = ["careful", "semi", "reversed", "forward", "backward"]
    return pilot, pd.DataFrame(kinds.T, everyone.panel.labels, names)


@pytest.fixture(scope="module")
def crowd():
    """Twenty careful workers; one who always picks the left; one who is right 46% of the time."""
    rng, frames = np.random.default_rng(1), []
    strength = rng.normal(0, 1, 20)
    for worker, n in {**dict.fromkeys(range(20), 40), "left": 21, "chance": 297}.items():
        a, b = rng.random((n, 20)).argsort(axis=1)[:, :2].T
        lead = strength[a] - strength[b]
        wins = np.exp(rng.normal(0, 0.4)) * lead > rng.logistic(size=n)
        if worker == "chance":
            wins = (lead > 0) == (rng.permutation(n) < 0.46 * n)
        outcome = (wins | (worker == "left")).astype(int)
        frames.append(pd.DataFrame({"a": a, "b": b, "outcome": outcome, "referee": str(worker)}))
    return MODEL.fit(br.Rankings.from_pairs(pd.concat(frames, ignore_index=True)), seed=1)


def test_one_who_picks_the_left_21_times_in_21_has_a_habit(crowd):
    row = crowd.referees().loc["left"]
    assert (row["verdict"], row["contests"]) == ("habit", 21)
    assert list(crowd.shares().index) == ["referee", "semi-referee", "reversed", "habit"]
    assert (crowd.class_draws("left", seed=1) == 3).mean() > 0.95
    assert "1 of 22 referees probably ranked by the order shown" in crowd.report()


def test_one_at_chance_in_297_pairs_is_never_reversed(crowd):
    row = crowd.referees().loc["chance"]
    assert row["verdict"] == "semi-referee"
    assert row["agreement"] == pytest.approx(0.46, abs=0.03)
    assert row["p_reversed"] < 0.1
    assert (crowd.referees()["verdict"] != "referee").sum() <= 3


def test_a_fit_with_habit_is_saved_and_replayed(crowd, tmp_path):
    crowd.save(tmp_path / "crowd.nc")
    pd.testing.assert_frame_equal(br.load(tmp_path / "crowd.nc").referees(), crowd.referees())
    assert crowd.simulate(seed=1).n_contests == crowd.data.n_contests


def test_evidence_sets_each_ranking_beside_the_panel_s(crowd):
    table, strength = crowd.evidence("left"), crowd.strengths()["estimate"].rename(str)
    assert table["surprise"].is_monotonic_decreasing
    assert table["ranking"].tolist() == table["shown"].str.replace(", ", " > ").tolist()
    assert table["agreement"].mean() == pytest.approx(crowd.referees()["agreement"]["left"])
    assert ((table["ranking"] == table["panel"]) == table["agreement"]).all()
    winner, loser = table["ranking"].iloc[0].split(" > ")
    odds_against = np.exp(strength[loser] - strength[winner])
    assert table["surprise"].iloc[0] == pytest.approx(np.log((1 + odds_against) / 2))
    with pytest.raises(br.BayesRankError, match="No referee is named 'right'"):
        crowd.evidence("right")


def test_agreement_counts_untied_pairs():
    lists = [list("abcd")] * 5 + [list("bacd")] * 2 + [list("acbd"), list("abdc")] * 2
    data = br.Rankings.from_orderings([*lists, ["b", {"a", "c"}, "d"]])
    fit = MODEL.fit(data, "iterative")
    assert fit.referees()["agreement"].iloc[[0, 5, -1]].tolist() == pytest.approx([1, 5 / 6, 4 / 5])
    assert fit.evidence(data.referees[-1])["ranking"].item() == "b > a = c > d"


def test_an_order_that_follows_from_the_results_is_not_an_order_shown(crowd):
    data = crowd.data
    assert has_order_shown(data)
    assert not has_order_shown(replace(data, shown=data.place))
    assert not has_order_shown(replace(data, shown=1 - data.place))
    by_merit = pd.Series(data.place).groupby(data.item).mean().rank().to_numpy(np.int32)
    assert not has_order_shown(replace(data, shown=by_merit[data.item]))


def test_a_fit_that_fails_its_checks_names_nobody():
    data, _ = br.simulate.referees(items_per_referee=8, rankings_per_referee=2, seed=1)
    fit = quick(data, draws=10, tune=100)
    assert (verdicts(fit) != "referee").sum() > 10
    with pytest.warns(br.BayesRankWarning, match="names no referee"):
        table = fit.referees()
    assert set(table["verdict"]) == {"referee"}
    assert table["p_semi"].isna().all()
    for page in (fit.report(), fit._repr_html_()):
        assert "names no referee" in page
        assert not any(f">{name}<" in page or f" {name} " in page for name in data.referees)
    for naming in (fit.class_draws, lambda: br.plots.referees(fit)):
        with pytest.raises(br.BayesRankError, match="names no referee"):
            naming()


def test_agreeing_with_oneself_clears_a_referee():
    design = {"items": 8, "referees": 60, "items_per_referee": 4, "rankings_per_referee": 12}
    data, truth = br.simulate.referees(**design, strength_sd=1, personal_sd=1.5, semi=8, seed=1)
    fit, careful = quick(data, draws=200, tune=200), truth.classes == "referee"
    assert (fit.model.personal, fit.model.tastes) == (True, 1)
    assert "tastes of their own" in fit.choices[0]
    assert 1.0 < fit.mean("personal_sd") < 1.8  # about 15% low in so small a panel
    assert (verdicts(fit)[careful] != "referee").sum() <= 2
    assert (verdicts(fit)[~careful] != "referee").sum() >= 4
    covered = []
    for name in truth.classes.index[careful][:12]:
        own, table = truth.strengths + truth.personal.loc[name], fit.strengths(at={"referee": name})
        covered.append((own - own.mean())[table.index].between(table["lower"], table["upper"]))
        assert (table["upper"] - table["lower"]).mean() < 3
    assert np.mean(covered) > 0.75


def test_personal_tastes_need_repeats():
    with pytest.raises(br.BayesRankError, match="sees an item twice"):
        br.PlackettLuceMixture(personal=True).fit(br.simulate.referees(seed=1).data)


@pytest.mark.parametrize("share", [0.1, 0.25])
def test_a_minority_gets_a_camp_and_is_not_accused(share):
    design = {"items": 10, "referees": 150, "items_per_referee": 8, "strength_sd": 1.5}
    data, _ = br.simulate.referees(**design, semi=0, tastes=(1 - share, share), seed=2)
    candidate = widened(MODEL, data, MODEL.methods["nuts"], Settings())
    assert candidate.model.tastes == 2
    assert "2 camps" in candidate.choices[0]
    assert (at_the_mode(data)[1]["careful"] < 0.5).sum() <= 3


def test_camps_are_added_until_the_accused_of_star_wars_do_not_agree(public_data):
    """The likeliest third camp splits the first, and clears almost nobody."""
    pilot, _ = at_the_mode(real_data.read("StarWars"))
    assert agreement(pilot.likelihood, pilot.parameters) > 0.001


def test_the_crowd_s_habit_is_found_and_a_steady_taste_is_cleared(public_data):
    """Worker 15 agrees with the panel no more than chance would, but picks one model 106 in 109."""
    kinds = at_the_mode(real_data.read("llmfao_crowd"))[1]
    assert kinds["forward"]["32"] > 0.99
    assert kinds["careful"]["15"] > 0.99


@pytest.mark.parametrize("panel", ["Luckett2018_icecream", "Jones2015a_subset"])
def test_items_near_level_and_a_few_busy_judges_pass_the_checks(public_data, panel):
    assert quick(real_data.read(panel), draws=None, chains=4).diagnose().ok


def test_the_strengths_follow_their_sd_by_a_power_and_make_no_funnel():
    ratio = np.array([1e-6, 1e-4, 1, 1.001])
    growth = Scaling(gain=1.0, power=0.6, knee=0.2).growth(ratio).eval(mode="FAST_COMPILE")
    assert growth[2] == pytest.approx(1)
    powers = np.diff(np.log(growth)) / np.diff(np.log(ratio))
    assert powers[[0, 2]] == pytest.approx([1, 0.6], abs=1e-3)


def test_readiness_to_call_a_draw_is_no_evidence(crowd):
    data = crowd.data
    hesitant = (data.referee % 3 == 0) & (np.arange(data.n_contests) % 4 > 0)
    drawn = replace(data, place=np.where(hesitant[data.contest], 0, data.place))
    found = []
    for each in (drawn, data.subset(~hesitant)):
        likelihood = PanelLikelihood.of(crowd.model, each, crowd.model.design(each), habit=True)
        scores = likelihood.scores([crowd.mean("strength")], [])
        found.append(
            likelihood.evaluate(Parameters(scores, np.full(5, 0.2), np.ones(1), 0.3)).kinds
        )
    assert found[0] == pytest.approx(found[1], abs=0.01)


def test_the_random_and_the_reversed_get_no_camp_and_no_tastes():
    design = {"items_per_referee": 6, "rankings_per_referee": 2, "sharpness_sd": 0.3}
    for seed in range(8):
        model = chosen(br.simulate.referees(**design, semi=20, reversed=15, seed=seed).data)
        assert (model.tastes, model.personal) == (1, False)


def test_the_test_of_agreement_holds_its_level():
    rng, p_values = np.random.default_rng(1), []
    model = br.PlackettLuceMixture(reversed=False, tastes=1, personal=False)
    for _ in range(150):
        data, truth = br.simulate.referees(semi=int(rng.binomial(100, 0.3)), seed=rng)
        likelihood = PanelLikelihood.of(model, data, model.design(data), habit=False)
        scores = likelihood.scores([truth.strengths.to_numpy()], [])
        true = Parameters(scores, np.array([0.7, 0.3, 0, 0, 0]), np.ones(1))
        p_values.append(agreement(likelihood, true))
    assert stats.kstest(p_values, "uniform").pvalue > 0.001


def test_a_trait_of_referees_crossed_with_the_items():
    wins = {"north": [1] * 40 + [0] * 10, "south": [1] * 10 + [0] * 40}
    frame = pd.DataFrame(
        [
            {
                "a": "x",
                "b": "y",
                "outcome": outcome,
                "region": region,
                "referee": f"{region}{n % 10}",
            }
            for region, outcomes in wins.items()
            for n, outcome in enumerate(outcomes)
        ]
    )
    model = br.PlackettLuceMixture("C(item):region", reversed=False)
    fit = quick(br.Rankings.from_pairs(frame), model)
    north, south = (
        fit.strengths(at={"region": region}, reference="y")["estimate"]["x"] for region in wins
    )
    assert north - south == pytest.approx(np.log(16), abs=0.5)
    assert north + south == pytest.approx(0, abs=0.3)
    assert (verdicts(fit) == "referee").all()
    assert fit.referees()["agreement"].to_numpy() == pytest.approx(0.8)
