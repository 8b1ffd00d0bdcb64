import contextlib

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import bayesrank as br
from bayesrank.errors import DataError, ModelError
from models.conditional import study
from tests.conditional_oracle import enumerated

FORMULA = "x1 + x2 + x3 + x4 + x5"


def mle(frame, formula="x1", nonnegative=False, **reading):
    data = frame if isinstance(frame, br.Rankings) else br.Rankings.from_long(frame, **reading)
    return br.ConditionalPairwise(formula, nonnegative).fit(data, method="mle")


@pytest.fixture(scope="module")
def league():
    return br.simulate.racing(players=120, games=5, effects=(1, -0.5, 0.2, 0, 0), ties=0.1, seed=1)[
        0
    ]


@pytest.fixture
def frame(league):
    return league.to_frame()


@pytest.mark.parametrize("case", ["conditional_racing", "conditional_f1"])
def test_equals_clogit(public_data, reference, case):
    expected = reference[case]
    fit = mle(br.read(public_data / expected["file"]), expected["formula"])
    assert fit.effects()["estimate"].to_dict() == pytest.approx(expected["effects"], abs=1e-8)
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-7)
    errors = fit.standard_errors()["inverse_information"].to_dict()
    assert errors == pytest.approx(expected["inverse_information_sd"], rel=1e-7)
    assert fit.pairs.informative == expected["informative_pairs"]


def test_the_estimate_and_its_errors_equal_enumeration(league):
    fit = mle(league, FORMULA)
    table, matrix = fit.effects(), league.covariates[list(fit.design.effect_names)].to_numpy()
    value, gradient, *middles = enumerated(league, matrix, table["estimate"].to_numpy())
    inverse = np.linalg.inv(middles[0])
    errors = np.sqrt([np.diag(inverse @ middle @ inverse) for middle in middles]).T
    assert np.abs(gradient).max() < 1e-6
    assert fit.log_likelihood == pytest.approx(value)
    np.testing.assert_allclose(fit.standard_errors(), errors[:, [0, 1, 2, 0]])
    np.testing.assert_allclose(table["sd"], errors.max(axis=1))
    np.testing.assert_allclose(np.diag(fit.covariance()), table["sd"] ** 2)
    assert np.linalg.eigvalsh(fit.covariance()).min() > 0


def test_intervals_cover_where_the_inverse_information_does_not():
    design = "30 players, 100 games of 20"
    covers = pd.DataFrame([row for seed in range(60) for row in study.coverage(seed, design)])
    assert 0.91 < covers["reported"].mean() < 0.99
    assert covers["inverse_information"].mean() < 0.8


def test_intervals_cover_for_a_level_that_three_entries_have():
    covers, by_sandwich = [], []
    for seed in range(80):
        frame = br.simulate.racing(players=15, size=15, games=20, seed=seed)[0].to_frame()
        chosen = np.random.default_rng(seed).choice(len(frame), 3, replace=False)
        with contextlib.suppress(DataError):  # now and then, separation
            fit = mle(frame.assign(rare=frame.index.isin(chosen)), "x1 + rare")
            estimate, sd, *_ = fit.effects().iloc[1]
            covers.append(abs(estimate) < 1.96 * sd)
            by_sandwich.append(abs(estimate) < 1.96 * fit.standard_errors().iloc[1, :3].max())
    assert len(covers) > 60
    assert np.mean(by_sandwich) < 0.95 <= np.mean(covers)
    errors = fit.standard_errors().iloc[1]
    widening = (errors["floor"] / errors["inverse_information"]) ** 2
    assert widening == pytest.approx(1 + (1 - 3 / 50) * (16 / 3 - 1), rel=0.01)


def test_weights_count_identical_contests(frame):
    frame["n"] = pd.factorize(frame["contest"])[0] % 3 + 1
    copies = frame.loc[frame.index.repeat(frame["n"])]
    copies["contest"] = (
        copies["contest"].astype(str) + "-" + copies.groupby(level=0).cumcount().astype(str)
    )
    weighted, repeated = mle(frame, FORMULA, weight="n"), mle(copies, FORMULA)
    pd.testing.assert_frame_equal(weighted.effects(), repeated.effects(), rtol=1e-7)
    pd.testing.assert_frame_equal(weighted.standard_errors(), repeated.standard_errors(), rtol=1e-7)
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood)


def numbers(fit):
    return fit.effects().drop(columns="role")


def test_two_items_that_meet_5000_times_with_covariates_in_the_thousands():
    frame = br.simulate.racing(players=2, size=2, games=5000, effects=(1,), seed=2)[0].to_frame()
    plain, large = mle(frame), mle(frame.assign(x1=3000 * frame["x1"] + 9000))
    assert plain.effects().loc["x1", "lower"] < 1 < plain.effects().loc["x1", "upper"]
    np.testing.assert_allclose(numbers(large) * [3000, 3000, 3000, 3000, 1], numbers(plain))
    assert large.log_likelihood == pytest.approx(plain.log_likelihood)


def test_many_levels_equal_their_indicator_columns(frame):
    rng = np.random.default_rng(1)
    kart = pd.Series(rng.integers(30, size=len(frame)))
    fit = mle(frame.assign(kart=kart), "x1 + C(kart, reference=0)")
    dummies = pd.get_dummies(kart, prefix="k", drop_first=True, dtype=float)
    expected = mle(frame.join(dummies), " + ".join(["x1", *dummies]))
    assert not isinstance(fit.design.matrix, np.ndarray)
    np.testing.assert_allclose(numbers(fit), numbers(expected), atol=1e-8)


def test_nonnegative_effects_have_one_sided_tests(league):
    table = mle(league, "x1 + x2", nonnegative=True).effects()
    assert table.loc["x2", ["estimate", "lower", "p_value"]].tolist() == [0, 0, 1]
    estimate, sd, p_value = table.loc["x1", ["estimate", "sd", "p_value"]]
    assert estimate == pytest.approx(mle(league).effects().loc["x1", "estimate"])
    assert p_value == pytest.approx(norm.sf(estimate / sd), rel=1e-9, abs=0)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_one_at_a_time_equals_separate_fits(frame, nonnegative):
    data = br.Rankings.from_long(frame.assign(tyre=np.digitize(frame["x3"], [-0.5, 0.5])))
    terms = ["x1", "x2", "C(tyre)"]
    table = br.ConditionalPairwise(" + ".join(terms), nonnegative).one_at_a_time(data)
    expected = pd.concat([numbers(mle(data, term, nonnegative)) for term in terms])
    pd.testing.assert_frame_equal(table, expected)


def test_correlations_are_the_covariates():
    data, _ = br.simulate.racing(players=3000, seed=1)
    expected = 0.5 ** np.abs(np.subtract.outer(range(5), range(5)))
    np.testing.assert_allclose(
        br.ConditionalPairwise(FORMULA).correlations(data), expected, atol=0.05
    )


def test_held_out_log_likelihood(league):
    fit, other = mle(league), br.simulate.racing(players=30, seed=5)[0]
    effects = fit.effects()["estimate"].to_numpy()
    expected = enumerated(other, other.covariates[["x1"]].to_numpy(), effects)[0]
    assert fit.held_out_log_likelihood(other) == pytest.approx(expected)


def test_the_diagnosis_counts_what_is_left_out(league):
    fit = mle(league)
    assert fit.diagnose().ok
    assert f"only one winner ({fit.pairs.one_sided})" in repr(fit)
    assert fit.pairs.tied_meetings > 0
    for call, remedy in ((fit.strengths, "BradleyTerry"), (fit.loo, "held_out_log_likelihood")):
        with pytest.raises(ModelError, match=remedy):
            call()


@pytest.mark.parametrize("method", ["mle", "nuts"])
@pytest.mark.parametrize(
    ("column", "message"),
    [
        (
            lambda f: pd.factorize(f["item"])[0],
            "'z' never changes for an item, so it cannot matter",
        ),
        (lambda f: pd.factorize(f["contest"])[0], "'z' is the same for all sides in each contest"),
        (
            lambda f: 0.1 * pd.factorize(f["item"])[0] + 0.7 * pd.factorize(f["contest"])[0],
            "difference in 'z' never changes",
        ),
    ],
)
def test_a_covariate_that_cancels_is_named(frame, method, column, message):
    data = br.Rankings.from_long(frame.assign(z=column))
    with pytest.raises(DataError, match=message):
        br.ConditionalPairwise("x1 + z").fit(data, method)


def test_terms_that_change_together_are_named(frame):
    frame["z"] = frame["x2"] + pd.factorize(frame["item"])[0]
    with pytest.raises(DataError, match="terms 'x2', 'z' are collinear"):
        mle(frame, "x1 + x2 + z")


@pytest.mark.parametrize(
    ("winners", "losers", "message"),
    [("ABC", "BCA", "No pair of items meets twice"), ("AAA", "BBB", "same one wins every time")],
)
def test_no_rematch_points_to_bradley_terry(winners, losers, message):
    pairs = pd.DataFrame({"a": list(winners), "b": list(losers), "outcome": "a", "a_x1": [1, 2, 4]})
    with pytest.raises(DataError, match=f"{message}.*BradleyTerry"):
        mle(br.Rankings.from_pairs(pairs))


@pytest.mark.parametrize(
    ("column", "formula", "named"),
    [
        (lambda f: -f["rank"], "z", "'z'"),
        (lambda f: 1000.0 * (f["rank"] == 1) * (f.index < 100), "x1 + z + x2", "'z'"),
        (lambda f: f["x2"] + (f["rank"] == 1), "x1 + x2 + z", "'x2', 'z'"),
    ],
)
def test_separation_names_the_term(frame, column, formula, named):
    with pytest.raises(DataError, match=f"No finite estimate exists for {named}:.*nuts"):
        mle(frame.assign(z=column), formula)


def test_separation_downwards_stops_at_zero_if_nonnegative(frame):
    fit = mle(frame.assign(z=frame["rank"]), "x1 + z", nonnegative=True)
    assert fit.effects().loc["z", "estimate"] == 0


def test_teams_fractional_weights_and_an_empty_formula_are_refused(frame):
    with pytest.raises(DataError, match="cannot take teams"):
        mle(br.simulate.racing(players=24, size=2, team_size=2, seed=1)[0])
    with pytest.raises(DataError, match=r"weight 0\.5.*whole number"):
        mle(frame.assign(n=0.5), weight="n")
    with pytest.raises(ModelError, match="needs a formula"):
        br.ConditionalPairwise("")
