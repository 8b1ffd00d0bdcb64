import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import bayesrank as br
from bayesrank.inference.joint_mode import pooled_objective
from bayesrank.numerics.coarse_preconditioner import CoarseGrid
from bayesrank.numerics.information import Information
from bayesrank.terms.scores import lay_out

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")


def ladder(players, seed=1):
    """Each player meets the next three; the labels say nothing of the order."""
    rng = np.random.default_rng(seed)
    a = np.repeat(np.arange(players - 3), 24)
    b, x = a + rng.integers(1, 4, len(a)), rng.normal(size=len(a))
    strength, label = rng.normal(0, 0.5, players), rng.permutation(players)
    won = strength[a] - strength[b] + x > rng.logistic(size=len(a))
    frame = pd.DataFrame({"a": label[a], "b": label[b], "a_x": x, "outcome": won * 1})
    return frame.sample(frac=1, random_state=seed)


@given(st.integers(0, 999), st.sampled_from(["fixed", "random"]), st.integers(1, 2))
def test_items_that_meet_are_in_neighbouring_layers(seed, matchmaking, team_size):
    data, _ = br.simulate.racing(
        players=60, games=2, size=2, team_size=team_size, matchmaking=matchmaking, seed=seed
    )
    layer = CoarseGrid(*lay_out(data, br.BradleyTerry("x1").design(data)), data.n_items).of_items
    entered = pd.Series(layer[data.item]).groupby(data.contest)
    assert (entered.max() - entered.min()).max() == 1
    assert set(layer) == set(range(layer.max() + 1))


def test_a_longer_ladder_takes_no_more_steps():
    def steps(players):
        data = br.Rankings.from_pairs(ladder(players))
        model = br.BradleyTerry("x")
        likelihood = pooled_objective(model, data, model.design(data))
        exact, products = likelihood.information(np.zeros(len(likelihood.unit))), []
        counted = Information(
            lambda vector: products.append(1) or exact.times(vector),
            *(exact.noise, exact.diagonal, exact.cost, exact.coarse_grid),
        )
        right = exact.noise(np.random.default_rng(1))
        np.testing.assert_allclose(exact.times(counted.solve(right)), right, atol=1e-5)
        return len(products)

    assert steps(3000) < 1.2 * steps(300)


@pytest.mark.parametrize("seed", range(4))
def test_the_maximum_of_a_long_ladder_is_found_and_not_taken_for_an_asymptote(seed):
    frame = ladder(3000, seed)
    fit = br.BradleyTerry("x").fit(br.Rankings.from_pairs(frame), "mle")
    strength = pd.Series(fit.point[:-1], fit.data.items.astype(int))
    finite = frame[["a", "b"]].isin(strength.index[fit.limit == 0]).all(axis=1)
    a, b, x, won = frame[finite].to_numpy().T
    residual = won - expit(strength[a].to_numpy() - strength[b].to_numpy() + fit.point[-1] * x)
    score = pd.Series(np.append(residual, -residual)).groupby(np.append(a, b)).sum()
    assert fit.diagnose().ok
    assert max(score.abs().max(), abs(residual @ x)) < 1e-6


@pytest.mark.parametrize("orders", [2, 4])
def test_nor_is_that_of_a_steep_ladder_with_ties_and_unlike_weights(orders):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        rung = np.repeat(np.arange(194), 10)[:, None]
        item = rung + np.argsort(rng.random((len(rung), 7)))[:, :6]
        x = rng.normal(size=item.shape)
        score = np.round(item + x + rng.gumbel(size=item.shape))
        frame = pd.DataFrame({"item": item.ravel(), "x": x.ravel(), "score": score.ravel()})
        frame["contest"] = frame.index // 6
        frame["count"] = np.repeat(10 ** rng.uniform(-orders, orders, len(rung)), 6)
        data = br.Rankings.from_long(frame, score="score", weight="count")
        effect = br.BradleyTerry("x").fit(data, "mle").effects().loc["x", "estimate"]
        assert 0.8 < effect < 1.8


@pytest.mark.parametrize("seed", range(3))
def test_a_term_that_separates_is_still_refused_on_a_long_ladder(seed):
    frame = ladder(1000, seed)
    frame["a_rare"] = (frame["outcome"] == 1) & (np.arange(len(frame)) < 20)
    with pytest.raises(br.BayesRankError, match="No finite estimate exists for 'rare"):
        br.BradleyTerry("x + rare").fit(br.Rankings.from_pairs(frame.astype(float)), "mle")
