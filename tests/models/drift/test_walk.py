"""Times, and the walk's prior."""

import numpy as np
import pandas as pd
import pytest

import bayesrank as br
from bayesrank.errors import DataError, ModelError
from bayesrank.terms.walk import Walk

DATES = pd.to_datetime(["2021-01-15", "2021-07-20", "2021-07-20", "2023-03-14", "2024-01-15"])


def matches(times, **options):
    frame = pd.DataFrame({"winner": [*"abcab"], "loser": [*"bcdca"], "when": times})
    return br.Rankings.from_pairs(frame, **options)


@pytest.mark.parametrize(
    "times",
    [
        DATES.strftime("%Y-%m-%d"),
        DATES.strftime("%d/%m/%Y"),
        DATES.strftime("%B %d, %Y"),
        DATES.strftime("%Y%m%d").astype(int),
        DATES.strftime("%Y%m%d"),
        DATES.date,
        DATES.tz_localize("Asia/Seoul"),
    ],
)
def test_dates_may_be_written_in_any_usual_way(times):
    walk = Walk.of(matches(times), "When")
    assert walk.sd_label == "sd(drift per year)"
    np.testing.assert_array_equal(walk.clock.labels(walk.times[walk.codes]), DATES.repeat(2))


def test_seasons_count_as_their_first_years():
    walk = Walk.of(matches(["1998/99", "1999/00", "1999-2000", "2001/02", "2002/03"]), "when")
    assert walk.moments.tolist() == [1998, 1999, 2001, 2002]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["01/02/2024", "02/03/2024"] * 2 + ["03/04/2024"], "order of day and month"),
        (["2024-01-01"] * 4 + ["soon"], "'soon' in row"),
        ([1, 2, np.nan, 4, 5], "no time in row"),
        ([7] * 5, "nothing can show a change"),
    ],
)
def test_bad_times_are_refused_with_their_cause(times, cause):
    with pytest.raises(DataError, match=cause):
        br.BradleyTerry(drift="when").fit(matches(times), "laplace")


def test_a_contest_has_one_time():
    frame = pd.DataFrame({"contest": [1, 1, 2, 2], "item": [*"abab"], "rank": [1, 2, 2, 1]})
    with pytest.raises(DataError, match="Contest '2' has more than one 'day'"):
        Walk.of(br.Rankings.from_long(frame.assign(day=[1, 1, 2, 3])), "day")


def test_contests_without_a_time_can_be_left_out():
    data = matches([1, 2, np.nan, 4, 5], missing="drop")
    assert br.BradleyTerry(drift="when").usable(data).n_contests == 4


@pytest.mark.parametrize("method", ["mle", "map", "mcem"])
def test_point_estimates_refuse_drift(method):
    with pytest.raises(ModelError, match='Use method="nuts" or method="laplace"'):
        br.BradleyTerry(drift="when").fit(matches(DATES), method)


def test_the_prior_at_any_times_is_brownian_motion():
    walk = Walk.of(matches([1.0, 2.5, 2.5, 6.0, 9.0]), "when")
    covariance = walk.of_nodes @ np.linalg.inv(walk.precision().toarray()) @ walk.of_nodes.T
    since = walk.times - walk.times[walk.starts[walk.item]]
    same = walk.item[:, None] == walk.item
    np.testing.assert_allclose(covariance, same * np.minimum.outer(since, since), atol=1e-12)

    times = np.array([-2.0, 1.0, 3.3, 6.0, 8.9, 20.0])
    weights, variance = walk.bridge(np.zeros(6, int), times)
    np.testing.assert_allclose(np.diag(weights @ covariance @ weights.T) + variance, abs(times - 1))


@pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")
def test_a_static_fit_of_dated_data_says_what_it_averages():
    sentence = br.BradleyTerry().fit(matches(DATES), "laplace").choices[-1]
    assert "from 2021-01-15 to 2024-01-15" in sentence
    assert 'drift="when"' in sentence
    assert not br.BradleyTerry().remarks(matches([1, 2, 3, 4, 5]))


def test_a_long_walk_is_not_sampled_by_default():
    model = br.BradleyTerry(drift="date")
    assert model.default_method(br.simulate.drifting(seed=1)[0])[0] == "nuts"
    assert model.default_method(br.simulate.drifting(players=300, seed=1)[0])[0] == "laplace"
