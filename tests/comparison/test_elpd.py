from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.backend import compilation
from bayesrank.comparison import units as units_module
from bayesrank.comparison.elpd import Elpd, deal
from bayesrank.comparison.refits import Refitting
from bayesrank.errors import ModelError

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def by_hand(fit):
    """Draws by contests: Plackett-Luce, for strict orders without covariates."""
    worth = np.exp(fit.draws("strength")[:, fit.data.item]).reshape(
        fit.n_draws, fit.data.n_contests, -1
    )
    return np.log(worth / np.cumsum(worth[..., ::-1], axis=2)[..., ::-1]).sum(axis=2)


def arviz_loo(logp):
    values = {"posterior": {"a": logp[None, :, 0]}, "log_likelihood": {"y": logp[None]}}
    return az.loo(az.from_dict(values), pointwise=True, reff=1.0)


def test_totals_and_differences_are_arviz_s(posterior, thurstone):
    fits = {"logit": posterior, "probit": thurstone}
    expected = az.compare({name: fit.loo() for name, fit in fits.items()}, round_to="none")
    table = br.compare(fits, refit=False).predictive
    assert list(table.index) == list(expected.index)
    columns = ["elpd", "se", "elpd_diff"]
    np.testing.assert_allclose(table[columns], expected[columns].astype(float), rtol=1e-6)
    # For differences alone, ArviZ divides the variance by n and not n - 1.
    np.testing.assert_allclose(table["diff_se"], expected["dse"].astype(float) * (60 / 59) ** 0.5)


def test_a_mixture_makes_the_referee_every_fit_s_unit(mixture, trusting, jury, monkeypatch):
    monkeypatch.setattr(units_module, "MOST_VALUES", 30_000)
    result = br.compare({"trusting": trusting, "mixture": mixture}, refit=False)
    per_referee = pd.DataFrame(by_hand(trusting).T).groupby(jury.referee).sum().to_numpy().T
    expected = arviz_loo(per_referee)
    assert (result.unit, result.recommended) == ("referee", "mixture")
    assert result.predictive.loc["trusting", "elpd"] == pytest.approx(expected.elpd)
    assert result.predictive.loc["trusting", "se"] == pytest.approx(expected.se)
    assert result.predictive.loc["mixture", "elpd"] == pytest.approx(mixture.loo().elpd)
    assert br.compare({"trusting": trusting}, refit=False).unit == "contest"


def test_units_line_up_however_the_referees_are_numbered(mixture, jury):
    renumbered = replace(jury, referee=jury.referee.max() - jury.referee)
    table = br.compare({"a": mixture, "b": replace(mixture, data=renumbered)}).predictive
    assert table["diff_se"].max() < 1e-9
    regrouped = replace(jury, referee=np.roll(jury.referee, 1))
    with pytest.raises(ModelError, match="different referees"):
        br.compare({"a": mixture, "b": replace(mixture, data=regrouped)})


def test_weights_count_identical_contests(trusting, mixture, jury):
    plain = replace(jury, has_referees=False)
    weight = 1.0 + np.arange(jury.n_contests) % 3
    copies = plain.subset(np.repeat(np.arange(jury.n_contests), weight.astype(int)))

    def compared(data):
        parts = {"data": data, "design": trusting.model.design(data)}
        fits = {"a": replace(trusting, **parts), "b": replace(mixture, **parts)}
        return br.compare(fits, refit=False)

    weighted, expanded = compared(replace(plain, weight=weight)), compared(copies)
    columns = ["elpd", "se", "elpd_diff", "diff_se"]
    pd.testing.assert_frame_equal(weighted.predictive[columns], expanded.predictive[columns])


def test_k_fold_agrees_with_a_sound_loo_and_compiles_nothing(trusting, mixture):
    fits = {"trusting": trusting, "mixture": mixture}
    loo, compiled = Elpd.by_loo(fits), len(compilation._compiled)
    chosen = np.arange(80) % 8 == 0
    doubted = replace(loo, is_high={"trusting": chosen, "mixture": np.zeros(80, bool)})
    refitted = doubted.refitted(fits, Refitting(10, 0, False))
    assert len(compilation._compiled) == compiled
    for name in fits:
        change = refitted.pointwise[name] - loo.pointwise[name]
        assert ((change != 0) == chosen).all()
        assert np.abs(change).max() < 0.4


@pytest.fixture(scope="module")
def sparse(sampled):
    """Eight groups that play twice: leaving out a contest changes much."""
    data, _ = br.simulate.racing(players=64, games=2, size=8, effects=(), strength_sd=4, seed=1)
    return sampled(br.BradleyTerry(), data)


def test_high_k_falls_back_to_refits_that_match_true_leave_one_out(sparse, sampled):
    exact = 0.0
    for contest in range(16):
        rest = sampled(sparse.model, sparse.data.subset(np.arange(16) != contest), draws=500)
        exact += np.log(np.exp(by_hand(replace(rest, data=sparse.data))[:, contest]).mean())
    loo, refitted = (br.compare({"a": sparse}, refit=r, folds=16).predictive for r in (False, True))
    assert "k-fold" in refitted.loc["a", "scored_by"]
    assert refitted.loc["a", "elpd"] == pytest.approx(exact, abs=2.5)
    assert abs(refitted.loc["a", "elpd"] - exact) < abs(loo.loc["a", "elpd"] - exact)


def test_high_k_without_refits_makes_the_verdict_provisional(sparse):
    assert "provisional" in br.compare({"a": sparse, "b": sparse}, refit=False).verdict


def test_a_refit_without_the_only_draw_still_gives_it_a_small_chance(sampled):
    frame = pd.DataFrame({"a": "x", "b": "y", "outcome": ["draw"] + ["a", "b"] * 20})
    fits = {"a": sampled(br.BradleyTerry(), br.Rankings.from_pairs(frame))}
    loo = replace(Elpd.by_loo(fits), is_high={"a": np.arange(41) == 0})
    assert 0.005 < np.exp(loo.refitted(fits, Refitting(10, 0, False)).pointwise["a"][0]) < 0.05


@given(st.integers(1, 5000), st.floats(0, 1), st.integers(2, 20))
def test_folds_hold_each_doubtful_unit_once_and_are_small(n_units, share, most):
    doubtful = np.arange(int(share * n_units))
    folds = deal(doubtful, n_units, Refitting(most, 0, False))
    assert sorted(unit for fold in folds for unit in fold) == list(doubtful)
    assert len(folds) <= most
    assert all(0 < len(fold) <= np.ceil(n_units / most) for fold in folds)


def test_a_few_high_k_among_thousands_cost_one_refit():
    assert len(deal(np.arange(20), 5000, Refitting(10, 0, False))) == 1
