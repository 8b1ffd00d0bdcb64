"""Habits of spreadsheets that could be read as other data without an error."""

import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pytest

import bayesrank as br
from bayesrank.errors import DataError
from bayesrank.terms.design import build_design

pytestmark = pytest.mark.filterwarnings("error")

LONG = "race,driver,place,x|1,a,1,1|1,b,2,2|1,c,3,3|2,b,1,5|2,a,2,4|2,c,3,6"
RANKS = "judge,a,b,c|J,2,3,1|K,1,2,3|L,1,3,2"
SEASONS = "season,round,driver,place|1,1,a,1|1,1,b,2|2,1,c,1|2,1,d,2"


def orders(data):
    """Each contest's items from the best, as in "a>b=c b>a"."""
    frame = pd.DataFrame({"k": data.contest, "place": data.place, "item": data.items[data.item]})
    places = frame.groupby(["k", "place"])["item"].agg("=".join)
    return " ".join(places.groupby("k").agg(">".join))


@pytest.mark.parametrize(
    ("lines", "options", "expected"),
    [
        (LONG, {"header": 0}, "a>b>c b>a>c"),
        ("race,driver,place|1,a,1|,b,2|2,b,1|,a,2", {}, "a>b b>a"),
        ('race,driver,place|X,a,1|"""",b,2|Y,c,1|"""",d,2', {}, "a>b c>d"),
        ("judge,paper,rank|J,a,1|,b,2|K,b,1|,a,2", {}, "a>b b>a"),
        ("race,driver,place|1,a,1|1,b,(2)|1,c,3-|1,d,(DNF)", {}, "a>b>c>d"),
        ("race,driver,score|1,a,1|1,b,(2)", {}, "a>b"),
        ("race,driver,Final Place,Points|1,a,12,0|1,b,11,0", {}, "b>a"),
        (SEASONS, {"contest": "season:round"}, "a>b c>d"),
        (SEASONS, {"contest": "round"}, "a=c>b=d"),
        ("year,race,driver,place|1990,1,a,1|1990,1,b,2|1991,1,c,3|1991,1,d,4", {}, "a>b>c>d"),
        (LONG + "|Total,,12,21|Average,,2,3.5", {}, "a>b>c b>a>c"),
        (LONG + "||Source: the club", {}, "a>b>c b>a>c"),
        ("game,player,points|X,a,9|X,b,5|X,Total,14|Y,a,3|Y,b,8|Y,Total,11", {}, "a>b b>a"),
        ("race,item,rank|1,Total,1|1,Esso,2|2,Esso,1|2,Total,2", {}, "Total>Esso Esso>Total"),
        (RANKS + "|Average rank,1.33,2.67,2|Median,1,3,2", {}, "c>a>b a>b>c a>c>b"),
        (
            "judge,Age,Cost,Size|J,2,3,1|K,1,2,3|L,1,3,2",
            {},
            "Size>Age>Cost Age>Cost>Size Age>Size>Cost",
        ),
        ("judge,a,b,c,Comments|J,2,3,1,|K,1,2,3,", {"omitted": "behind"}, "c>a>b a>b>c"),
        ("judge,,a,b,c,n|J,,2,3,1,1|K,,1,2,3,2", {"items": range(2, 5)}, "c>a>b a>b>c"),
        ("judge,,a,b,c,n|J,,2,3,1,1|K,,1,2,3,2", {"items": slice(2, -1)}, "c>a>b a>b>c"),
        ("Name,Race 1,Race 2,Final position|a,1,1,1|b,2,3,2|c,3,2,3", {}, "a>b>c a>c>b"),
        ("voter,1st,2nd,3rd|J,a,b,-|K,b,NA,N/A", {"omitted": "absent"}, "a>b b>NA"),
        ("winner,loser,result|a,b,win|b,c,Draw", {}, "a>b b=c"),
        ("winner,loser,draw|a,b,0|b,c,1", {}, "a>b b=c"),
        ("winner,loser,draw|a,b,32|b,c,1", {}, "a>b b>c"),
        ("visitor,host,result|x,y,H|y,z,A", {"a": "visitor", "b": "host"}, "y>x y>z"),
        ("black,white,result|x,y,1-0", {"a": "black", "b": "white"}, "y>x"),
    ],
)
def test_read_as_meant(read, lines, options, expected):
    assert orders(read(lines, **options)) == expected


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (SEASONS, {}, 'contest="season:round"'),
        ("race,driver,place|1,a,1|1,b,2|,c,3", {}, "Row 4 has nothing in column 'race'"),
        ("judge,panel,a,b,c|J,1,2,3,1|K,2,1,2,3|L,1,1,3,2", {}, "'panel'.*items=.a:c"),
        ("a,b,c|b,d,c|c,e,b", {"layout": "orderings", "omitted": "absent"}, "header=False"),
        (LONG, {"where": "race"}, "COL=VALUE"),
        (LONG, {"marks": ["WV"]}, "give a dict"),
        (RANKS, {"items": 3}, "Too few columns"),
    ],
)
def test_refused(read, lines, options, message):
    with pytest.raises(DataError, match=message):
        read(lines, **options)


def test_totals_and_notes_are_counted(read):
    left_out = read(LONG + "|Total,,12,21||Source: the club").left_out
    assert left_out == {"rows of totals": 1, "empty rows": 1, "notes below the table": 1}


def test_the_sides_of_a_covariate_match_in_any_case(read):
    assert read("a,b,outcome,A_Age,b_age|x,y,b,20,30").covariates.to_dict("list") == {
        "Age": [30, 20],
        "first": [0, 1],
    }


def test_a_date_in_a_file_is_a_level_only_if_asked(read):
    data = read("race,driver,place,born|1,a,1,1990-01-02|1,b,2,1991-03-04")
    assert len(build_design(data, "C(born)").effect_names) == 1
    with pytest.raises(DataError, match=r"write C\(born\)"):
        build_design(data, "born")


def test_frames_that_would_be_read_backwards_or_sideways_are_refused():
    frame = pl.DataFrame({"contest": [1, 1], "item": ["a", "b"], "won": [True, False]})
    assert orders(br.Rankings.from_long(frame, score="won")) == "a>b"
    with pytest.raises(DataError, match='score="won"'):
        br.Rankings.from_long(frame, rank="won")
    with pytest.raises(DataError, match="name of one column"):
        br.Rankings.from_long(frame, item=["item", "won"], score="won")
    with pytest.raises(DataError, match="to_numpy"):
        br.Rankings.from_orderings(frame)


def test_a_formula_saved_without_a_value_is_read_as_typed(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Results")
    for row in [["race", "driver", "place"], [1, "=1<2", 1], [1, "b", "=2"], [1, "c", 4]]:
        sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    assert orders(br.read(tmp_path / "data.xlsx")) == "=1<2>b>c"


def test_ods(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = ("".join(map(cell.format, line.split(","))) for line in LONG.split("|"))
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "data.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{table}</table:table>')
    assert orders(br.read(tmp_path / "data.ods")) == "a>b>c b>a>c"


def test_a_judge_called_average_is_not_dropped_on_a_coincidence(read):
    rows = "Ann,2,1,-0.79|Bo,2,1,0.68|Cy,1,2,0.17|Di,2,1,0.9|Ed,2,1,0.04|Average,2,1,0.2"
    with pytest.raises(DataError, match="Row 7 is headed 'Average'"):
        read(f"Name,Cocoa,Water,x|{rows}")


def test_items_that_are_always_tied_follow_the_files_other_ties(read):
    data = read("ID,Order|1,Cider;Water=Milk;Cocoa=Tea|2,Water;Milk;Cider;Cocoa=Tea")
    assert sorted(data.items) == ["Cider", "Cocoa", "Milk", "Tea", "Water"]


def test_a_column_that_alone_spoils_some_rankings_is_asked_about(read):
    with pytest.raises(DataError, match="Visits"):
        read(
            "S.No,Respondent,Tea,Best,Coffee,x,Visits|1,Ed,,2,1,1.8,2|2,Kit,,2,1,0.12,4|"
            "3,Gus,3,2,1,0.36,4|4,Best,1,2,,-1.12,3"
        )
