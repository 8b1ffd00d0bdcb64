"""The four constructors, and what a Rankings offers."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesrank import BayesRankWarning, Rankings
from bayesrank.data import limits
from bayesrank.errors import DataError, LimitError


def long(ranks, items=None, **columns):
    items = list("abcdefg"[: len(ranks)]) if items is None else items
    return pd.DataFrame({"contest": 1, "item": items, "rank": ranks} | columns)


def pairs(a, b, outcome, **columns):
    return pd.DataFrame({"a": list(a), "b": list(b), "outcome": outcome} | columns)


def orders(data):
    """Each contest as a list of sets, best first."""
    result = [{} for _ in range(data.n_contests)]
    for contest, place, item in zip(data.contest, data.place, data.item, strict=True):
        result[contest].setdefault(place, set()).add(data.items[item])
    assert all(list(places) == list(range(len(places))) for places in result)
    return [list(places.values()) for places in result]


ranked_items = st.dictionaries(st.sampled_from("abcdef"), st.none() | st.integers(1, 4), min_size=1)


@given(
    st.lists(ranked_items, min_size=1, max_size=6),
    st.sampled_from(["behind", "drop"]),
    st.randoms(),
)
def test_shuffled_rows_give_each_contests_order(contests, unranked, random):
    contests = [{"a": 1, "b": 2}, *contests]
    rows = [(k, i, r, f"{k}{i}") for k, ranks in enumerate(contests) for i, r in ranks.items()]
    random.shuffle(rows)
    frame = pd.DataFrame(rows, columns=["contest", "item", "rank", "tag"])
    data = Rankings.from_long(frame, unranked=unranked)
    expected = {}
    for k, ranks in enumerate(contests):
        ranks = {i: r or 9 for i, r in ranks.items() if r or unranked == "behind"}
        if len(ranks) > 1 and min(ranks.values()) < 9:
            levels = sorted(set(ranks.values()))
            expected[k] = [{i for i in ranks if ranks[i] == level} for level in levels]
    assert dict(zip(data.contests, orders(data), strict=True)) == expected
    left_out = sum(n for reason, n in data.left_out.items() if reason.startswith("contests"))
    assert data.n_contests + left_out == len(contests)
    assert list(data.column("tag")) == list(frame["tag"][data.row])
    assert list(data.column("tag")) == list(
        data.column("contest").astype(str) + data.column("item")
    )
    assert list(data.unranked) == list(frame["rank"].isna()[data.row])
    assert Rankings.from_long(data.to_frame()).fingerprint == data.fingerprint


def test_ranks_and_orderings_are_the_same_data():
    ranks = Rankings.from_ranks(pd.DataFrame({"a": [2], "b": [3], "c": [1]}))
    ordering = Rankings.from_orderings([["c", "a", "b"]])
    scores = Rankings.from_long(long([5, 0, 9]), score="rank")
    assert orders(ranks) == [[{"c"}, {"a"}, {"b"}]]
    assert list(ranks.item) == list(ordering.item) == list(scores.item)
    assert ranks.fingerprint == ordering.fingerprint == scores.fingerprint


def test_fingerprint_tells_outcomes_apart():
    made = [
        Rankings.from_long(long([1, 2, 3])),
        Rankings.from_long(long([1, 3, 2])),
        Rankings.from_long(long([1, 2, 2])),
        Rankings.from_long(long([1, None, None])),
        Rankings.from_long(long([1, 2, 2], team=list("xyy")), side="team"),
        Rankings.from_long(long([1, 2, 3], n=2), weight="n"),
        Rankings.from_long(long([1, 2, 3], list("abd"))),
    ]
    assert len({data.fingerprint for data in made}) == len(made)
    assert (
        Rankings.from_long(long([2, 2, 1], list("cba"), x=1.0)).fingerprint == made[2].fingerprint
    )
    drawn = Rankings.from_pairs(pairs("y", "x", ["draw"]))
    assert drawn.fingerprint == Rankings.from_orderings([[{"x", "y"}]]).fingerprint


@pytest.mark.parametrize(
    ("ranks", "places", "unranked"),
    [
        ([1, None, None], [0, 1, 1], [0, 1, 1]),
        ([1, "DNF", "ret."], [0, 1, 1], [0, 1, 1]),
        ([1, 2, 2, 2, 2], [0, 1, 1, 1, 1], [0] * 5),
        ([0, 0, 1, 2, 3], [0, 0, 1, 2, 3], [0] * 5),
        (["1st", "2nd", "=3", "T3", "5 DH", "5=", "10."], [0, 1, 2, 2, 3, 3, 4], [0] * 7),
    ],
)
def test_places(ranks, places, unranked):
    data = Rankings.from_long(long(ranks))
    assert list(data.item) == list(range(len(ranks)))
    assert list(data.place) == places
    assert list(data.unranked) == unranked


def test_unknown_marks_are_listed_until_settled():
    frame = long([1, "WV", "PU", "PU", "DNS", 0])
    with pytest.raises(DataError, match=r"'WV' \(1\), 'PU' \(2\).*row 1.*marks="):
        Rankings.from_long(frame)
    data = Rankings.from_long(frame, marks={"WV": "absent", "pu": "unranked", 0: "unranked"})
    assert orders(data) == [[{"a"}, {"c", "d", "f"}]]
    assert data.left_out == {"entries that did not take part": 2}


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (long([1, 2, 3], list("aba")), {}, "'a' is in contest '1' more than once .rows 0 and 2"),
        (long([1, 2], ["a", None]), {}, "Row 1 has nothing in column 'item'"),
        (long([1, 2], ["a", ""]).set_axis([7, 9]), {}, "Row 9 has nothing in column 'item'"),
        (long([1, 2], [["a"], ["b"]]), {}, "cannot be labels"),
        (long([1, np.inf]), {}, "'inf'"),
        (long([1, 2]), {"item": "driver"}, "no column 'driver'.*'contest', 'item', 'rank'"),
        (long([1, 2], referee=["x", "y"]), {}, "'referee' varies inside contest '1'"),
        (long([1, 2], n=[1, 2]), {"weight": "n"}, "'n' varies inside contest '1'"),
        (long([1, 2], n=-1), {"weight": "n"}, "Row 0 has '-1' in column 'n'"),
        (long([1, 2], n="many"), {"weight": "n"}, "Row 0 has 'many' in column 'n'"),
        (long([1, 2, 3], t=list("xxy")), {"side": "t"}, "'x' has different ranks in contest '1'"),
        (long([1]), {}, "No contest is left.*contests of one item: 1"),
        (long([1, 2]).head(0), {}, "no rows"),
        (long([1, 2]), {"unranked": "last"}, "'behind', 'drop'"),
        (long([1, 2]), {"marks": {"X": "gone"}}, "'unranked', 'absent'"),
        (
            long([1, 2], x=1, y=2).rename(columns={"y": "x"}),
            {},
            "More than one column is named 'x'",
        ),
        ([[1, 2]], {}, "pandas or Polars"),
    ],
)
def test_bad_long_frames(frame, options, message):
    with pytest.raises(DataError, match=message):
        Rankings.from_long(frame, **options)


def test_sides_are_numbered_in_entry_order():
    first = long([2, 1, 2, 1, 2], team=list("xyzyx"))
    frame = pd.concat(
        [first, long([1, 1], team="x", contest=2), long([1, 2], team=list("xy"), contest=3)]
    )
    data = Rankings.from_long(frame, side="team")
    assert "".join(data.column("item")) == "bdaecab"
    assert list(data.side) == [0, 0, 1, 1, 2, 3, 4]
    assert "".join(data.column("team")) == "yyxxzxy"
    assert data.left_out == {"contests of one side": 1}
    part = data.subset([1, 0])
    assert list(part.side) == [0, 1, 2, 2, 3, 3, 4]
    assert "".join(part.column("team")) == "xyyyxxz"


def test_subset_keeps_items_and_referees():
    data = Rankings.from_orderings(
        [["a", "b"], ["c", "b", "d"]], referees=["r", "s"], weights=[1, 3]
    )
    part = data.subset(np.array([False, True]))
    assert orders(part) == [[{"c"}, {"b"}, {"d"}]]
    assert (part.n_items, len(part.referees), list(part.weight)) == (4, 2, [3])
    assert list(part.column("referee")) == ["s"] * 3


def test_data_is_detached_from_its_frame():
    x, n = np.array([1.0, 2.0]), np.array([3.0, 3.0])
    frame = pd.DataFrame(
        {"contest": [1, 1], "item": [5, 6], "rank": [1, 2], "x": x, "n": n}, copy=False
    )
    data = Rankings.from_long(frame, weight="n")
    x[:], n[:] = 0, 0
    column = data.column("x")
    column.iloc[0] = 9
    assert (list(data.column("x")), list(data.weight), list(data.items)) == ([1, 2], [3], [5, 6])
    with pytest.raises(ValueError, match="read-only"):
        data.item[0] = 1
    assert pickle.loads(pickle.dumps(data)).fingerprint == data.fingerprint


def test_polars_and_categoricals_equal_pandas():
    frame = long([2.0, None, 1.0], x=[0.5, 1.5, 2.5])
    expected = Rankings.from_long(frame).to_frame()
    polars = pl.from_pandas(frame)
    for other in polars, polars.cast({"item": pl.Categorical}), frame.astype({"item": "category"}):
        pd.testing.assert_frame_equal(Rankings.from_long(other).to_frame(), expected)


def test_lookalike_labels_stay_apart_with_a_warning():
    with pytest.warns(BayesRankWarning, match="'Ann Lee' and 'ann  lee'"):
        assert Rankings.from_long(long([1, 2], ["Ann Lee", "ann  lee"])).n_items == 2


@pytest.mark.parametrize(
    "outcome",
    [
        ["a", "b", "draw"],
        [1, 0, 0.5],
        ["x", "z", "Tie"],
        ["H", "A", "D"],
        ["1-0", "0-1", "1/2-1/2"],
    ],
)
def test_outcomes(outcome):
    frame = pairs(
        "xyz", "yzx", outcome, a_home=[1, 1, 0], a_age=[1, 2, 3], b_age=[4, 5, 6], day=[7, 8, 9]
    )
    data = Rankings.from_pairs(frame)
    assert orders(data) == [[{"x"}, {"y"}], [{"z"}, {"y"}], [{"x", "z"}]]
    assert data.covariates.to_dict("list") == {
        "day": [7, 7, 8, 8, 9, 9],
        "home": [1, 0, 0, 1, 0, 0],
        "age": [1, 4, 5, 2, 3, 6],
        "first": [1, 0, 0, 1, 1, 0],
    }


def test_winners_losers_scores_and_counts():
    frame = pd.DataFrame({"w": [1, 2, 3], "l": [2, 3, 1], "n": [2, 0, 1], "p": [0, 1, 2], "q": 2})
    data = Rankings.from_pairs(frame, winner="w", loser="l", weight="n")
    assert orders(data) == [[{1}, {2}], [{3}, {1}]]
    assert (list(data.weight), data.left_out) == ([2, 1], {"contests of weight zero": 1})
    scored = Rankings.from_pairs(frame, "w", "l", score=("p", "q"))
    assert orders(scored) == [[{2}, {1}], [{3}, {2}], [{1, 3}]]


def test_an_outcome_that_is_both_code_and_name_is_refused():
    frame = pairs([0], [1], [1])
    with pytest.raises(DataError, match="outcome_is="):
        Rankings.from_pairs(frame)
    assert orders(Rankings.from_pairs(frame, outcome_is="code")) == [[{0}, {1}]]
    assert orders(Rankings.from_pairs(frame, outcome_is="name")) == [[{1}, {0}]]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pairs("xy", "yy", "a"), "row 1, item 'y' meets itself"),
        (pairs("xy", "yx", ["x", "z"]), "Row 1 has 'z'"),
        (pairs("xy", "yx", ["a", None]), "Row 1 has nothing in column 'outcome'"),
        (pairs("", "", []), "no rows"),
    ],
)
def test_bad_pairs(frame, message):
    with pytest.raises(DataError, match=message):
        Rankings.from_pairs(frame)


@pytest.mark.parametrize(
    "items",
    [["p", "q", "r"], range(1, 4), slice(1, 4), slice("p", "r"), "p:r", "B:D", "2:4", "P, q,r"],
)
def test_picking_columns(items):
    frame = pd.DataFrame(
        {"age": [30, 40], "p": [1, 2], "q": [2, None], "r": [3, 1]}, index=["u", "v"]
    )
    data = Rankings.from_ranks(frame, items)
    assert orders(data) == [[{"p"}, {"q"}, {"r"}], [{"r"}, {"p"}]]
    assert (list(data.as_listed), list(data.contests)) == ([True, False], ["u", "v"])
    assert list(data.column("age")) == [30, 30, 30, 40, 40]


def test_omitted_items():
    lists = [["a"], ["c", "b"], []]
    assert orders(Rankings.from_orderings(lists)) == [[{"c"}, {"b"}]]
    top = Rankings.from_orderings(lists, omitted="behind")
    assert orders(top) == [[{"a"}, {"b", "c"}], [{"c"}, {"b"}, {"a"}]]
    assert list(top.unranked) == [0, 1, 1, 0, 0, 1]
    wide = pd.DataFrame({"a": [1, None, None], "b": [None, 2, None], "c": [None, 1, None]})
    assert Rankings.from_ranks(wide, omitted="behind").fingerprint == top.fingerprint


def test_zero_for_not_ranked_is_pointed_out():
    frame = pd.DataFrame({"a": [1, 0], "b": [2, 1], "c": [3, 2]})
    with pytest.raises(DataError, match="rank of 0"):
        Rankings.from_ranks(frame)
    with pytest.warns(BayesRankWarning, match="rank of 0"):
        Rankings.from_ranks(frame.assign(c=[7, 5]))
    assert orders(Rankings.from_ranks(frame, marks={0: "absent"}))[1] == [{"b"}, {"c"}]


@pytest.mark.parametrize(
    ("orderings", "options", "message"),
    [
        (["abc"], {}, "Ordering 0 is 'abc'"),
        ([["a", "b"], ["a", None]], {}, "Ordering 1 holds a missing value"),
        ([["a", "b"], ["a", {"a", "b"}]], {}, "'a' is in contest '1' more than once"),
        ([["a", "b"]], {"referees": [1, 2]}, "1 orderings and 2 referees"),
        ([], {}, "no rows"),
    ],
)
def test_bad_orderings(orderings, options, message):
    with pytest.raises(DataError, match=message):
        Rankings.from_orderings(orderings, **options)


def test_limits_refuse_before_the_work():
    n = limits.MAX_CONTEST_SIZE + 1
    with pytest.raises(LimitError, match="Contest '1' has 100,001 entries"):
        Rankings.from_long(long(range(n), range(n)))
    with pytest.raises(LimitError, match='omitted="behind"'):
        Rankings.from_orderings([[k, -k] for k in range(1, 6_000)], omitted="behind")
    with pytest.raises(LimitError, match="pairs"):
        limits.check_pairs(np.array([0, 30_000]))
    with pytest.raises(LimitError, match="groups="):
        limits.check_design_cells(1_000_000, 5_000)
    limits.check_pairs(np.arange(0, 30_000_001, 6))
    limits.check_design_cells(30_000_000, 20)


def test_summary_counts_and_prints():
    frame = pd.concat(
        [
            long([1, 2, 2, None, "DNS"]),
            long([1, 1], list("xy"), contest=2),
            long([1], ["z"], contest=3),
            long([None, None], contest=4),
        ]
    )
    summary = Rankings.from_long(frame).summary()
    assert (summary.n_contests, summary.n_items, summary.n_entries) == (2, 6, 6)
    assert (summary.n_draws, summary.n_tied_contests, summary.n_unranked) == (1, 1, 1)
    assert (summary.unbeaten, summary.winless) == (("a",), ("d",))
    assert summary.left_out == {
        "entries that did not take part": 1,
        "contests in which nobody is ranked": 1,
        "contests of one item": 1,
        "items in no remaining contest": 1,
    }
    assert "2 leagues that never meet" in str(summary)
    assert "cannot be compared" in str(summary)
    assert json.loads(json.dumps(summary.to_dict()))["leagues"] == [list("abcd"), list("xy")]
