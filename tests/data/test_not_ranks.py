"""Cells that would pass for ranks, items or levels: each is read as meant, or refused."""

import io

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

import bayesrank as br
from bayesrank import Rankings
from bayesrank.errors import DataError
from bayesrank.terms.design import build_design
from tests.data.test_habits import orders

pytestmark = pytest.mark.filterwarnings("error")

RANKS = "judge,a,b,c|J,2,3,1|K,1,2,3|L,1,3,2"
BARE = "a,b,c|2,3,1|1,2,3|1,3,2"
SHEET = "driver,R1,R2,R3|a,2,1,1|b,3,2,3|c,1,3,2"
CLEAN = "c>a>b a>b>c a>c>b"
STARS = "judge,p,q,r,s|J,5,4,4,2|K,4,5,3,3|L,5,5,4,1|M,3,4,3,2"
POINTS = "judge,p,q,r|J,85,70,92|K,64,55,71|L,90,81,40"


def frame(lines):
    return pd.read_csv(io.StringIO(lines.replace("|", "\n")))


def long(*contests):
    rows = [
        (k, "abcdef"[i], rank) for k, ranks in enumerate(contests) for i, rank in enumerate(ranks)
    ]
    return pd.DataFrame(rows, columns=["contest", "item", "rank"])


@pytest.mark.parametrize(
    "lines",
    [
        RANKS + "|,4,8,6",
        RANKS + "|,1.33,2.67,2",
        RANKS + "|Summe,4,8,6|Mittel,1.3,2.7,2.0",
        RANKS + "|Mean,1.33,2.67,2|SD,0.58,0.58,1",
        BARE + "|4,8,6",
        BARE + "|1.333333,2.666667,2",
        "id,a,b,c|1,2,3,1|2,1,2,3|3,1,3,2|4,4,8,6",
        SHEET + "|,6,6,6",
        SHEET + "|Mittel,2,2,2",
        SHEET + "|All,6,6,6",
    ],
)
def test_totals_without_a_usual_label_are_refused(read, lines):
    with pytest.raises(DataError, match="Row 5 holds the totals"):
        read(lines)


def test_ticks_are_not_ranks():
    ticks = frame("a,b,c|1,0,0|0,1,1|1,1,0").astype(bool)
    with pytest.raises(DataError, match="better="):
        Rankings.from_ranks(ticks)
    assert orders(Rankings.from_ranks(ticks, better="higher")) == "a>b=c b=c>a a=b>c"


@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_totals_under_a_frame(summary):
    ranks = frame(BARE).astype(float)
    ranks.loc["All"] = ranks.agg(summary)
    with pytest.raises(DataError, match="Row 3 holds the totals"):
        Rankings.from_ranks(ranks)


@pytest.mark.parametrize(
    ("lines", "options", "expected"),
    [
        ("a,b,c|1,2,3|1,2,3|1,2,3", {"layout": "ranks"}, "a>b>c a>b>c a>b>c"),
        ("a,b,c|1,2,3|1,2,3|1,2,3|,2,3", {"layout": "ranks"}, "a>b>c a>b>c a>b>c b>c"),
        ("a,b,c|1,2,3|2,1,3|1.5,1.5,3", {"layout": "ranks"}, "a>b>c b>a>c a=b>c"),
        ("a,b,c|1,2,3|3,2,1|2,2,2", {"layout": "ranks"}, "a>b>c c>b>a a=b=c"),
        ("driver,R1,R2,team|a,1,2,x|b,2,1,y|c,3,3,", {}, "a>b>c b>a>c"),
        ("driver,R1,R2|a,1,3|b,3,1|c,2,2", {}, "a>c>b b>c>a"),
        ("driver,R1,R2|a,2,3|b,4,5|c,6,8", {"layout": "sheet"}, "a>b>c a>b>c"),
    ],
)
def test_a_last_row_may_equal_a_total_by_chance(read, lines, options, expected):
    assert orders(read(lines, **options)) == expected


@pytest.mark.parametrize(
    ("contests", "code"),
    [
        ([[1, 2, -1]], -1),
        ([[1, -1, -1]], -1),
        ([[0, 1, 2], [0, 1, -1]], -1),
        ([[61.5, 63.2, -1], [60.1, 62.0, 64.4]], -1),
        ([[1, 2, -98], [1, 2, 3]], -98),
        ([[1, 2, 3], [1, 2, 0]], 0),
    ],
)
def test_a_code_for_no_rank_does_not_win(contests, code):
    entries = long(*contests)
    with pytest.raises(DataError, match=rf"Row \d gives '[bc]' a rank of {code}.*marks="):
        Rankings.from_long(entries)
    assert orders(Rankings.from_long(entries, marks={code: "unranked"})).endswith("c")
    as_scores = Rankings.from_long(entries.assign(rank=-entries["rank"]), score="rank")
    assert Rankings.from_long(entries, marks={code: "rank"}).fingerprint == as_scores.fingerprint


@pytest.mark.parametrize("code", ["-1", "-1.0", "−1"])
@pytest.mark.parametrize(
    "lines",
    [
        "race,driver,place|1,a,1|1,b,2|1,c,{0}|2,a,{0}|2,b,1|2,c,2",
        "judge,a,b,c|J,1,2,{0}|K,{0},1,2",
        "driver,R1,R2|a,1,{0}|b,2,1|c,{0},2",
    ],
)
def test_codes_in_files(read, lines, code):
    with pytest.raises(DataError, match=r'marks=\{-1: "unranked"\}'):
        read(lines.format(code))
    assert orders(read(lines.format(code), marks={"-1": "absent"})) == "a>b b>c"


def test_zeros_for_all_that_a_row_leaves_out():
    ranks = frame("a,b,c,d|1,2,0,0|0,1,2,0|0,0,1,2")
    with pytest.raises(DataError, match="rank of 0"):
        Rankings.from_ranks(ranks)
    assert orders(Rankings.from_ranks(ranks, marks={0: "absent"})) == "a>b b>c c>d"


@pytest.mark.parametrize(
    "ranks", [[-25, -18, -15], [-1, 0, 1], [-2, -1, 0], [-3, 0, 5], [-1.5, 0.5, 1], [0, 4, 9]]
)
def test_only_the_order_of_ranks_matters(ranks):
    assert orders(Rankings.from_long(long(ranks, ranks[::-1]))) == "a>b>c c>b>a"
    assert orders(Rankings.from_ranks(pd.DataFrame([ranks], columns=list("abc")))) == "a>b>c"


@pytest.mark.parametrize("lines", [STARS, POINTS, "judge,p,q,r|J,7.3,8.1,6.6|K,9.2,5.4,7.7"])
def test_ratings_must_say_which_way_they_run(read, lines):
    ratings = frame(lines)
    melted = ratings.melt("judge")
    high = Rankings.from_long(melted, "judge", "variable", score="value").fingerprint
    low = Rankings.from_long(melted, "judge", "variable", "value").fingerprint
    sheet = ratings.set_index("judge").T.to_csv(index_label="film")
    for source, layout in (lines, "ranks"), (sheet, "sheet"):
        for options in {}, {"layout": layout}:
            with pytest.raises(DataError, match='better="higher"'):
                read(source, **options)
        assert read(source, better="higher").fingerprint == high
        assert read(source, better="lower").fingerprint == low
    with pytest.raises(DataError, match=r"row \d holds.*better="):
        Rankings.from_ranks(ratings, referee="judge")
    assert Rankings.from_ranks(ratings, referee="judge", better="higher").fingerprint == high


@given(
    st.integers(0, 2**32),
    st.tuples(st.integers(1, 30), st.integers(2, 8)),
    st.sampled_from(["min", "max", "dense", "average", "ordinal", "part of a field"]),
    st.sampled_from([1, 10]),
)
def test_rankings_are_never_refused_or_cut(seed, shape, numbering, step):
    merit = np.random.default_rng(seed).normal(size=(shape[0], 40)).round()
    if numbering == "part of a field":
        ranks = rankdata(merit, "ordinal", axis=1)[:, : shape[1]]
    else:
        ranks = rankdata(merit[:, : shape[1]], numbering, axis=1)
        ranks = ranks * step if numbering in ("dense", "ordinal") else ranks
    data = Rankings.from_ranks(pd.DataFrame(ranks))
    assert (data.n_contests, data.n_items) == shape


@pytest.mark.parametrize("name", ["id", "Respondent No.", "userId", "Unnamed: 0", "judge"])
@pytest.mark.parametrize("ids", [[1, 2, 3], [0, 1, 2], [1007, 15, 230], [1, 1, 2]])
@pytest.mark.parametrize("library", [pd, pl])
def test_an_id_is_no_item(name, ids, library):
    data = Rankings.from_ranks(library.DataFrame({name: ids} | frame(BARE).to_dict("list")))
    assert (orders(data), list(data.covariates)) == (CLEAN, [name])
    assert name in data.reading[0]


@pytest.mark.parametrize("ids", [range(1, 10), [31, 45, 27, 60, 31, 52, 19, 44, 38]])
def test_an_id_under_another_name_is_a_covariate(ids):
    ranks = pd.concat([frame(BARE)] * 3).assign(Teilnehmer=ids)
    assert list(Rankings.from_ranks(ranks).covariates) == ["Teilnehmer"]
    assert Rankings.from_ranks(ranks, referee="Teilnehmer").n_items == 3


@pytest.mark.parametrize(
    "rows", ["1,2,3|2,1,3|3,1,2", "3,1,2|3,2,1|3,1,2", "1,1,3|2,1,2|1,2,2", "1,2,|,1,2|2,,1"]
)
def test_an_item_may_be_named_id(rows):
    assert list(Rankings.from_ranks(frame(f"ID,MY,TH|{rows}")).items) == ["ID", "MY", "TH"]


def with_levels(name, *levels):
    return Rankings.from_long(long([1, 2, 3], [3, 1, 2]).assign(**{name: [*levels] * 2}))


@pytest.mark.parametrize("cell", ["N/A", "n/a", " #N/A", "NULL", "nan", "?", "#REF!", "NA"])
def test_a_missing_value_is_no_level(cell):
    data = with_levels("tyre", "soft", "hard", cell)
    for formula, groups in ("tyre", ()), ("C(tyre)", ()), ("", ["tyre"]):
        with pytest.raises(DataError, match=r"'tyre' has .* in row 2 .*missing value"):
            br.BradleyTerry(formula, groups=groups).design(data)
    assert build_design(data, "").effect_names == ()


@pytest.mark.parametrize(
    ("name", "levels"),
    [("x", ["EU", "Asia", "NA"]), ("region", ["Europe", "Asia", "NA"]), ("x", ["a", "None", "-"])],
)
def test_levels_that_only_look_missing(name, levels):
    assert len(build_design(with_levels(name, *levels), name).effect_names) == 2


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("J,a=b,c,|K,c,a,b", "a=b>c c>a>b"),
        ("J,c,a = b,|K,a=b=c,,", "c>a=b a=b=c"),
        ("J,a=b,,c|K,c,a=b,", "a=b>c c>a=b"),
    ],
)
def test_typed_ties(read, rows, expected):
    data = read(f"voter,1st,2nd,3rd|{rows}")
    assert (orders(data), list(data.items)) == (expected, ["a", "b", "c"])


@pytest.mark.parametrize("names", [["E=mc2", "=1+1", "x"], ["k", "k=2", "k=3"]])
def test_names_may_hold_an_equals_sign(read, names):
    data = read(f"1st,2nd,3rd|{','.join(names)}|{','.join(names[::-1])}")
    assert set(data.items) == set(Rankings.from_orderings([names]).items) == set(names)


def test_a_tie_with_an_unnamed_partner_is_refused(read):
    with pytest.raises(DataError, match=r"Row 3 has '=b'.*'a=b'"):
        read("1st,2nd,3rd|a,b,c|a,=b,c", omitted="absent")


@pytest.mark.parametrize("tie", [("a", "b"), ["a", "b"], np.array(["a", "b"]), "a=b"])
def test_ties_in_lists(tie):
    assert orders(Rankings.from_orderings([[tie, "c"], ["c", "a", "b"]])) == "a=b>c c>a>b"


def test_tuples_are_labels_where_all_are_alike():
    assert orders(Rankings.from_orderings([[("a", "b"), ("c",)]])) == "a=b>c"
    assert Rankings.from_orderings([[("a", 2023), {("a", 2024), ("b", 2023)}]]).n_items == 3
    with pytest.raises(DataError, match="a tie or the label"):
        Rankings.from_orderings([[("a", "b"), ("c", "d")], [("b", "c"), ("a", "d")]])


@pytest.mark.parametrize(
    ("lines", "merged", "expected"),
    [
        ("judge,a,b,c|J,1,,3|K,3,2,1|L,1,2,3", ["B2:C2"], "a=b>c c>b>a a>b>c"),
        ("judge,a,b,c|J,1,,3|K,,,3|L,3,2,1", ["B2:C3"], "a=b>c a=b>c c>b>a"),
        ("driver,X,Y,Z|a,1,DNF,|b,,1,2|c,3,2,1", ["B2:B3", "C2:D2"], "a=b>c b>c>a c>b>a"),
        (f"2024|{RANKS}||Source: the club", ["A1:D1", "A7:D7"], CLEAN),
        ("1st,2nd,3rd|a=b,,c|c,b,a", ["A2:B2"], "a=b>c c>b>a"),
    ],
)
def test_merged_cells(tmp_path, lines, merged, expected):
    book = openpyxl.Workbook()
    for line in lines.split("|"):
        book.active.append([cell or None for cell in line.split(",")])
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(tmp_path / "data.xlsx")
    assert orders(br.read(tmp_path / "data.xlsx")) == expected
