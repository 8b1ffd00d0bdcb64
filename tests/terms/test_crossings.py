import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import bayesrank as br
from bayesrank.terms.design import Encoder, build_design

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")
LOG_4 = np.log(4)


def two_regions():
    """The north prefers x by 40 to 10, and the south prefers y by as much."""
    rows = [("x", "y", o, r, t) for r, t in [("north", 14), ("south", 10)] for o in "ab"]
    frame = pd.DataFrame(rows, columns=["a", "b", "outcome", "region", "latitude"])
    return br.Rankings.from_pairs(
        frame.loc[frame.index.repeat([40, 10, 10, 40])].reset_index(drop=True)
    )


def trial(present, seed=0, contests=150):
    """Rankings of three varieties; `present` lists those grown in each country."""
    rng, rows = np.random.default_rng(seed), []
    worth = rng.normal(0, 0.6, (10, len(present)))
    for contest in range(contests * len(present)):
        country = min(contest // contests + (contest % 5 == 0), len(present) - 1)
        grown = rng.choice(present[country], 3, replace=False)
        scores, latitude = worth[grown, country] + rng.gumbel(size=3), rng.normal(12 + country)
        rows += [
            (contest, f"v{v}", s, f"c{country}", latitude)
            for v, s in zip(grown, scores, strict=True)
        ]
    frame = pd.DataFrame(rows, columns=["contest", "variety", "score", "country", "latitude"])
    frame["rain"] = rng.normal(100, 5, len(frame))
    frame["kind"] = np.where(frame.variety < "v2", "early", "late")
    frame["wet"] = frame.contest % 2 == 0
    return br.Rankings.from_long(frame, item="variety", score="score")


def separately(data, country):
    part = data.subset(data.column("country").to_numpy()[data.starts[:-1]] == country)
    frame = part.to_frame()
    return (
        br.BradleyTerry()
        .fit(br.Rankings.from_long(frame, item="variety"), "mle")
        .strengths()
        .estimate
    )


@pytest.mark.parametrize(
    ("model", "method"),
    [
        *(
            (br.BradleyTerry("C(item):region"), m)
            for m in ("mle", "map", "mcem", "laplace", "nuts")
        ),
        (br.ConditionalPairwise("C(item):region"), "mle"),
    ],
)
def test_two_regions_differ_by_log_16(model, method):
    fit = model.fit(two_regions(), method, seed=1)
    ((name, effect),) = fit.effects().iterrows()
    assert name == "C(item)[T.y]:region[T.south]"
    assert effect.estimate == pytest.approx(2 * LOG_4, abs=0.2)
    assert effect.sd == pytest.approx(0.5, abs=0.04)
    if isinstance(model, br.BradleyTerry):
        np.testing.assert_allclose(fit.strengths().estimate, 0, atol=0.02)
        south = fit.strengths(at={"region": "south"}, reference="x").loc["y"]
        assert south.estimate == pytest.approx(LOG_4, abs=0.12)


def test_thurstone_gives_the_contrast_on_its_own_scale():
    fit = br.Thurstone("C(item):region", heterogeneous=False).fit(two_regions(), "mle")
    assert fit.effects().estimate.item() == pytest.approx(2 * 0.8416, abs=1e-3)  # Φ(0.8416) = 0.8
    np.testing.assert_allclose(fit.strengths().estimate, 0, atol=1e-6)


def test_a_number_is_centred():
    fit = br.BradleyTerry("C(item):latitude").fit(two_regions(), "mle")
    assert fit.effects().estimate.item() == pytest.approx(-2 * LOG_4 / 4)
    for at, lead in [(None, 0), ({"latitude": 12}, 0), ({"latitude": 10}, LOG_4)]:
        assert fit.strengths(at=at, reference="x").estimate["y"] == pytest.approx(lead, abs=1e-6)


def test_the_leaderboard_is_the_average_of_separate_fits():
    data = trial([range(5)] * 3)
    fit = br.BradleyTerry("variety:country").fit(data, "mle")
    apart = pd.DataFrame({country: separately(data, country) for country in ("c0", "c1", "c2")})
    shares = data.column("country").value_counts(normalize=True)
    np.testing.assert_allclose(fit.strengths().estimate[apart.index], apart @ shares, atol=1e-5)
    there = fit.strengths(at={"country": "c1"}).estimate
    np.testing.assert_allclose(there[apart.index], apart.c1, atol=1e-5)


@settings(max_examples=8)
@given(
    st.lists(st.sets(st.integers(0, 6), min_size=1), min_size=2, max_size=4),
    st.sampled_from([7, 8]),
)
def test_items_may_miss_contexts_and_the_reference_changes_nothing(grown, reference):
    data = trial([[*some, 7, 8] for some in grown])
    fit = br.BradleyTerry("variety:country").fit(data, "mle")
    other = br.BradleyTerry(f"C(variety, reference='v{reference}'):C(country, reference='c0')")
    table = other.fit(data, "mle").strengths().estimate
    np.testing.assert_allclose(fit.strengths().estimate[table.index], table, atol=1e-5)
    alone = separately(data, "c0")
    there = fit.strengths(at={"country": "c0"}).estimate[alone.index]
    np.testing.assert_allclose(there - there.mean(), alone, atol=1e-5)


@pytest.mark.parametrize(
    "formula",
    [
        "variety:country",
        "variety:country + variety:C(wet)",
        "variety:poly(latitude, 2)",
        "rain + variety:rain",
        "variety:wet",
        "kind:country",
    ],
)
def test_free_strengths_leave_it_identified_and_the_encoder_keeps_it(formula):
    data = trial([range(5), range(2, 7), range(1, 6)])
    design = br.BradleyTerry(formula).fit(data, "mle").design
    again, new = Encoder.from_json(design.encoder.to_json()).encode(data.to_frame()[5:40])
    assert abs(sparse.csr_array(again - design.matrix[5:40])).max() < 1e-12
    assert not new.any()


def test_a_main_effect_keeps_its_meaning_and_the_leaderboard_its_average():
    data = trial([range(5)] * 2)
    tables = [
        br.BradleyTerry(formula).fit(data, "laplace", seed=1).strengths().estimate.sort_index()
        for formula in ("", "variety + variety:country", "kind + kind:country")
    ]
    np.testing.assert_allclose(tables[1:], [tables[0]] * 2, atol=0.1)


def test_an_item_at_one_latitude_has_no_slope():
    data = trial([range(4), range(1, 5), range(1, 4)])
    frame = data.to_frame().assign(latitude=lambda f: f.country.str[1].astype(int))
    fit = br.BradleyTerry("variety:latitude").fit(
        br.Rankings.from_long(frame, item="variety"), "mle"
    )
    assert len(fit.effects()) == 2
    assert not fit.effects().index.str.contains("v0|v4").any()


def test_contexts_that_share_one_item_are_refused():
    with pytest.raises(br.DataError, match="cannot be told from the strengths"):
        build_design(trial([range(3), range(2, 5)]), "variety:country")


def test_the_worst_cassava_stays_last(public_data):
    wide = pd.read_csv(public_data / "cassava_tricot.csv").reset_index(names="contest")
    long = wide.melt(
        ["contest", "country", "overall_pos", "overall_neg"],
        [f"option_{k}" for k in "abc"],
        value_name="variety",
    )
    letter = long["variable"].str[-1].str.upper()
    long["rank"] = 2 - (letter == long.overall_pos) + (letter == long.overall_neg)
    data = br.Rankings.from_long(long, item="variety")
    plain, crossed = (
        br.BradleyTerry(f).fit(data, "laplace", seed=1).strengths() for f in ("", "variety:country")
    )
    assert crossed.loc["Akpu", "rank_lower"] >= 12
    np.testing.assert_allclose(crossed.estimate[plain.index], plain.estimate, atol=0.05)
