"""The best and the worst of a few items."""

import pandas as pd
import pytest

import bayesrank as br
from bayesrank import Rankings
from bayesrank.errors import DataError
from tests.data.test_habits import orders

pytestmark = pytest.mark.filterwarnings("error")

TASKS = [("p", 1, "abcd", "c", "a"), ("p", 2, "ebda", "b", "e"), ("q", 1, "dcea", "a", "e")]
EXPECTED = "c>b=d>a b>d=a>e a>d=c>e"


def by_entry(header, write):
    rows = (f"{p},{t},{i},{write(i == b, i == w)}" for p, t, shown, b, w in TASKS for i in shown)
    return "|".join([f"id,block,thing,{header}", *rows])


def by_contest(header, write, separator=","):
    rows = (f"{p},{separator.join(s)},{write(s, b)},{write(s, w)}" for p, _, s, b, w in TASKS)
    return "|".join([f"id,{header}", *rows])


@pytest.mark.parametrize(
    "lines",
    [
        by_entry("value", lambda best, worst: best - worst),
        by_entry("answer", lambda best, worst: "Best" * best + "Worst" * worst),
        by_entry("most,least", lambda best, worst: f"{best:d},{worst:d}"),
        by_contest(
            "v_a,v_b,v_c,v_d,x_pos,x_neg", lambda shown, item: f"v_{'abcd'[shown.index(item)]}"
        ),
        by_contest("v1,v2,v3,v4,Most liked,Least liked", lambda shown, item: shown.index(item) + 1),
        by_contest("v1,v2,v3,v4,best,worst", lambda shown, item: item),
        by_contest("shown,best,worst", lambda shown, item: item, ";"),
    ],
)
def test_every_form_gives_the_same_contests(read, lines):
    header, *rows = (line.split(",") for line in lines.split("|"))
    for data in read(lines), Rankings.from_best_worst(pd.DataFrame(rows, columns=header)):
        assert (orders(data), list(data.referees[data.referee])) == (EXPECTED, list("ppq"))
        assert list(data.shown[:4]) == [2, 1, 3, 0]


def test_a_column_per_item(read):
    assert orders(read("id,a,b,c,d,e|1,1,0,0,-1,|2,,0,1,-1,0")) == "a>b=c>d c>b=e>d"


def test_one_answer_still_counts(read):
    lines = "id,v_a,v_b,v_c,best,worst|1,x,y,z,B,|2,x,y,z,,A|3,x,y,z,,|4,x,y,z,C,?|5,x,y,z,A,B"
    with pytest.raises(DataError, match=r"Row 5 has '\?' in column 'worst'.*marks="):
        read(lines)
    data = read(lines, marks={"?": "absent"})
    assert orders(data) == "y>x=z y=z>x z>x=y x>z>y"
    assert data.left_out == {"contests in which nobody is ranked": 1}


def test_contradictions_and_rival_questions_are_refused(read):
    with pytest.raises(DataError, match="Row 3 gives one item as both"):
        read("id,v_a,v_b,v_c,best,worst|1,x,y,z,B,A|2,x,y,z,A,A")
    two = "id,v_a,v_b,v_c,size_pos,size_neg,taste_pos,taste_neg|1,x,y,z,B,A,A,C"
    with pytest.raises(DataError, match=r'best="size_pos".*best="taste_pos"'):
        read(two)
    assert orders(read(two, best="taste_pos", worst="taste_neg")) == "x>y>z"


def test_public_files_equal_their_reshaped_frames(public_data):
    issues = pd.read_csv(public_data / "maxdiff_issues.csv")
    long = Rankings.from_long(issues, ["id", "block"], "issue", score="value")
    data = br.read(public_data / "maxdiff_issues.csv")
    assert (data.fingerprint, len(data.referees)) == (long.fingerprint, 350)
    melted = Rankings.from_best_worst(issues.sort_values("issue"))
    assert (melted.n_contests, len(melted.referees)) == (data.n_contests, 350)
    lists = []
    for row in pd.read_csv(public_data / "cassava_tricot.csv").itertuples():
        shown = {"A": row.option_a, "B": row.option_b, "C": row.option_c}
        best, worst = shown.pop(row.overall_pos), shown.pop(row.overall_neg)
        lists.append([best, *shown.values(), worst])
    data = br.read(public_data / "cassava_tricot.csv")
    assert data.fingerprint == Rankings.from_orderings(lists).fingerprint
    assert (len(data.referees), list(data.covariates)) == (1000, ["country", "gender", "age"])
