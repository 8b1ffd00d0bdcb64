from dataclasses import replace

import numpy as np
import pytest

import bayesrank as br
from bayesrank.terms.design import build_design

DATA, _ = br.simulate.racing(
    players=10, games=40, size=2, matchmaking="random", effects=[0.7], strength_sd=0.5, seed=1
)
WINNER, LOSER = 100, 101


def typed(value, *entries, column=None):
    x = (DATA.covariates["x1"] if column is None else column).copy()
    x[list(entries)] = value
    return replace(DATA, covariates=DATA.covariates.assign(x1=x))


@pytest.mark.parametrize(
    ("model", "method"),
    [
        *((br.BradleyTerry("x1"), method) for method in ("nuts", "laplace", "mle", "map", "mcem")),
        (br.BradleyTerry("scale(x1)"), "mle"),
        (br.ConditionalPairwise("x1"), "mle"),
        (br.Thurstone("x1", heterogeneous=False), "mle"),
    ],
)
def test_a_wild_cell_on_a_winner_changes_little(model, method):
    clean = model.fit(DATA, method, seed=1)
    with pytest.warns(br.BayesRankWarning, match=f"in row {DATA.row[WINNER]}, and from"):
        fit = model.fit(typed(9999, WINNER), method, seed=1)
    assert fit.diagnose().ok
    columns = ["estimate", "sd"]
    np.testing.assert_allclose(fit.effects()[columns], clean.effects()[columns], atol=0.04)
    assert fit.win_chances().step.item() == clean.win_chances().step.item()
    if isinstance(model, br.BradleyTerry):
        table = clean.strengths().estimate
        np.testing.assert_allclose(fit.strengths().estimate[table.index], table, atol=0.15)


@pytest.mark.parametrize(
    ("value", "entries"), [(9999, [LOSER]), (-999, [WINNER]), (99, [LOSER, 200, 301])]
)
def test_a_wild_cell_against_the_rest_is_refused_by_its_row(value, entries):
    with pytest.raises(br.DataError, match=f"'x1' is {value} in row {DATA.row[entries].min()}"):
        build_design(typed(value, *entries), "x1")


def test_a_wild_indicator_or_trait_is_refused():
    with pytest.raises(br.DataError, match=r"is 99 in row .* from 0 to 1 in the rest"):
        build_design(typed(99, LOSER, column=(DATA.covariates["x1"] > 1) * 1.0), "x1")
    with pytest.raises(br.DataError, match="is 9999 in row"):
        build_design(typed(9999, WINNER), "x1", roles={"x1": "trait"})


def test_a_log_makes_it_ordinary():
    data = typed(9999, LOSER, column=np.exp(2 * DATA.covariates["x1"]))
    assert build_design(data, "log(x1)").matrix.max() == np.log(9999)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.lognormal(5, 1.5, n).round(),
        lambda rng, n: 12_000 / rng.integers(1, 2000, n) ** 0.8,
        lambda rng, n: 1 / rng.dirichlet([2] * 10, n // 10).ravel(),
        lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.1),
        lambda rng, n: rng.poisson(0.2, n) * 1.0,
    ],
    ids=["tokens", "points", "odds", "mostly zero", "counts"],
)
def test_long_tails_are_not_refused(draw):
    for seed in range(20):
        x = draw(np.random.default_rng(seed), DATA.n_entries)
        np.testing.assert_array_equal(build_design(typed(0, column=x), "x1").matrix[:, 0], x)
