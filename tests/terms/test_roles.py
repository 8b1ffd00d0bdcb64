from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import bayesrank as br
from bayesrank.terms.design import build_design
from bayesrank.terms.item_means import shrunk_item_means
from models.roles import study

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")


def roles_of(data, formula, **given):
    design = build_design(data, formula, roles=given or None)
    return dict(zip(design.effect_names, design.roles.names, strict=True))


def with_columns(data, **columns):
    return replace(data, covariates=data.covariates.assign(**columns))


def shuffled(data):
    data = data.subset(np.random.default_rng(0).permutation(data.n_contests))
    return replace(data, contests=pd.RangeIndex(data.n_contests))


def tour(matches=400):
    """Matches over forty years, with an age, a height, a racket and a surface."""
    data, rng = study.season(1, matches=matches)[0], np.random.default_rng(1)
    return with_columns(
        data,
        age=(rng.uniform(18, 24, 30)[data.item] + 40 * data.contest / matches).round(1),
        ht=rng.normal(185, 7, 30)[data.item],
        racket=rng.normal(300, 10, data.n_entries),
        grip=rng.choice(["a", "b", "c"], data.n_entries),
        surface=rng.choice(["clay", "hard"], matches, p=[0.3, 0.7])[data.contest],
    )


TOUR = tour()


def latest(data, formula, **given):
    return build_design(data, formula, roles=given or None).roles.latest.toarray()


def last_played(column):
    return TOUR.column(column).groupby(TOUR.item).last().to_numpy()


@pytest.mark.parametrize("order", study.ORDERS)
def test_what_is_made_from_results_is_a_trait_in_any_order(order):
    designs = [
        build_design(study.season(seed, order)[0], "last + wins + elo") for seed in range(12)
    ]
    assert all(design.roles.follows_results.all() for design in designs)
    assert not any(len(design.roles.adjusted) for design in designs)


@settings(max_examples=20)
@given(
    st.integers(0, 1000),
    st.sampled_from([(200, 3, 6), (30, 27, 2), (20, 40, 20)]),
    st.sampled_from([-0.5, 0.0, 0.25, 0.5]),
    st.sampled_from(["fixed", "random"]),
)
def test_equipment_is_a_condition_even_if_the_best_have_the_best(seed, shape, confounding, how):
    sizes = dict(zip(("players", "games", "size"), shape, strict=True))
    data, _ = br.simulate.racing(**sizes, confounding=confounding, matchmaking=how, seed=seed)
    assert set(roles_of(data, "x1 + x2 + x3").values()) == {"condition"}


def test_lanes_that_rotate_are_conditions():
    rng, contest, item = np.random.default_rng(1), np.arange(300).repeat(4), np.tile(range(4), 300)
    lane = (contest + item) % 4
    score = item / 2 + 2.0 * (lane == 0) + rng.gumbel(size=len(lane))
    frame = pd.DataFrame({"contest": contest, "item": item, "score": score, "lane": lane})
    assert set(roles_of(br.Rankings.from_long(frame, score="score"), "C(lane)").values()) == {
        "condition"
    }


@pytest.mark.parametrize("data", [TOUR, shuffled(TOUR)])
@pytest.mark.parametrize(
    ("formula", "role"),
    [
        ("ht", "trait"),
        ("age", "trait"),
        ("poly(age, 3) + I(age > 30) + log(age)", "trait"),
        ("C(last) + I(elo > 1500)", "trait"),
        ("ht:age + elo:racket + elo:surface", "trait"),
        ("racket + grip + racket:surface + ht:racket", "condition"),
    ],
)
def test_all_the_columns_of_a_term_share_a_role(data, formula, role):
    assert set(roles_of(data, formula).values()) == {role}


def test_large_data_are_judged_on_a_sample():
    many, few = study.season(1, players=1500, matches=20_000)[0], tour(40_000)
    noise = np.random.default_rng(1).normal(size=many.n_entries)
    found = roles_of(with_columns(many, x=noise), "elo + x") | roles_of(few, "last + age + racket")
    assert [name for name, role in found.items() if role == "condition"] == ["x", "racket"]


def test_teams_and_weights():
    data, _ = br.simulate.racing(
        players=24, games=60, size=2, team_size=2, matchmaking="random", confounding=0.25, seed=1
    )
    won = pd.Series(data.place == 0).groupby(data.item).shift(fill_value=False).to_numpy(float)
    data = with_columns(data, won=won)
    for weight in (1.0, 3.0, 0.1):
        weighted = replace(data, weight=np.full(data.n_contests, weight))
        assert roles_of(weighted, "x1 + won") == {"x1": "condition", "won": "trait"}


class TestLatest:
    @pytest.mark.parametrize("order", ["played", "reversed"])
    def test_feedback_shows_which_way_time_runs(self, order):
        data = study.season(1, order)[0]
        found = pd.Series(latest(data, "elo")[:, 0], data.items)[TOUR.items]
        np.testing.assert_allclose(found, last_played("elo"))

    @pytest.mark.parametrize(
        "spell",
        [lambda d: d, lambda d: d.strftime("%d %b %Y"), lambda d: d.strftime("%Y%m%d").astype(int)],
    )
    def test_dates_order_a_shuffled_file(self, spell):
        days = spell(pd.date_range("2020-01-01", periods=TOUR.n_contests))
        data = shuffled(with_columns(TOUR, when=days[TOUR.contest]))
        expected = np.column_stack([last_played("elo"), last_played("racket")])
        np.testing.assert_allclose(latest(data, "elo + racket", racket="trait"), expected)

    def test_numbered_contests_order_a_shuffled_file(self):
        data = TOUR.subset(np.random.default_rng(0).permutation(TOUR.n_contests))
        np.testing.assert_allclose(latest(data, "elo")[:, 0], last_played("elo"))

    def test_age_is_its_own_clock(self):
        np.testing.assert_allclose(latest(shuffled(TOUR), "age")[:, 0], last_played("age"))

    def test_with_no_order_it_is_the_mean(self):
        expected = TOUR.column("elo").groupby(TOUR.item).mean()
        np.testing.assert_allclose(latest(shuffled(TOUR), "elo")[:, 0], expected)

    def test_a_condition_in_a_product_is_at_its_average(self):
        found = latest(TOUR, "ht + racket + ht:racket + elo:surface")
        clay, ht, elo = (
            (TOUR.column("surface") == "clay").mean(),
            last_played("ht"),
            last_played("elo"),
        )
        expected = [ht, 0 * ht, ht * TOUR.column("racket").mean(), elo * clay, elo * (1 - clay)]
        np.testing.assert_allclose(found, np.column_stack(expected))

    def test_a_trait_goes_with_its_item_into_a_context(self):
        fit = br.BradleyTerry("elo:surface").fit(TOUR, "map")
        lead = fit.strengths(at={"surface": "clay"}).estimate - fit.strengths().estimate
        slopes, clay = fit.effects().estimate, (TOUR.column("surface") == "clay").mean()
        elo = last_played("elo") - last_played("elo").mean()
        np.testing.assert_allclose(lead[TOUR.items], elo * (1 - clay) * -np.diff(slopes))


class TestGivenRoles:
    @pytest.mark.parametrize("name", ["grip", "Grip", "C(grip)", "C(grip)[T.a]"])
    def test_by_column_term_or_effect(self, name):
        found = roles_of(TOUR, "C(grip) + racket", **{name: "trait"})
        assert list(found.values()) == ["trait", "trait", "condition"]

    def test_a_column_sets_every_term_that_uses_it(self):
        roles = build_design(TOUR, "ht + log(age) + age:racket", roles={"age": "condition"}).roles
        assert roles.adjusted.tolist() == [1, 2]
        assert not roles.latest.toarray()[:, 1:].any()

    def test_a_constant_that_is_a_condition_is_held_equal(self):
        roles = build_design(TOUR, "ht", roles={"ht": "condition"}).roles
        assert (roles.latest.nnz, len(roles.adjusted)) == (0, 0)

    def test_an_unknown_name_lists_the_valid_ones(self):
        with pytest.raises(br.BayesRankError, match=r"'agee'.*'log\(age\)', 'ht', 'age'"):
            roles_of(TOUR, "log(age) + ht", agee="trait")


class TestShrinking:
    @pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
    def test_the_factor_is_that_of_the_true_variances(self, layout):
        rng = np.random.default_rng(1)
        games = np.where(np.arange(4000) % 2, 2, 20)
        item = np.arange(4000).repeat(games).reshape(2, -1).T.ravel()
        frame = pd.DataFrame({"item": item, "contest": np.arange(len(item)) // 2})
        data = br.Rankings.from_long(frame.assign(rank=frame.index % 2))
        x = 50 + rng.normal(0, 1, 4000)[data.item] + rng.normal(0, 2, data.n_entries)
        means, centre = shrunk_item_means(data, layout(x[:, None]))
        n, raw = np.bincount(data.item), pd.Series(x).groupby(data.item).mean()
        found = (sparse.csr_array(means).toarray()[:, 0] - x.mean()) / (raw - x.mean())
        factor = n / (n + 4)
        np.testing.assert_allclose(found, factor / np.average(factor, weights=n), atol=0.02)
        assert centre[0] == pytest.approx(50, abs=0.1)


class TestConditionalModel:
    def test_it_refuses_what_follows_from_results(self):
        with pytest.raises(br.DataError, match="'elo' follow from the items' own") as caught:
            br.ConditionalPairwise("racket + elo").fit(TOUR, "mle")
        assert {"roles": {"elo": "condition"}} in caught.value.remedies

    def test_insisting_does_not_make_it_a_yardstick(self):
        insisted = br.ConditionalPairwise("elo", roles={"elo": "condition"}).fit(TOUR, "mle")
        assert insisted.effects().loc["elo", "role"] == "condition"
        comparison = br.compare(
            {"pooled": br.BradleyTerry("elo").fit(TOUR, "map"), "pairs": insisted}
        )
        assert comparison.effects["z"].isna().all()
        assert comparison.predictive["conditional"].isna().all()
        assert "Earlier results change 'elo'" in comparison.verdict
        assert "quote 'pairs'" not in comparison.verdict


def test_the_study_in_small():
    def summary(role):
        cells = zip(study.COVARIATES * 4, np.repeat(study.ORDERS, 4), strict=True)
        found = [study.replicate(seed, *cell, role, "laplace") for seed, cell in enumerate(cells)]
        return pd.DataFrame(found).mean()

    decided, forced = summary("decided"), summary("condition")
    assert decided["coverage"] > 0.9 > 0.8 > forced["coverage"]
    assert decided["excludes_zero"] < 0.3 < forced["excludes_zero"]


def test_the_report_says_what_strength_holds():
    page = br.BradleyTerry("ht + racket").fit(TOUR, "map").report()
    assert "Strength holds “racket” equal for all." in page
    assert "own “ht”." in page
    assert ">trait<" in page


class TestPublicData:
    @pytest.mark.parametrize("formula", ["age", "log(rank)", "ht + age"])
    def test_the_best_tennis_players_lead(self, public_data, formula):
        data = br.read(public_data / "as-saved" / "atp_matches_2024.csv", missing="drop")
        fit = br.BradleyTerry(formula).fit(data, "laplace", seed=1)
        best = {"Jannik Sinner", "Carlos Alcaraz", "Alexander Zverev", "Novak Djokovic"}
        assert best < set(fit.strengths().index[:6])
        effects = fit.effects()
        assert set(effects["role"]) == {"trait"}
        assert (
            effects["upper"].iloc[0] < 0
            if "rank" in formula
            else abs(effects.estimate["age"]) < 0.05
        )
        assert fit.predict(["Stan Wawrinka", "Jannik Sinner"])["p_win"].iloc[1] > 0.8

    def test_home_ground_and_the_grid_are_conditions(self, public_data):
        for name, term in [("football.csv", "home"), ("f1_2014_2025.csv", "grid")]:
            data = br.read(public_data / name)
            assert roles_of(data, term) == roles_of(shuffled(data), term) == {term: "condition"}

    def test_a_side_that_played_twice_at_home_has_an_ordinary_mean(self, public_data):
        data = br.read(public_data / "football.csv")
        roles = build_design(data, "home").roles
        gaps = abs(roles.item_means[:, 0] - roles.centre[0])
        games = np.bincount(data.item)
        assert gaps[games < 5].max() < np.quantile(gaps[games > 100], 0.9)
