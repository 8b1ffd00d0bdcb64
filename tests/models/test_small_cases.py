"""Small inputs with known right answers, across all models and point methods."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bayesrank as br

POOLED = {method: (br.BradleyTerry(), method) for method in ("map", "mcem")}
UNPOOLED = {
    "mle": (br.BradleyTerry(), "mle"),
    "pairwise": (br.BradleyTerry(likelihood="pairwise"), "mle"),
    "thurstone": (br.Thurstone(likelihood="pairwise", heterogeneous=False), "mle"),
}
METHODS = POOLED | UNPOOLED | {"iterative": (br.PlackettLuceMixture(), "iterative")}
MODELS = [br.BradleyTerry, br.ConditionalPairwise, br.Thurstone, br.PlackettLuceMixture]
TEN = list("jcafhbdige")


@pytest.fixture(autouse=True)
def _so_few_results_are_warned_of():
    warnings.simplefilter("ignore", br.BayesRankWarning)


def fitted(name, data):
    model, method = METHODS[name]
    return model.fit(data, method, **({"seed": 1} if method == "mcem" else {}))


@pytest.mark.parametrize("name", POOLED)
@pytest.mark.parametrize("ranks", [[1, None, None], [1, 2, 2, 2, 2], [0, 0, 1, 2, 3], [1, 2]])
def test_one_contest_gives_its_order_with_ties_equal(name, ranks):
    items = TEN[: len(ranks)]
    data = br.Rankings.from_long(pd.DataFrame({"contest": 1, "item": items, "rank": ranks}))
    table = fitted(name, data).strengths().loc[items]
    blocks = table["estimate"].groupby(pd.Series(ranks, items, float).fillna(99))
    assert (np.diff(blocks.mean()) < 0).all()
    assert (blocks.max() - blocks.min()).max() < 0.25 * table["sd"].mean()


@pytest.mark.parametrize("name", ["map", pytest.param("mcem", marks=pytest.mark.examples)])
def test_four_referees_who_agree_give_their_order(name):
    assert list(fitted(name, br.Rankings.from_orderings([TEN] * 4)).strengths().index) == TEN


@pytest.mark.parametrize("name", UNPOOLED)
@pytest.mark.parametrize("orderings", [[["A", "B"]], [TEN] * 4])
def test_mle_has_no_estimate_where_no_result_is_contradicted(name, orderings):
    with pytest.raises(br.BayesRankError, match="No finite estimate exists"):
        fitted(name, br.Rankings.from_orderings(orderings))


@pytest.mark.parametrize("name", POOLED | UNPOOLED)
def test_ties_of_two_and_four_give_finite_intervals(name):
    orders = (np.random.default_rng(seed).permutation(8).tolist() for seed in range(30))
    data = br.Rankings.from_orderings([[set(p[:2]), p[2], set(p[3:7]), p[7]] for p in orders])
    assert np.isfinite(fitted(name, data).strengths()[["lower", "upper"]]).all(axis=None)


@pytest.mark.parametrize("name", METHODS)
def test_an_item_that_has_won_everything_is_the_favourite(name):
    rng = np.random.default_rng(1)
    data = br.Rankings.from_orderings([[0, *rng.permutation(9) + 1] for _ in range(200)])
    p_win = fitted(name, data).predict(data.items)["p_win"]
    assert p_win.iloc[0] > 0.9
    assert p_win.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", METHODS)
def test_leagues_that_never_meet_are_said_not_to_compare(name):
    data = br.Rankings.from_orderings([list(pair) for pair in ("ab", "ba", "cd", "dc")] * 20)
    assert "cannot be compared" in str(fitted(name, data))


@pytest.mark.parametrize("name", POOLED | UNPOOLED)
def test_a_covariate_in_the_thousands_rescales_its_effect_alone(name):
    rng = np.random.default_rng(1)
    x = rng.normal(size=5_000)
    won = (rng.logistic(size=5_000) < 0.3 + x).astype(int)

    def fit(unit):
        frame = pd.DataFrame({"a": "p", "b": "q", "outcome": won, "a_x": unit * x})
        model, method = METHODS[name]
        options = {"seed": 1} if method == "mcem" else {}
        return replace(model, formula="x").fit(br.Rankings.from_pairs(frame), method, **options)

    small, large = fit(1), fit(4_000)
    effects = small.effects()["estimate"]["x"], 4_000 * large.effects()["estimate"]["x"]
    assert effects[0] == pytest.approx(effects[1], rel=0.01)
    np.testing.assert_allclose(
        small.strengths()["estimate"], large.strengths()["estimate"], 0, 0.01
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("term", "message"),
    [("track", "'track' is the same for all.*cannot matter"), ("x", "'x' is empty in row 2")],
)
def test_every_model_names_a_covariate_that_it_cannot_use(model, term, message):
    frame = pd.DataFrame(
        {"contest": [1, 1, 2, 2], "item": list("abab"), "rank": [1, 2, 2, 1], "x": [1, 2, None, 3]}
    )
    with pytest.raises(br.DataError, match=message):
        model(term).fit(br.Rankings.from_long(frame.assign(track=10 * frame["contest"])))
