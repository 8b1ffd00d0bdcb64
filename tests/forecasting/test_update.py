import numpy as np
import pandas as pd
import pytest

import bayesrank as br
from bayesrank.inference.laplace import covariance, engine, long_walks
from tests.forecasting.leagues import league


def parts(frame, week):
    side = "side" if "side" in frame else None
    frames = frame[frame["week"] < week], frame[frame["week"] >= week], frame
    return [br.Rankings.from_long(each, side=side) for each in frames]


def assert_alike(one, other, sds):
    for table, expected in (one.strengths(), other.strengths()), (one.effects(), other.effects()):
        assert set(table.index) == set(expected.index)
        assert ((table["estimate"] - expected["estimate"]).abs() < sds * expected["sd"]).all()
        np.testing.assert_allclose(table["sd"][expected.index], expected["sd"], rtol=sds)


def test_a_loaded_fit_takes_new_items_levels_and_dates(tmp_path):
    old, new, whole = parts(league(draws=True), 27)
    model = br.BradleyTerry("scale(x) + C(tyre)", groups=["car"], drift="date")
    model.fit(old, "laplace").save(tmp_path / "fit.nc")
    updated = br.load(tmp_path / "fit.nc").update(new)
    assert updated.data.fingerprint == whole.fingerprint
    assert updated.data.n_items == old.n_items + 1
    assert_alike(updated, model.fit(whole, "laplace"), 0.1)
    updated.save(tmp_path / "fit.nc")
    assert br.load(tmp_path / "fit.nc").automatic == updated.automatic


def test_the_few_who_play_in_a_long_history_are_brought_up_to_date(monkeypatch):
    monkeypatch.setattr(long_walks, "LEAST_NODES", 100)
    monkeypatch.setattr(long_walks, "_WORK", 1)
    old, _ = br.simulate.drifting(players=100, months=41, games=2, seed=1)
    best = br.BradleyTerry().fit(old, "map").strengths().index[:3]
    wins = {"winner": "rookie", "loser": best.repeat(3), "date": old.column("date").max()}
    model = br.BradleyTerry(drift="date")
    fit = model.fit(old, "laplace")
    with monkeypatch.context() as patch:
        patch.delattr(covariance, "_random_root")  # the earlier remainders serve
        updated = fit.update(br.Rankings.from_pairs(pd.DataFrame(wins)))
    fresh = model.fit(updated.data, "laplace").strengths()
    np.testing.assert_allclose(updated.strengths()["sd"][fresh.index], fresh["sd"], rtol=0.1)
    assert ((updated.strengths()["estimate"] - fresh["estimate"]) / fresh["sd"]).abs().max() < 0.15


@pytest.mark.parametrize("unequal", [False, True])
def test_laplace_starts_where_the_fit_ended(unequal, monkeypatch):
    frame = league(team=2)
    frame = frame.drop(frame.index[:: 4 * 3]) if unequal else frame
    old, new, _ = parts(frame, 29)
    fit, starts, run = br.BradleyTerry("x", drift="week").fit(old, "laplace"), [], engine.Search.run

    def noted(self, start=None, *more, **options):
        starts.append((start, run(self, start, *more, **options)))
        return starts[-1][1]

    monkeypatch.setattr(engine.Search, "run", noted)
    fit.update(new)
    start, found = starts[0]
    assert np.abs(start.mean - found.mean).mean() < 0.25 * np.abs(found.mean).mean()
    np.testing.assert_allclose(start.sds, found.sds, rtol=0.3)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (br.BradleyTerry("x"), "map"),
        (br.Thurstone("x", likelihood="pairwise"), "mle"),
        (br.ConditionalPairwise("x"), "mle"),
    ],
)
@pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")
def test_other_methods_fit_all_the_contests(model, method):
    old, new, whole = parts(league(size=4), 20)
    updated, fresh = model.fit(old, method).update(new), model.fit(whole, method)
    pd.testing.assert_frame_equal(updated.effects(), fresh.effects(), rtol=1e-6)


def test_what_was_automatic_is_decided_again():
    def answers(referees, taste_sd):
        rng, lists = np.random.default_rng(len(referees)), []
        for _ in referees:
            taste = np.linspace(0, 1, 5) + taste_sd * rng.normal(size=5)
            lists += [list(np.argsort(taste + rng.gumbel(size=5))) for _ in range(6)]
        return br.Rankings.from_orderings(lists, np.repeat(referees, 6))

    old, new = answers(range(3), 0.0), answers(range(3, 15), 1.3)
    fit = br.BradleyTerry(fading=False).fit(old, "laplace")
    assert not fit.model.personal
    assert fit.update(new).model.personal
    plain = br.BradleyTerry(personal=False, fading=False)
    assert not plain.fit(old, "laplace").update(new).model.personal


def test_numbered_contests_go_on_and_a_repeat_of_the_old_ones_is_pointed_out():
    data = br.Rankings.from_orderings([["a", "b"], ["b", "a"], ["a", "b"]] * 5)
    fit = br.BradleyTerry().fit(data, "laplace")
    with pytest.warns(br.BayesRankWarning, match="count twice"):
        contests = fit.update(data).data.contests
    assert list(contests) == list(range(data.contests[0], data.contests[0] + 30))
    with pytest.raises(br.BayesRankError, match="not Rankings"):
        fit.update(data.to_frame())
