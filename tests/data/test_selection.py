"""Dates, and the options that leave rows, results and contests out."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.data.dates import read_dates, read_period
from bayesrank.data.missing import columns_of, complete_contests
from bayesrank.errors import BayesRankWarning, DataError, ModelError

MATCHES = (
    "winner,loser,date,prize,age,n|a,b,2022-12-31 23:30,900,<18,1|b,c,2023-01-01,1000,18+,2"
    "|c,a,2023-06-30 18:00,,<18,4|a,c,2023-07-01,10000,18+,8|b,a,2024-01-01,-5,,16"
)


def days(*cells, **options):
    return read_dates(pd.Series(cells, name="date"), **options).astype("M8[D]").astype(str).tolist()


@given(
    st.lists(st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2068, 1, 1)), min_size=1),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%Y%m%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%Y",
            "%d/%m/%y",
            "%m-%d-%y",
            "%y-%m-%d",
            "%d %B %Y",
            "%b %d, %Y",
            "%d-%b-%y",
            "%a, %d %b %Y",
            "%Y年%m月%d日",
        ]
    ),
    st.sampled_from(["", " %H:%M", " %I:%M %p", "T%H:%M:00Z", " %H:%M:00 +0100"]),
)
def test_dates_are_read_exactly_or_refused_as_unclear(moments, day, clock):
    column = pd.Series([moment.strftime(day + clock) for moment in moments])
    truth = np.array(moments, "M8[m]" if clock else "M8[D]")
    try:
        readings = [read_dates(column)]
    except DataError as error:
        assert "order of day and month" in str(error)  # noqa: PT017
        readings = [read_dates(column, order="".join(filter(str.isalpha, day)).lower())]
    assert (readings[0] == truth).all()


def test_the_column_settles_day_and_month():
    assert days("01/02/2024", "13/02/2024", None, "n/a") == [
        "2024-02-01",
        "2024-02-13",
        *["NaT"] * 2,
    ]
    assert days("1/2/2024", "2/13/2024") == ["2024-01-02", "2024-02-13"]
    assert days("3/3/2024", "March 4th, 2024", "5 Sept 2024") == [
        "2024-03-03",
        "2024-03-04",
        "2024-09-05",
    ]
    assert days(20240315, 20240316.0) == ["2024-03-15", "2024-03-16"]
    with pytest.raises(DataError, match="'01/02/2024' in row 7") as caught:
        days("03/03/2024", "01/02/2024", rows=[6, 7])
    assert caught.value.remedies == [{"dates": "dmy"}, {"dates": "mdy"}]


@pytest.mark.parametrize(
    "cells", [("13/01/2024", "01/13/2024", "14/01/2024"), ("2024-03-15", "2023-02-29"), (None, "3")]
)
def test_a_cell_that_is_no_date_is_named(cells):
    with pytest.raises(DataError, match=f"{cells[1]!r} in row 1"):
        days(*cells)


def test_a_typed_date_must_be_plain():
    with pytest.raises(DataError, match="2 January 2024 or 1 February 2024"):
        read_period("01/02/2024")
    assert read_period("01/02/2024", "dmy")[0] == np.datetime64("2024-02-01")


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("prize>=1000", [3, 5]),
        ("Prize < 1000", [2, 6]),
        (["prize>-5", "prize<=1000"], [2, 3]),
        ("prize!=900", [3, 4, 5, 6]),
        ("prize=", [4]),
        ("prize!=", [2, 3, 5, 6]),
        ("date>=2023", [3, 4, 5, 6]),
        ("date<=2023", [2, 3, 4, 5]),
        ("date>2023-06", [5, 6]),
        ("date<=30 June 2023", [2, 3, 4]),
        ("date=2023-06-30", [4]),
        ("date<2023-06-30 18:00", [2, 3]),
        ({"date": [">=2023-01-01", "<2024-01-01"], "winner": ["a", "b"]}, [3, 5]),
        ({"date": dt.date(2023, 7, 1)}, [5]),
        ({"age": "<18"}, [2, 4]),
        ("age=<18", [2, 4]),
        (["winner=a", "winner==b", "age!=18+"], [2, 6]),
    ],
)
def test_where(read, where, rows):
    data = read(MATCHES, where=where, weight=False)
    assert data.row[::2].tolist() == rows
    assert data.left_out == {"rows not selected by where=": 5 - len(rows)}


@pytest.mark.parametrize(
    ("where", "orders"),
    [
        ("race!=2", ["abc", "ca"]),
        ("show!=final", ["abc", "ca"]),
        ("show=final", ["def"]),
        ("driver!=d", ["abc", "ef", "ca"]),
    ],
)
def test_where_beside_labels_that_are_written_once(read, where, orders):
    text = "race,show,driver,place|1,heat,a,1|,,b,2|,,c,3|2,final,d,1|,,e,2|,,f,3|3,heat,c,1|,,a,2"
    truth = br.Rankings.from_orderings([list(order) for order in orders])
    assert read(text, where=where).fingerprint == truth.fingerprint


def test_where_on_typed_columns(tmp_path):
    frame = pd.DataFrame({"winner": list("abc"), "loser": list("bca")})
    frame["day"] = [20231231, 20240101, 20240601]
    frame["at"] = pd.to_datetime(frame["day"].astype(str), utc=True)
    frame.to_parquet(tmp_path / "m.parquet")
    for where in ("day>=2024", "day>20231231", "day>=2024-01-01", "at>2023-12-31"):
        assert br.read(tmp_path / "m.parquet", where=where).row[::2].tolist() == [2, 3]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("winner>3", "Row 2 has 'a' in column 'winner'"),
        ("prize>high", "holds numbers"),
        ("prize>1,000", "comma"),
        ("date>soon", "'soon' is not a date"),
        ("date>01/02/2023", "could be"),
        ("winner!=A", "No row has 'A'"),
        ("purse>3", "no column 'purse'"),
        ("prize>99999", "No contest is left.*not selected"),
        ({"prize": []}, "no value"),
    ],
)
def test_bad_conditions(read, where, message):
    with pytest.raises(DataError, match=message):
        read(MATCHES, where=where, weight=False)


def test_the_remedy_for_a_mark_among_numbers_works(read):
    text = "race,driver,place|1,a,1|1,b,2|1,c,3|1,d,DNF"
    with pytest.raises(DataError) as caught:
        read(text, where="place<3")
    assert read(text, where=["place<3", caught.value.remedies[0]["where"]]).n_entries == 2


def test_unclear_dates_need_their_order(read):
    text = "winner,loser,date|a,b,01/02/2024|b,c,02/01/2024"
    with pytest.raises(DataError, match="order of day and month"):
        read(text, where="date>=2024-02")
    assert read(text, where="date>=2024-02", dates="dmy").items.tolist() == ["a", "b"]
    assert read(text, where="date>=01/02/2024", dates="mdy").n_contests == 2
    assert read(text, dates="mdy").column("date")[0] == "2024-01-02"


def test_what_is_left_out_is_counted_in_contests_and_in_voters(read):
    left_out = read(MATCHES, where="date>=2023-07", weight="n").left_out
    assert left_out["voters in contests not selected by where="] == 1 + 2 + 4
    text = "race,driver,place,n,wet|1,a,1,5,1|1,b,2,5,1|2,a,1,7,0|2,b,2,7,0|3,a,1,9,0"
    assert read(text, where="wet=0", weight="n").left_out == {
        "rows not selected by where=": 2,
        "contests not selected by where=": 1,
        "voters in contests not selected by where=": 5,
        "contests of one item": 1,
        "voters in contests of one item": 9,
    }


def test_an_item_may_keep_its_best_result(read):
    text = "race,driver,place,car|1,b,DNF,x|1,a,2,y|1,b,1,z|1,c,3,x|1,a,4,x"
    with pytest.raises(DataError) as caught:
        read(text, contest="race")
    assert {"repeats": "best"} in caught.value.remedies
    data = read(text, repeats="best")
    assert data.fingerprint == br.Rankings.from_orderings([["b", "a", "c"]]).fingerprint
    assert data.column("car").tolist() == ["z", "y", "x"]
    assert data.left_out == {"worse results of an item in one contest": 2}
    ballots = read("1st,2nd,3rd|a,b,a|b,c,a", repeats="best", omitted="absent")
    assert ballots.fingerprint == br.Rankings.from_orderings([list("ab"), list("bca")]).fingerprint


GAPS = (
    "race,judge,driver,place,ht,tyre,seed|1,j,a,1,180,soft,|1,j,b,2,175,hard,|2,k,a,1,,soft,1"
    "|2,k,z,2,170,hard,|3,j,b,1,176,N/A,|3,j,a,2,181,soft,"
)


def test_only_the_columns_that_are_used_cost_contests(read):
    data = read(GAPS, missing="drop")
    assert complete_contests(data, ["driver", "nothing"]) is data
    kept = complete_contests(data, ["HT"])
    assert (kept.contests.tolist(), kept.items.tolist()) == (["1", "3"], ["a", "b"])
    assert kept.referees.tolist() == ["j"]
    assert kept.left_out == {"contests with an empty 'ht'": 1, "items in no remaining contest": 1}
    assert complete_contests(data, ["ht", "tyre"]).contests.tolist() == ["1"]
    with pytest.raises(DataError, match=r"No contest is left.*Leave 'seed' out"):
        complete_contests(data, ["ht", "seed"])


def test_gaps_are_an_error_by_default(read):
    with pytest.raises(DataError, match="'ht' is empty in row 4") as caught:
        br.BradleyTerry("ht").fit(read(GAPS), "mle")
    assert caught.value.remedies == [{"missing": "drop"}]


def test_the_columns_of_a_model():
    found = columns_of("np.log(x) + C(`a b`, reference='k'):I(log > 2)", ["car:season"])
    assert set(found) == {"x", "a b", "log", "car:season", "car", "season"}


@pytest.fixture
def league_with_gaps(tmp_path):
    """A league in which x2 is empty in five contests and `spare` in all, and the clean part."""
    frame = br.simulate.racing(players=8, contests=60, size=4, seed=1)[0].to_frame()
    lacking = frame["contest"].unique()[:5]
    frame.loc[frame["contest"].isin(lacking) & (frame["rank"] == 2), "x2"] = np.nan
    frame.assign(spare=np.nan).to_csv(tmp_path / "gaps.csv", index=False)
    clean = br.Rankings.from_long(frame[~frame["contest"].isin(lacking)])
    return br.read(tmp_path / "gaps.csv", missing="drop"), clean


def test_a_fit_drops_its_incomplete_contests_and_says_so(league_with_gaps):
    data, clean = league_with_gaps
    model = br.BradleyTerry("x1 + x2")
    with pytest.warns(BayesRankWarning, match="5 of 60 contests had an empty 'x2'"):
        fit = model.fit(data, "map")
    assert fit.data.left_out == {"contests with an empty 'x2'": 5}
    pd.testing.assert_frame_equal(fit.effects(), model.fit(clean, "map").effects(), atol=1e-6)
    assert br.BradleyTerry("x1").fit(data, "map").data.n_contests == 60


def test_fits_that_dropped_different_contests_are_compared_on_the_same(league_with_gaps):
    data, clean = league_with_gaps
    fits = {formula: br.BradleyTerry(formula).fit(data, "mle") for formula in ("x1", "x1 + x2")}
    comparison = br.compare(fits, folds=2)
    assert {fit.data.fingerprint for fit in comparison.fits.values()} == {clean.fingerprint}
    assert "fitted again to them: 'x1'." in comparison.notes[0]
    with pytest.raises(ModelError, match="Leave out refit=False"):
        br.compare(fits, refit=False)


def test_tennis_loses_only_the_matches_without_a_height_or_an_age(public_data):
    path = public_data / "as-saved" / "atp_matches_2024.csv"
    used = pd.read_csv(path).filter(regex="_(ht|age)$")
    kept = br.BradleyTerry("ht + age").usable(br.read(path, missing="drop"))
    assert kept.n_contests == len(used.dropna()) < len(used)
