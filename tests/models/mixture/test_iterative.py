import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln

import bayesrank as br
from bayesrank.models.mixture import detector as iterative
from bayesrank.models.mixture import iterative as mixture_iterative
from bayesrank.models.mixture.detector import Round, detect

MODEL = br.PlackettLuceMixture()


def as_in_the_article(order):
    """Referees by places. The fit is the minorise-maximise recursion of Hunter (2004)."""
    trusted = np.ones(len(order), bool)
    while True:
        worth, kept = np.ones(order.max() + 1), order[trusted]
        for _ in range(3000):
            inverse = 1 / np.cumsum(worth[kept][:, ::-1], axis=1)[:, ::-1]
            inverse[:, -1] = 0
            exposure = np.bincount(kept.ravel(), inverse.cumsum(axis=1).ravel())
            worth = np.bincount(kept[:, :-1].ravel(), minlength=len(worth)) / exposure
        picks = worth[order] / np.cumsum(worth[order][:, ::-1], axis=1)[:, ::-1]
        log_ratio = np.log(picks).sum(axis=1) + gammaln(order.shape[1] + 1)
        if ((log_ratio >= 0) == trusted).all():
            return log_ratio, np.log(worth) - np.log(worth).mean()
        trusted = log_ratio >= 0


@pytest.mark.parametrize("seed", range(3))
def test_it_equals_the_articles_algorithm_written_plainly(seed):
    data, _ = br.simulate.referees(seed=seed)
    log_ratio, strengths = as_in_the_article(data.item.reshape(-1, 5))
    fit = MODEL.fit(data, "iterative")
    table = fit.referees()
    assert list(table.columns) == ["log_ratio", "verdict", "contests", "agreement"]
    assert table["log_ratio"].to_numpy() == pytest.approx(log_ratio, abs=1e-3)
    assert ((table["verdict"] == "semi-referee") == (log_ratio < 0)).all()
    assert fit.strengths()["estimate"][data.items].to_numpy() == pytest.approx(strengths, abs=1e-3)
    assert fit.shares()["estimate"]["semi-referee"] == pytest.approx((log_ratio < 0).mean())
    assert fit.diagnose().ok


def test_effects_errors_and_moves_are_those_of_maximum_likelihood():
    options = {"items_per_referee": 4, "rankings_per_referee": 3, "ties": 0.1}
    data, _ = br.simulate.referees(effects=[1.0], seed=1, **options)
    fit = br.PlackettLuceMixture("x1").fit(data, "iterative")
    cleared = (fit.referees()["verdict"] == "referee").to_numpy()
    kept = br.BradleyTerry("x1").fit(data.subset(cleared[data.referee]), "mle")
    pd.testing.assert_frame_equal(fit.effects(), kept.effects(), atol=1e-4)
    ours, theirs = (each.strengths().drop(columns="contests") for each in (fit, kept))
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-4)
    moves = fit.rank_moves(br.BradleyTerry("x1").fit(data, "mle"))
    assert fit.rank_moves().to_numpy() == pytest.approx(moves.to_numpy(), abs=1e-4)


def test_four_referees_who_agree_leave_no_finite_estimate_but_their_order():
    order = list("jihgfedcba")
    with pytest.warns(br.BayesRankWarning, match="no finite estimate"):
        fit = MODEL.fit(br.Rankings.from_orderings([order] * 4), "iterative")
    assert list(fit.strengths().index) == order
    assert not np.isfinite(fit.strengths()["estimate"]).any()
    assert set(fit.referees()["verdict"]) == {"referee"}


def test_an_item_that_only_the_accused_ranked_has_no_strength():
    lists = [list("abcd"), list("bacd"), list("abdc"), list("acbd")] * 5 + [list("dczba")]
    with pytest.warns(br.BayesRankWarning, match="no finite estimate exists for 'z'"):
        fit = MODEL.fit(br.Rankings.from_orderings(lists), "iterative")
    assert fit.referees()["verdict"].iloc[-1] == "semi-referee"
    assert np.isnan(fit.strengths()["estimate"]["z"])


def test_its_summary_counts_each_referee_of_a_weighted_row():
    orders = [list("ABCD"), list("BACD"), list("ABDC"), list("ACBD"), list("DCBA")]
    frame = pd.DataFrame(
        [
            (n, item, rank, [20, 6, 6, 5, 3][n])
            for n, order in enumerate(orders)
            for rank, item in enumerate(order, 1)
        ],
        columns=["contest", "item", "rank", "n"],
    )
    fit = MODEL.fit(br.Rankings.from_long(frame, weight="n"), "iterative")
    assert "calls 3 of 40 referees random" in fit.diagnose().summary


def test_rankings_that_cancel_accuse_nobody():
    fit = MODEL.fit(br.Rankings.from_orderings([["a", "b"], ["b", "a"]]), "iterative")
    assert set(fit.referees()["verdict"]) == {"referee"}


def test_a_cycle_ends_and_names_who_is_unsettled(monkeypatch):
    def flipping(panel, predictor, design, trusted, before):
        real = iterative.judge(panel, predictor, design, trusted, before)
        log_ratio = np.ones(len(trusted))
        log_ratio[:2] = -1, -1 if trusted[1] else 1
        return Round(trusted, real.optimum, log_ratio)

    monkeypatch.setattr(mixture_iterative, "judge", flipping)
    with pytest.warns(br.BayesRankWarning, match="cycles without settling on 'r002'\\."):
        fit = MODEL.fit(br.simulate.referees(seed=1)[0], "iterative")
    assert fit.rounds == 3
    assert not fit.diagnose().ok


def test_rounds_that_never_repeat_are_cut_off():
    rng = np.random.default_rng(0)
    found = detect(lambda trusted, _: Round(trusted, None, rng.normal(size=60)), 60)
    assert found.rounds == iterative.MOST_ROUNDS
    assert found.unsettled.any()


def test_referees_in_reverse_are_all_found_as_in_the_articles_table():
    data, truth = br.simulate.referees(worths=4.0 ** np.arange(8), semi=0, reversed=20, seed=1)
    verdict = MODEL.fit(data, "iterative").referees()["verdict"]
    assert (verdict[truth.classes == "reversed"] == "semi-referee").all()


def test_what_it_cannot_do_is_refused():
    data, _ = br.simulate.referees(seed=1)
    with pytest.raises(br.BayesRankError, match="only one taste"):
        br.PlackettLuceMixture(tastes=2).fit(data, "iterative")
    with pytest.raises(br.BayesRankError, match="no threshold"):
        MODEL.fit(data, "iterative").referees(0.9)


def test_it_does_not_import_pymc():
    program = (
        "import sys, bayesrank as br\n"
        "br.PlackettLuceMixture().fit(br.simulate.referees(seed=1)[0], 'iterative').referees()\n"
        "assert not {'pymc', 'pytensor', 'xarray', 'arviz'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
