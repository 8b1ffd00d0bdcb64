"""Names propose and cells decide. Where two readings fit, each option in the error gives one."""

import datetime

import openpyxl
import pandas as pd
import pytest

import bayesrank as br
from bayesrank import Rankings
from bayesrank.data.decision import AmbiguityError
from bayesrank.errors import DataError
from tests.data.test_habits import orders

pytestmark = pytest.mark.filterwarnings("error")

DRINKS = ["1,2,3", "2,3,1", "3,1,2", "1,3,2", "2,1,3", "3,2,1"] * 2
CODED = "|".join(f"{k % 2 + 1},{row}" for k, row in enumerate(DRINKS))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("judge,Weight,a,b|J,1,2,2|K,2,1,3", "Weight>a=b a>Weight>b"),
        ("judge,Best,Worst,a|J,1,2,3|K,2,1,3|L,3,2,1", "Best>Worst>a Worst>Best>a a>Worst>Best"),
        ("judge,Product,Place|J,1,2|K,2,1|L,1,2", "Product>Place Place>Product Product>Place"),
        ("set,model,rank|x,a,1|x,b,2|x,Mean,3|y,b,1|y,a,2|y,Mean,3", "a>b>Mean b>a>Mean"),
        ("race,item,rank|1,a,1|1,b,2|1,Total,3|2,b,1|2,a,2|2,Total,3", "a>b>Total b>a>Total"),
        ("Driver,R1,R2|a,1,3|b,3,1|Mean,2,2", "a>Mean>b b>Mean>a"),
        ("Home,Away,Home score,Away score|a,b,3,4|b,a,1,2|Total,b,2,3", "b>a a>b b>Total"),
        ("S.No,Name,J1,J2|1,a,2,3|2,b,1,1|3,c,3,2", "b>a>c b>c>a"),
        ("Lfd,Driver,Ann,Bo,Height|1,a,2,3,180|2,b,1,1,175|3,c,3,2,169", "b>a>c b>c>a"),
        ("Driver,Spa,Imola,Monza|a,,2,1|b,2,1,3|c,3,3,2", "b>c b>a>c a>c>b"),
        ("judge,a,b,c|,1,2,3|,2,1,3", "a>b>c b>a>c"),
        ("id,task,thing,value|1,1,a,(1)|1,1,b,0|1,1,c,1|2,1,a,1|2,1,b,1-|2,1,c,0", "c>b>a a>c>b"),
        ("Lauf,Fahrer,rank|1,a,1|1,b,2|2,a,2|2,b,1", "a>b b>a"),
        ("round,judge,skater,place|1,J,a,1|1,J,b,2|1,K,a,2|1,K,b,1", "a>b b>a"),
        ("game,player,position,points|1,a,Guard,3|1,b,Forward,5", "b>a"),
        ("race,driver,place|1,a,2|1,b,1|1,c,DNQ", "b>a"),
        ("race,runner,time|1,a,1:02:03|1,b,59:58.5|2,a,1h 02m 03s|2,b,1:02:03", "b>a a=b"),
        ("heat,swimmer,result|1,a,1:03.1|1,b,63.1|1,c,59.8|1,d,DSQ", "c>a=b>d"),
        ("race,time,horse,points|1,14:30,a,3|1,14:30,b,5", "b>a"),
        ("Runner,May,June|a,21:03,20:59|b,19:58,22:10|c,25:00,DNS", "b>a>c a>b"),
        ("judge,a,b,c|J,Second choice,1 (best),3rd|K,first,Rank 3,2", "b>a>c a>c>b"),
        ("id,Tick any,Rank them|1,a;b,x;y;z;|2,a;c,y;z;x;|3,a;b;c,z;y;x;", "x>y>z y>z>x z>y>x"),
        ("ranking|a>b>c|b > a = c", "a>b>c b>a=c"),
        ("id,order|1,\"['x', 'y']\"|2,\"['y', 'x']\"", "x>y y>x"),
        ("Name,Rank 1,Rank 2|a,1,1|b,2,3|c,3,2", "a>b>c a>c>b"),
    ],
)
def test_read(read, lines, expected):
    assert orders(read(lines)) == expected


@pytest.mark.parametrize("name", ["Gender", "Geschlecht"])
def test_a_code_in_the_range_of_ranks_is_a_covariate(read, name):
    frame = pd.DataFrame([row.split(",") for row in CODED.split("|")], columns=[name, *"abc"])
    for data in read(f"{name},a,b,c|{CODED}"), Rankings.from_ranks(frame.astype(int)):
        assert (list(data.items), list(data.covariates)) == (list("abc"), [name])


@pytest.mark.parametrize(
    ("lines", "given", "readings"),
    [
        ("race,driver,rank,position|1,a,1,2|1,b,2,1", {}, ["a>b", "b>a"]),
        ("event,player,rank,score|1,a,12,3|1,b,40,5", {}, ["a>b", "b>a"]),
        ("Tag,race,horse,place|M,1,a,1|M,1,b,2|D,1,c,1|D,1,d,2", {}, ["a>b c>d", "a=c>b=d"]),
        ("judge,n,a,b|J,1,1,2|K,1,2,1", {}, ["n=a>b n=b>a", "a>b b>a"]),
        ("t,P [a],P [b],Q [x],Q [y]|u,1,2,2,1|v,2,1,2,1", {}, ["a>b b>a", "y>x y>x"]),
        ("judge,a,b,c|J,1,2,0|K,0,1,2", {}, ["a>b>c b>c>a", "a>b b>c", "c>a>b a>b>c"]),
        ("2,3,1", {"header": False}, ["column C>column A>column B", "2>3>1"]),
        ("id,opt1,opt2,opt3,best,worst|1,A,C,B,B,A", {}, ["B>C>A", "C>B>A"]),
    ],
)
def test_each_remedy_gives_its_reading(read, lines, given, readings):
    with pytest.raises(AmbiguityError) as asked:
        read(lines, **given)
    assert [orders(read(lines, **given | remedy)) for remedy in asked.value.remedies] == readings


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("1,2,3|2,1,3|3,1,2", "header=False.*header=1"),
        ("Driver,X,Y,Z|a,1,2,1|b,2,1,3|,3,4,2|d,4,3,4", "Row 4 has nothing in column 'Driver'"),
        ("id,block,value|1,1,a|1,1,b|1,2,a|1,2,b|2,1,a|2,1,b", "layout is not clear"),
        ("judge,a,n,b,c|J,2,4,1,3|K,3,2,1,2|L,2,4,1,3", "'n'.*may or may not"),
        ("a>b>c|b>a>c", "header=False"),
        ("race,horse,place|1,a,1|1,b,2|2,c,1|2,d,2|1,e,1|1,f,2", "used again"),
        ("race,driver,time|1,a,1:34:50.616|1,b,+5.478", "gaps such as '.5.478'"),
        ("judge,a,b,c|J,1,2,3|K,2,1,33|L,3,1,2|M,1,3,2", "Row 3 has 33 in column 'c'"),
        ("race,driver,place|1,a,1 (worst)|1,b,2|1,c,3", "neither numbers nor known marks"),
        ("judge,Winner,Loser,Other|J,1,2,3|K,2,1,3|L,3,2,1", 'layout="pairs".*layout="ranks"'),
        ("contest,item,rank|1,a,1|1,b,0|1,c,0|1,d,-1", 'best-worst.*rank="rank"'),
    ],
)
def test_refused(read, lines, message):
    with pytest.raises(DataError, match=message):
        read(lines)


def test_teams(read):
    lines = "game,player,{},points|1,a,x,2|1,b,x,2|1,c,y,1|1,d,y,1|2,a,x,5|2,c,x,5|2,b,y,1|2,d,y,1"
    assert list(read(lines.format("team")).side) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert read(lines.format("team"), side=False).side is None
    with pytest.raises(AmbiguityError, match=r'side="shirt".*side=False'):
        read(lines.format("shirt"))


def test_times_in_workbooks_and_frames(tmp_path):
    times = [datetime.timedelta(hours=25), datetime.time(0, 1, 23, 400_000), datetime.time(1, 2)]
    book = openpyxl.Workbook()
    for row in [["race", "runner", "result"], *zip([1] * 3, "abc", times, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "times.xlsx")
    assert orders(br.read(tmp_path / "times.xlsx")) == "b>c>a"
    wide = pd.DataFrame({"a": ["2min", "1min"], "b": ["1min", "3min"]}).apply(pd.to_timedelta)
    assert orders(Rankings.from_ranks(wide)) == "b>a a>b"


QUALTRICS = (
    "Status,ResponseId,Q1_1,Q1_2,Q1_3,Q1_DO_1,Q1_DO_2,Q1_DO_3,Q2|"
    "Response Type,Response ID,Rank - a,Rank - b,Rank - c,Rank - Display Order - a,"
    "Rank - Display Order - b,Rank - Display Order - c,Your age?|"
    + ",".join(['"{""ImportId"":""x""}"'] * 9)
    + "|0,R1,2,3,1,1,2,3,30|0,R2,1,2,3,3,1,2,41|0,R3,1,3,2,2,1,3,29"
)
MONKEY = (
    "Respondent ID,Rank these,,,Age|,a,b,c,Open-Ended Response|R1,2,3,1,30|R2,1,2,3,41|R3,1,3,2,29"
)


@pytest.mark.parametrize(
    ("lines", "options", "age"),
    [
        (QUALTRICS, {}, "Q2"),
        (QUALTRICS, {"header": 1, "items": "Q1_1:Q1_3"}, "Q2"),
        (QUALTRICS, {"header": 2}, "Your age?"),
        (MONKEY, {}, "Age"),
        (MONKEY, {"header": 1}, "Age"),
        (MONKEY, {"header": 2, "items": "Rank these"}, "Age"),
    ],
)
def test_survey_exports(read, lines, options, age):
    data = read(lines, **options)
    assert (orders(data), list(data.referees)) == ("c>a>b a>b>c a>c>b", ["R1", "R2", "R3"])
    assert list(data.column(age)[::3]) == [30, 41, 29]
    assert list(data.shown[:3]) == [2, 0, 1]


@pytest.mark.parametrize("header", [None, 1, 2])
def test_a_public_survey_keeps_its_other_questions(public_data, header):
    data = br.read(public_data / "as-saved" / "StarWars.csv", header=header)
    assert (data.n_contests, data.n_items) == (836, 6)
    assert {"Gender", "Age"} <= set(data.covariates)
