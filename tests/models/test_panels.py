"""Personal tastes, the reliability and the next contests, against known truth."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm

import bayesrank as br
from bayesrank.errors import ModelError
from bayesrank.results.next_contests import next_contests
from models.panels import study

SMALL = {"people": 40, "tasks": 12, "items": 8}


@pytest.fixture(scope="module")
def people():
    data, _ = study.survey(np.random.default_rng(1), **SMALL)
    return study.fitted(data)


def test_intervals_cover_where_people_have_tastes_of_their_own():
    found = pd.DataFrame([study.tastes(seed, **SMALL) for seed in range(10)]).mean()
    assert found["widened"] == 1
    assert found["cover, default"] > 0.87 > found["cover, plain"]


def test_without_tastes_the_fit_is_the_plain_one():
    data, _ = study.survey(np.random.default_rng(1), **SMALL, personal_sd=0)
    fit = study.fitted(data)
    assert (fit.model.personal, fit.choices) == (False, ())
    assert fit.strengths().equals(study.fitted(data, personal=False).strengths())


def test_one_persons_leaderboard_follows_their_own_choices(people):
    frame = people.data.to_frame()
    counts = -frame.groupby(["referee", "item"])["rank"].mean()
    own = [people.strengths(at={"referee": n})["estimate"].corr(counts[n]) for n in range(10)]
    common = [people.strengths()["estimate"].corr(counts[n]) for n in range(10)]
    assert min(own) > 0.85 > np.mean(common)
    assert "'referee'" in repr(people.diagnose())


def test_a_new_person_is_less_predictable_than_the_average_one(people):
    best, worst = people.strengths().index[[0, -1]]
    lead = people.draws("strength") @ (np.eye(8)[best] - np.eye(8)[worst])
    sd = people.draws(people.design.groups[0].sd_variable)
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(50, len(sd))) * np.sqrt(2) * sd + rng.logistic(size=(50, len(sd)))
    for coming in [best, worst], pd.DataFrame({"item": [best, worst]}):
        chances = people.predict(coming)
        assert chances["p_win"][0] == pytest.approx((lead + noise > 0).mean(), abs=0.02)
        assert not chances["new"].any()


def test_the_interval_of_a_share_is_that_of_the_average_over_people(people):
    pair = people.strengths().index[[1, 5]].tolist()
    lead = people.draws("strength") @ (np.eye(8)[pair[0]] - np.eye(8)[pair[1]])
    sd = people.draws(people.design.groups[0].sd_variable)
    gaps = np.sqrt(2) * sd[:, None] * norm.ppf((np.arange(400) + 0.5) / 400)
    ends = np.quantile(expit(lead[:, None] + gaps).mean(axis=1), [0.025, 0.975])
    for coming in pair, pd.DataFrame({"item": pair}):
        found = people.predict(coming, prob=0.95).loc[0, ["p_win_lower", "p_win_upper"]]
        np.testing.assert_allclose(found.astype(float), ends, atol=0.02)
    found = people.head_to_head(people.strengths().index, prob=0.95).loc[tuple(pair)]
    np.testing.assert_allclose(found[["lower", "upper"]], ends, atol=0.02)


def test_elo_points_give_the_expected_score_over_people(people):
    points = people.strengths(scale="elo")["estimate"]
    expected = 1 / (1 + 10 ** (-(points.to_numpy()[:, None] - points.to_numpy()) / 400))
    chances = people.head_to_head(points.index).to_numpy()
    assert np.nanmax(abs(chances - expected)) < 0.025


def test_coming_entries_may_say_item_and_referee_for_the_fitted_columns(people):
    names = {"item": "brand", "referee": "judge"}
    frame = people.data.to_frame().rename(columns=names)
    fit = study.fitted(br.Rankings.from_long(frame, **names))
    coming = pd.DataFrame({"item": [0, 1, 2], "referee": 3})
    own = fit.predict(coming.rename(columns=names))["p_win"]
    assert fit.predict(coming)["p_win"].equals(own)
    assert not np.allclose(fit.predict(coming[["item"]])["p_win"], own, atol=0.01)


def test_a_weight_on_each_persons_only_ranking_is_no_sign_of_taste():
    data, _ = study.survey(np.random.default_rng(1), people=60, tasks=1, items=8, personal_sd=0)
    weighted = br.Rankings.from_long(data.to_frame().assign(weight=3), weight="weight")
    assert weighted.has_referees
    assert study.fitted(weighted).model.personal is False


def test_votes_that_share_a_prompt_are_widened_too(people, tmp_path):
    frame = people.data.to_frame().rename(columns={"referee": "Prompt ID"})
    fit = study.fitted(br.Rankings.from_long(frame))
    assert fit.model.personal == ("Prompt ID",)
    np.testing.assert_allclose(fit.strengths()["sd"], people.strengths()["sd"], rtol=0.05)
    fit.save(tmp_path / "fit.nc")
    assert br.load(tmp_path / "fit.nc").strengths().equals(fit.strengths())


def test_contests_without_their_prompt_can_be_dropped(people, tmp_path):
    frame = people.data.to_frame().rename(columns={"referee": "topic"})
    frame["topic"] = frame["topic"].where(frame["topic"] > 0)
    frame.to_csv(tmp_path / "votes.csv", index=False)
    model = br.BradleyTerry(personal="topic")
    kept = model.usable(br.read(tmp_path / "votes.csv", missing="drop"))
    assert kept.n_contests == people.data.n_contests - SMALL["tasks"]
    assert "personal=('topic',)" in repr(model)


def test_the_report_gives_the_reliability_and_no_table_of_deviations(people):
    page = people.report()
    assert "The reliability is" in page
    assert "Views of the items differ" in page
    assert "gains or loses" not in page


@pytest.mark.parametrize("chosen", [False, True])
def test_the_reliability_is_the_squared_correlation_with_the_truth(chosen):
    design = {"n": 400, "sd": 1.5, "items": 60, "batch": 85, "chosen": chosen}
    found = pd.DataFrame([study.pairing(seed, **design) for seed in range(6)]).mean()
    assert found["reliability"] == pytest.approx(found["squared correlation"], abs=0.06)


@pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")
def test_the_sd_does_not_run_away_where_early_rounds_say_little_of_it():
    found = [study.pairing(seed, 150, sd=1, chosen=True, top=10) for seed in range(16)]
    assert max(each["error"] for each in found) < 1.3


def test_the_contests_said_to_be_needed_reach_the_target():
    rng = np.random.default_rng(1)
    strength = rng.normal(0, 1, 200)

    def fit_of(n):
        pairs = study.at_random(n, 200, rng)
        return study.fitted(study.as_rankings(study.judged(pairs, strength, rng)))

    more = fit_of(1500).contests_needed(0.9)
    assert fit_of(1500 + more).reliability()["estimate"] == pytest.approx(0.9, abs=0.03)


def test_chosen_pairs_come_near_the_best_batch_of_all():
    rng = np.random.default_rng(1)
    root = rng.normal(size=(6, 6)) * rng.uniform(0.05, 0.4, 6)
    draws = rng.normal(0, 1.5, 6) + rng.normal(size=(4000, 6)) @ root
    draws -= draws.mean(axis=1, keepdims=True)
    covariance = np.cov(draws.T)

    def reduction(pairs):
        left = covariance
        for one, other in pairs:
            d, p = (
                np.eye(6)[one] - np.eye(6)[other],
                1 / (1 + np.exp(draws[:, other] - draws[:, one])),
            )
            w = np.mean(p * (1 - p))
            left = left - w * np.outer(left @ d, left @ d) / (1 + w * d @ left @ d)
        return np.trace(covariance - left)

    batches = itertools.combinations_with_replacement(itertools.combinations(range(6), 2), 3)
    chosen = next_contests(pd.RangeIndex(6), draws, 3, 2, None, rng)["item"].to_numpy()
    assert reduction(chosen.reshape(3, 2)) > 0.85 * max(map(reduction, batches))


@given(st.sampled_from([5, 30, 450]), st.integers(2, 5), st.sampled_from([None, 2]))
def test_each_contest_has_distinct_items(items, size, top):
    rng = np.random.default_rng(items)
    draws = rng.normal(0, 2, items) + rng.normal(size=(100, items)) * rng.uniform(0.1, 1, items)
    table = next_contests(pd.RangeIndex(items), draws, 7, size, top, rng)
    assert table.groupby("contest")["item"].nunique().tolist() == [size] * 7


def test_positions_are_shuffled_and_a_top_is_aimed_at(people):
    ranks = people.strengths()["rank"]
    asked, aimed = (people.next_contests(200, top=top, seed=1)["item"] for top in (None, 2))
    pairs = ranks[asked].to_numpy().reshape(-1, 2)
    assert 0.38 < (pairs[:, 0] < pairs[:, 1]).mean() < 0.62
    assert ranks[aimed].isin([2, 3]).mean() > 1.25 * ranks[asked].isin([2, 3]).mean()


def test_a_point_fit_names_a_method_that_can(people):
    with pytest.raises(ModelError, match="nuts"):
        br.BradleyTerry().fit(people.data, "mle").next_contests(5)
