import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit

import bayesrank as br
from bayesrank.errors import ConvergenceWarning, DataError, ModelError
from tests.oracles import central_difference, enumerated_logp

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")


def mle(data, formula="", **options):
    return br.BradleyTerry(formula, **options).fit(data, method="mle")


def league(**settings):
    defaults = {"players": 12, "games": 30, "matchmaking": "random", "strength_sd": 0.7, "seed": 1}
    return br.simulate.racing(**defaults | settings)[0]


def enumerated(data, scores, log_draw=None):
    """The log-likelihood, from a score per entry."""
    total, side = 0.0, np.arange(data.n_entries) if data.side is None else data.side
    for low, high, weight in zip(data.starts, data.starts[1:], data.weight, strict=False):
        _, firsts, number = np.unique(side[low:high], return_index=True, return_inverse=True)
        sums, place = np.bincount(number, scores[low:high]), data.place[low:high][firsts]
        if len(sums) == 2 and log_draw is not None:
            outcomes = np.array([sums[0], sums[1], log_draw + sums.mean()])
            total += weight * (outcomes[0 if place[1] else 2] - np.logaddexp.reduce(outcomes))
        else:
            total += weight * enumerated_logp(sums, place)
    return total


@pytest.mark.parametrize(
    ("name", "file", "options"),
    [
        ("mle_nascar", "nascar_2002.csv", {}),
        ("mle_pudding", "pudding.csv", {"weight": "weight"}),
        ("mle_sushi", "as-saved/sushi.soc", {}),
    ],
)
def test_strengths_equal_other_programs(public_data, reference, name, file, options):
    fit, known = mle(br.read(public_data / file, **options)), reference[name]
    estimate = fit.strengths()["estimate"]
    assert estimate[np.isfinite(estimate)].to_dict() == pytest.approx(known["strengths"], abs=1e-5)
    assert sorted(estimate.index[estimate == -np.inf]) == known.get("no_finite_estimate", [])
    assert fit.log_likelihood == pytest.approx(known["log_likelihood"], abs=1e-5)
    assert fit.log_draw == pytest.approx(known.get("log_tie", {}).get("tie2"), abs=1e-5)


def test_an_effect_and_its_error_equal_coxph(public_data, reference):
    fit = mle(br.read(public_data / "f1_2014_2025.csv", where={"season": 2023}), "grid")
    known = reference["mle_f1_2023"]
    assert fit.effects()["estimate"].to_dict() == pytest.approx(known["effects"], abs=1e-7)
    assert fit.effects()["sd"].to_dict() == pytest.approx(known["sd"], abs=1e-7)
    assert fit.log_likelihood == pytest.approx(known["log_likelihood"], abs=1e-5)


@pytest.mark.parametrize(
    "settings",
    [{"size": (2, 4), "ties": 0.25}, {"size": 4, "top": 2}, {"size": 2, "team_size": 2}],
    ids=["ties and draws", "unranked", "teams"],
)
def test_the_estimate_and_its_errors_follow_from_the_enumerated_likelihood(settings):
    data = league(players=5, contests=36, **settings)
    fit, x1 = mle(data, "x1"), data.covariates["x1"].to_numpy()

    def plain(point):
        log_draw = None if fit.log_draw is None else point[6]
        return enumerated(data, point[data.item] + point[5] * x1, log_draw)

    point = np.append(fit.coefficients, [] if fit.log_draw is None else fit.log_draw)
    assert fit.log_likelihood == pytest.approx(plain(point))
    assert np.abs(central_difference(plain, point)).max() < 1e-5
    hessian = central_difference(lambda at: central_difference(plain, at, 1e-3), point, 1e-3)
    sd = np.sqrt(np.linalg.pinv(-hessian, rcond=1e-5).diagonal())
    assert fit.effects().loc["x1", "sd"] == pytest.approx(sd[5], rel=3e-3)
    np.testing.assert_allclose(fit.strengths().loc[data.items, "sd"], sd[:5], rtol=3e-3)


def test_pairwise_errors_are_a_sandwich_over_contests():
    data = league(size=5)
    fit = mle(data, "x1 + x2", likelihood="pairwise")
    entries = np.column_stack([np.eye(12)[data.item], data.covariates[["x1", "x2"]]])
    by_contest, (ahead, behind) = entries.reshape(-1, 5, 14), np.triu_indices(5, 1)
    rows = by_contest[:, ahead] - by_contest[:, behind]
    won = expit(rows @ fit.coefficients)
    scores = np.einsum("kp,kpi->ki", 1 - won, rows)
    bread = np.linalg.pinv(np.einsum("kp,kpi,kpj->ij", won * (1 - won), rows, rows))
    sd = np.sqrt(np.maximum(bread @ scores.T @ scores @ bread, bread).diagonal())
    assert np.abs(scores.sum(axis=0)).max() < 1e-5
    assert fit.log_likelihood == pytest.approx(np.log(won).sum())
    np.testing.assert_allclose(fit.effects()["sd"], sd[12:], rtol=1e-5)
    np.testing.assert_allclose(fit.strengths().loc[data.items, "sd"], sd[:12], rtol=1e-5)


@pytest.mark.parametrize("likelihood", ["ranking", "pairwise"])
@pytest.mark.parametrize("formula", ["", "x1"])
def test_a_weight_is_that_many_copies(likelihood, formula):
    frame = league(size=(2, 4), ties=0.2).to_frame()
    frame["count"] = 1 + frame["contest"].factorize()[0] % 3
    copies = frame.loc[frame.index.repeat(frame["count"])]
    copies["contest"] = (
        copies["contest"].astype(str) + "-" + copies.groupby(level=0).cumcount().astype(str)
    )
    weighted, repeated = (
        mle(data, formula, likelihood=likelihood)
        for data in (br.Rankings.from_long(frame, weight="count"), br.Rankings.from_long(copies))
    )
    pd.testing.assert_frame_equal(weighted.strengths(), repeated.strengths(), atol=1e-6)
    pd.testing.assert_frame_equal(weighted.effects(), repeated.effects(), atol=1e-6)


def test_many_pairs_with_draws_solve_the_enumerated_likelihood():
    data = league(players=4, size=2, contests=200, ties=0.3)
    fit = mle(data)
    gradient = central_difference(
        lambda at: enumerated(data, at[data.item], at[-1]),
        np.append(fit.coefficients, fit.log_draw),
    )
    assert np.abs(gradient).max() < 1e-5


def test_a_sparse_design_gives_what_the_same_columns_give_dense():
    frame = league(games=150).to_frame()
    frame["kart"] = np.random.default_rng(1).integers(40, size=len(frame))
    wide = pd.get_dummies(frame["kart"], prefix="k", dtype=float).drop(
        columns=f"k_{frame['kart'].mode()[0]}"
    )
    data = br.Rankings.from_long(frame.join(wide))
    sparse, dense = mle(data, "C(kart)"), mle(data, " + ".join(wide))
    assert not isinstance(sparse.design.matrix, np.ndarray)
    np.testing.assert_allclose(
        *(f.effects().drop(columns="role") for f in (sparse, dense)), atol=1e-5
    )


@given(st.integers(0, 10_000), st.sampled_from([0.0, 0.3]), st.sampled_from([1, 2]))
def test_the_log_likelihood_is_the_supremum_however_the_items_are_connected(seed, ties, team_size):
    settings = {"players": 5 + team_size, "contests": 4 * team_size, "size": 3}
    data = league(
        seed=seed, ties=ties, team_size=team_size, strength_sd=1.5 / team_size, **settings
    )
    try:
        fit = mle(data)
    except DataError:
        assume(False)
    best = minimize(lambda at: -enumerated(data, at[data.item]), np.zeros(data.n_items), tol=1e-3)
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=0.02)
    finite = np.isfinite(fit.coefficients)
    if len(np.unique(fit.strengths().get("league", 1))) == 1:
        found = best.x[finite] - best.x[finite].mean()
        np.testing.assert_allclose(fit.coefficients[finite], found, atol=0.1)


def test_items_without_a_finite_estimate_are_named_and_the_rest_fitted():
    main = [["a", "b", "c"], ["c", "a", "b"], ["b", "a", "c"]]
    rest = [["top", "a"], ["c", "d"], ["d", "e"], ["e", "d"], ["e", "last"], ["top", "aside"]]
    with pytest.warns(
        br.BayesRankWarning, match="Unbeaten: 'top'. Winless: 'aside', 'last'.*'d', 'e'"
    ):
        fit = mle(br.Rankings.from_orderings(main + rest))
    table = fit.strengths()
    assert table["estimate"][["top", "d", "e", "last"]].tolist() == [np.inf, *[-np.inf] * 3]
    assert table.loc["aside", ["estimate", "sd", "lower", "upper"]].isna().all()
    alone = mle(br.Rankings.from_orderings(main)).strengths()
    np.testing.assert_allclose(table.loc[alone.index].iloc[:, :4], alone.iloc[:, :4], atol=1e-6)
    assert "'top'" in str(fit.diagnose())


def test_every_component_informs_the_effects_and_leagues_are_ranked_apart():
    first, second = (
        league(seed=seed).to_frame().astype({"contest": str, "item": str}) for seed in (1, 2)
    )
    second[["contest", "item"]] += "b"
    fit = mle(br.Rankings.from_long(pd.concat([first, second])), "x1")
    assert fit.effects().loc["x1", "sd"] < 0.8 * mle(league(), "x1").effects().loc["x1", "sd"]
    with pytest.warns(br.BayesRankWarning, match="cannot be compared"):
        leagues = fit.strengths().groupby("league")
    assert leagues["estimate"].mean().abs().max() < 1e-12
    assert leagues["rank"].agg(list).tolist() == [list(range(1, 13))] * 2


def teams(*matches):
    rows = [
        (number, member, rank, rank)
        for number, match in enumerate(matches)
        for rank, side in enumerate(match.split(">"))
        for member in side
    ]
    return br.Rankings.from_long(
        pd.DataFrame(rows, columns=["contest", "item", "rank", "team"]), side="team"
    )


def test_team_members_that_are_unbeaten_or_inseparable_get_no_number():
    mixed = ["ab>cd", "cd>ab", "ac>bd", "bd>ac", "ad>bc", "bc>ad", "ab>cd"]
    estimate = mle(teams(*mixed, "ua>bc", "xy>ab", "ab>xy")).strengths()["estimate"]
    assert estimate["u"] == np.inf
    assert estimate[["x", "y"]].isna().all()
    np.testing.assert_allclose(estimate[list("abcd")], np.log(2) / 4 * np.array([1, 1, -1, -1]))
    with pytest.raises(DataError, match="not mixed enough"):
        mle(teams("ab>cd", "cd>ab"))
    with pytest.raises(DataError, match="No finite estimate exists for the strengths of"):
        mle(teams(*mixed[2:]))


@pytest.mark.parametrize("orders", [[["A", "B"]], [list("abcdefghij")] * 4, [["a", {"b", "c"}]]])
def test_results_that_never_conflict_have_no_finite_estimate(orders):
    with pytest.raises(DataError, match="No finite estimate exists"):
        mle(br.Rankings.from_orderings(orders))


@pytest.mark.parametrize("outcomes", [["draw", "draw"], ["a", "draw"]])
def test_draws_that_explain_everything_have_no_finite_estimate(outcomes):
    with pytest.raises(DataError, match=r"No finite estimate exists for .*draws"):
        mle(br.Rankings.from_pairs(pd.DataFrame({"a": "A", "b": "B", "outcome": outcomes})))


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("", {"players": 12, "contests": 15, "size": 2, "seed": 1088}),
        ("x1", {"players": 13, "contests": 11, "size": (2, 4), "seed": 84}),
    ],
)
def test_strengths_and_draws_that_run_off_together_are_not_reported(formula, settings):
    with pytest.raises(DataError, match="No finite estimate exists"):
        mle(league(ties=0.3, strength_sd=2, **settings), formula, likelihood="pairwise")


@pytest.mark.parametrize("likelihood", ["ranking", "pairwise"])
@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda frame: -frame["rank"], "No finite estimate exists for .*'odd'.*separation"),
        (lambda frame: frame.index == 0, "No finite estimate exists for 'odd':.*separation"),
        (lambda frame: frame["item"].factorize()[0], "'odd' never changes for an item"),
        (
            lambda frame: frame["item"].factorize()[0] + frame["contest"].factorize()[0],
            "No estimate exists for 'odd':",
        ),
    ],
    ids=["the result", "one winner", "fixed", "age"],
)
def test_a_term_without_an_estimate_is_named(likelihood, column, message):
    data = br.Rankings.from_long(league().to_frame().assign(odd=column))
    with pytest.raises(DataError, match=message):
        mle(data, "x1 + odd", likelihood=likelihood)


def test_one_outlier_is_not_taken_for_separation():
    frame = league().to_frame()
    frame.loc[0, "x1"] = 1e7
    outlying = mle(br.Rankings.from_long(frame), "x1").effects()
    expected = mle(br.Rankings.from_long(frame[1:]), "x1").effects()
    pd.testing.assert_frame_equal(outlying, expected, rtol=1e-4)


@pytest.mark.parametrize("method", ["mle", "map"])
def test_a_change_of_unit_rescales_the_effect_and_nothing_else(method):
    frame = league(players=2, size=2, contests=5000).to_frame()
    plain, scaled = (
        br.BradleyTerry("x1").fit(br.Rankings.from_long(frame.assign(x1=x1)), method=method)
        for x1 in (frame["x1"], 4000 * frame["x1"] + 1e9)
    )
    np.testing.assert_allclose(4000 * scaled.effects().iloc[0, :4], plain.effects().iloc[0, :4])
    pd.testing.assert_frame_equal(scaled.strengths(), plain.strengths())


def test_groups_are_refused_with_a_remedy():
    data = br.Rankings.from_long(league().to_frame().eval("kart = x2 > 0"))
    with pytest.raises(ModelError, match=r"'kart'.*C\(\)"):
        mle(data, groups=["kart"])


@pytest.mark.parametrize("method", ["mle", "map"])
def test_too_few_games_are_pointed_out_and_many_are_not(method):
    model = br.BradleyTerry("x1")
    with pytest.warns(ConvergenceWarning, match="too few games per item"):
        fit = model.fit(br.simulate.racing(seed=1)[0], method=method)
    assert not fit.diagnose().ok
    assert "too few games" in repr(fit)
    with warnings.catch_warnings(action="error"):
        assert model.fit(league(), method=method).diagnose().ok


def test_the_biases_of_the_thesis_are_reproduced():
    model = br.BradleyTerry("x1 + x2 + x3 + x4 + x5", likelihood="pairwise")
    samples = [br.simulate.racing(seed=seed)[0] for seed in range(50)]
    free, mode = (
        np.mean([model.fit(data, method).effects().loc["x1", "estimate"] - 1 for data in samples])
        for method in ("mle", "map")
    )
    assert free == pytest.approx(0.53, abs=0.1)
    assert mode < -0.2


@pytest.mark.parametrize("method", ["mle", "map"])
def test_memory_is_linear_in_players_and_in_a_contests_size(method):
    def peak(**settings):
        data = league(strength_sd=2, **settings)
        tracemalloc.start()
        br.BradleyTerry("x1").fit(data, method=method)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak()  # compiles
    assert peak(players=20000, games=3) < 15 * peak(players=2000, games=3)
    assert peak(players=5000, size=5000, games=6) < 15 * peak(players=500, size=500, games=6)


def test_mle_and_map_load_no_heavy_library():
    script = """
import sys, bayesrank as br
data = br.simulate.racing(players=12, games=30, seed=1)[0]
for method in ("mle", "map"):
    br.BradleyTerry("x1").fit(data, method=method).strengths()
heavy = {"pymc", "pytensor", "nutpie", "arviz", "xarray", "scipy.stats", "scipy.optimize"}
print(*heavy & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.split() == []
