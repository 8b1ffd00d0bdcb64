"""Files of matches as people save them."""

import io

import pandas as pd
import pytest

import bayesrank as br
from bayesrank import Rankings
from bayesrank.data.decision import AmbiguityError
from bayesrank.errors import BayesRankWarning, DataError

SCORES = "home,away,home_score,away_score"
MATRIX = ",x,y,z|x,0,8,4|y,2,0,5|z,6,4,0"
WINS = "8x>y 4x>z 2y>x 5y>z 6z>x 4z>y"


def results(data):
    """Each contest as `x>y` or `x=y`, after its weight if that is not 1."""
    names = [str(name) for name in data.column("item")]
    return " ".join(
        f"{weight:g}".removesuffix("1" if weight == 1 else "")
        + (">" if data.place[2 * k + 1] else "=").join(names[2 * k : 2 * k + 2])
        for k, weight in enumerate(data.weight)
    )


def frame_of(lines):
    return pd.read_csv(io.StringIO(lines.replace("|", "\n")))


READ = [
    # A score or a code goes with its side.
    ("away,home,away_score,home_score|x,y,30,0", {}, "x>y"),
    ("away,home,away_score,home_score|x,y,30,0", {"a": "away", "b": "home"}, "x>y"),
    ("away,home,away_score,home_score|x,y,30,0", {"a": "away"}, "x>y"),
    (SCORES + "|x,y,0,3", {"a": "away", "b": "home", "score": "home_score,away_score"}, "y>x"),
    (SCORES + "|x,y,71,68", {"better": "lower"}, "y>x"),
    ("Visitor/Neutral,PTS Visitor,Home/Neutral,PTS Home|x,99,y,98|y,7,z,9", {}, "x>y z>y"),
    ("team1,team2,score_a,score_b|x,y,0,1", {}, "y>x"),
    ("hometeam,awayteam,homegoals,awaygoals|x,y,0,1", {}, "y>x"),
    ("Home,Away,HG,AG|x,y,0,1", {}, "y>x"),
    ("home,away,score|x,y,0-1|x,y,10:2|x,y,2 - 2", {}, "y>x x>y x=y"),
    ("home,away,result|x,y,A|z,y,D", {}, "y>x z=y"),
    ("visitor,host,result|x,y,A|z,y,A", {}, "x>y z>y"),
    ("HomeTeam,AwayTeam,FTR,HTR|x,y,H,A|x,y,D,H", {}, "x>y x=y"),
    ("HomeTeam,AwayTeam,FTHG,FTAG,FTR|A,B,0,1,A|B,C,1,1,D", {}, "B>A B=C"),
    ("home,away,ergebnis|x,y,H|x,y,A", {}, "x>y y>x"),
    ("black,white,winner|x,y,B|x,y,W", {}, "x>y y>x"),
    ("black,white,result|x,y,1-0|x,y,½-½", {}, "y>x y=x"),
    ("black,white,result|x,y,B+R|x,y,W+2.5|x,y,B+T", {}, "x>y y>x x>y"),
    ("white,black,result|x,y,W|x,y,L", {}, "x>y y>x"),
    ("R_fighter,B_fighter,Winner|x,y,Blue|x,y,Red", {}, "y>x x>y"),
    ("model_a,model_b,winner|x,y,model_a", {"a": "model_b", "b": "model_a"}, "x>y"),
    ("player1,player2,winner|x,y,2|x,y,1", {"a": "player2", "b": "player1"}, "y>x x>y"),
    ("player1,player2,score|x,y,0|x,y,0.5|x,y,1", {}, "y>x x=y x>y"),
    ("a,b,result|x,y,-1|x,y,0|x,y,1", {}, "y>x x=y x>y"),
    ("home,away,away_win|x,y,1|x,y,0", {}, "y>x x>y"),
    ("home,away,home_win,draw|x,y,1,0|x,y,0,1|x,y,0,0", {}, "x>y x=y y>x"),
    ("model_a,model_b,vote|x,y,tie (bothbad)|x,y,both_bad|x,y,B is better", {}, "x=y x=y y>x"),
    ("b,a,outcome|y,x,1|y,x,0E+00", {}, "x>y y>x"),
    # Which columns
    ("stim1,stim2,response|4,7,1|7,5,2|5,4,2", {}, "4>7 5>7 4>5"),
    ("winner,loser,how|x,y,won|y,x,tie", {"outcome": "how"}, "x>y y=x"),
    ("wine_a,wine_b,preferred|x,y,b|y,z,a", {}, "y>x y>z"),
    ("challenger,champion,winner|x,y,x|y,z,z|y,z,y", {}, "x>y z>y y>z"),
    ("team1,team2,toss_winner,result,winner|x,y,x,runs,y", {}, "y>x"),
    ("model_x,model_y,winner,left,right|7,8,right,x,y", {}, "y>x"),
    ("winner_id,winner_name,loser_id,loser_name|1,x,2,y|2,y,3,z", {}, "x>y y>z"),
    ("winner_name,winner_team,loser_name,loser_team|x,P,y,Q|y,Q,z,Q|z,Q,x,P", {}, "x>y y>z z>x"),
    ("home,away,winner,loser|x,y,y,x", {}, "y>x"),
    ("WTeamID,WScore,LTeamID,LScore|11,80,12,70", {}, "11>12"),
    ("judge,notChosen,chosen|j,x,y", {}, "y>x"),
    ("judge,Won,Lost|j,x,y|k,y,z", {}, "x>y y>z"),
    ("winner,a,b,a_age,b_age,round|a,u,v,3,4,0|b,v,u,4,3,0", {}, "u>v u>v"),
    ("a,b,c,outcome|x,y,7,b", {}, "y>x"),
    # Scores beside a result
    (SCORES + ",winner|x,y,1,1,y|x,y,0,0,|x,y,2,0,x", {}, "y>x x=y x>y"),
    (SCORES + ",ht_result|x,y,2,1,A", {}, "x>y"),
    (SCORES + ",result|x,y,2,0,0", {"score": ["home_score", "away_score"]}, "x>y"),
    (SCORES + ",home_win|x,y,1,1,0|x,y,0,1,0", {}, "x=y y>x"),
    # Marks
    ("a,b,outcome|x,y,0|x,y,1|x,y,2", {"marks": {0: "draw"}}, "x=y x>y y>x"),
    ("a,b,outcome|x,y,0|x,y,1", {"marks": {0: "a", 1: "b"}}, "x>y y>x"),
    ("home,away,result|x,y,HV|x,y,P|x,y,H", {"marks": {"hv": "home", "P": "absent"}}, "x>y x>y"),
    ("a,b,winner|x,y,|x,y,y", {"marks": {"": "draw"}}, "x=y y>x"),
    (SCORES + "|x,y,NA,NA|x,y,0,1", {"marks": {"": "absent"}}, "y>x"),
    ("winner,loser,score|x,y,W/O|y,x,6-1 6-1", {"marks": {"W/O": "absent"}}, "y>x"),
    ("chosen,not_chosen|x,x|x,y", {"self_comparisons": "drop"}, "x>y"),
    # Counts
    ("player1,player2,win1,win2|x,y,8,2|x,z,0,6|y,z,0,0", {}, "8x>y 2y>x 6z>x"),
    ("a,b,wins,losses,draws|x,y,3,0,2", {}, "3x>y 2x=y"),
    ("away,home,away_wins,home_wins,ties|x,y,3,0,2", {}, "3x>y 2y=x"),
    ("a,b,p,q,n|x,y,3,1,2", {"wins": ["p", "q"], "weight": "n"}, "6x>y 2y>x"),
    (
        "model_a,model_b,winner_model_a,winner_model_b,winner_tie|x,y,0,1,0|x,y,0,0,1",
        {},
        "y>x x=y",
    ),
    ("a,b,wins,games|x,y,1,3|x,z,2,3", {}, "x>y 2y>x 2x>z z>x"),
    ("home,away,away_wins,draws,n|x,y,2,1,7", {}, "4x>y 2y>x x=y"),
    ("a,b,outcome,date,weight|x,y,a,May,147|x,y,b,June,147", {}, "x>y y>x"),
    ("a,b,outcome,year,n|x,y,a,1,3|x,y,b,1,2|x,y,a,2,4|x,y,b,2,5", {}, "3x>y 2y>x 4x>y 5y>x"),
    ("a,b,a_wins,b_wins,outcome|x,y,30,2,b", {}, "y>x"),
    ("a,b,outcome,weight|x,y,a,19|x,y,b,22|x,y,draw,0", {}, "19x>y 22y>x"),
    ("a,b,outcome,weight|x,y,a,19|x,y,b,22", {"weight": False}, "x>y y>x"),
    ("winner,loser,weight|x,y,147|y,z,154|z,x,147", {}, "x>y y>z z>x"),
    ("winner,loser,count|x,y,3|y,z,2", {}, "3x>y 2y>z"),
]


@pytest.mark.parametrize(("lines", "options", "expected"), READ)
def test_read_as_meant(read, lines, options, expected):
    assert results(read(lines, **options)) == expected
    assert results(Rankings.from_pairs(frame_of(lines), **options)) == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (SCORES + ",result|x,y,2,0,0|z,y,0,1,1", ["y>x z>y", "x>y y>z"]),
        (SCORES + ",result|x,y,1,1,0|x,y,1,0,1", ["y>x x>y", "x=y x>y"]),
        (SCORES + ",home_win|x,y,2,0,0", ["y>x", "x>y"]),
        ("a,b,result,winner|x,y,a,y", ["x>y", "y>x"]),
        ("a,b,choice|x,y,1|x,y,0", ["x>y y>x", "y>x x>y"]),
        ("away,home,score1,score2|x,y,1,0", ["y>x", "x>y"]),
        ("home,away,home_win,away_win|x,y,1,0|x,y,0,0", ["x>y x=y", "x>y"]),
        ("a,b,wins_a,wins_b,goals_a,goals_b|x,y,2,0,1,7", ["y>x", "2x>y"]),
        ("a,b,outcome|0,1,1", ["0>1", "1>0"]),
    ],
)
@pytest.mark.filterwarnings("ignore:The result and the scores")
def test_each_option_of_a_doubt_gives_its_reading(read, lines, expected):
    with pytest.raises(AmbiguityError) as caught:
        read(lines)
    assert [results(read(lines, **remedy)) for remedy in caught.value.remedies] == expected


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("away,home,result|x,y,1|x,y,0", {}, 'a="home" and b="away" if it is a win for \'y\''),
        ("winner_id,winner_name,loser_id,loser_name|1,x,2,y|3,x,2,y", {}, 'winner="winner_id"'),
        ("winner,loser,winner_score,loser_score|x,y,1,1", {}, "contradict"),
        ("a,b,outcome|x,y,0|x,y,1|x,y,2", {}, "Row 4 has '2'.*marks="),
        ("a,b,outcome|x,y,0|x,y,1", {"marks": {1: "b"}}, "Row 2 has '0'"),
        ("a,b,outcome|x,y,a", {"marks": {"a": "unranked"}}, "choose one of 'a', 'b'"),
        ("a,b,winner,toss_winner|x,y,x,y|x,y,y,y|x,y,q,x", {}, "Row 4 has 'q' in column 'winner'"),
        ("left,right,choice|x,y,-1|x,y,1", {}, "Row 2 has '-1'"),
        ("home,away,favourite|x,y,x", {}, 'outcome="favourite"'),
        ("home,away,date|x,y,May", {}, "not clear which column says who won"),
        (SCORES + "|x,y,1,", {}, "Row 2 has no number in column 'away_score'"),
        ("a,b,wins_a,wins_b|x,y,2,-1", {}, "Row 2 has no count in column 'wins_b'"),
        ("winner,loser|x,y|y,y", {}, 'row 3.*self_comparisons="drop"'),
        (",x,y,z|x,,1,2|y,2,,1|z,1,2,", {}, 'layout="wins".*layout="ranks"'),
        (",x,y,z|x,0,8,4|y,2,0,5|q,6,4,0", {}, "'q', 'z' head only a row or only a column"),
        (",x,y|x,,0.8|y,0.2,", {}, "holds fractions"),
        ("player,opponent,winner|x,u,u|u,x,u|z,u,z|u,z,z|x,z,x|z,x,x", {}, "not clear"),
        (",x,y,z|x,0,8,4|y,2,0,?|z,6,4,0", {}, "Row 3 has '\\?' in column 'z'"),
    ],
)
def test_refused(read, lines, options, message):
    with pytest.raises(DataError, match=message):
        read(lines, **options)


def test_a_given_outcome_is_obeyed_against_the_scores(read):
    with pytest.warns(BayesRankWarning, match="contradict"):
        assert results(read(SCORES + ",result|x,y,2,0,0", outcome="result")) == "y>x"


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (MATRIX, {}),
        (MATRIX, {"layout": "wins"}),
        ("Z,Y,X,,Remarks|4,8,0,x,good|5,0,2,y,|0,4,6,z,fair", {}),
        ("Player,x,y,z|x,-,8,4|y,2,X,5|z,6,4,", {}),
        (",x,y,z,Total|x,0,8,4,12|y,2,0,5,7|z,6,4,0,10", {}),
        ("winner,x,y,z,All|x,0,8,4,12|y,2,0,5,7|z,6,4,0,10|All,8,12,9,29", {}),
        ("loser,x,y,z|x,0,2,6|y,8,0,4|z,4,5,0", {}),
        (",z,y,x|x,6,2,0|y,4,0,8|z,0,5,4", {"winners": "columns"}),
    ],
)
def test_a_matrix_of_wins(read, lines, options):
    assert sorted(results(read(lines, **options)).split()) == sorted(WINS.split())


def test_a_cross_tabulation_may_lack_those_who_never_won(read):
    assert results(read("winner,y,z|x,2,1|y,0,3")) == "2x>y x>z 3y>z"


@pytest.mark.parametrize(
    "lines",
    [
        "Response ID,A,B,C|1,1,2,3|2,2,1,3|3,3,1,2",
        "game,team,score,home,away|1,p,3,1,0|1,q,2,0,1|1,r,1,0,1",
        "game,player,opponent,winner,points|1,p,q,p,3|1,q,p,p,2|1,r,p,p,1",
    ],
)
def test_other_layouts_are_not_taken_for_pairs(read, lines):
    assert read(lines).starts[1] == 3


def test_counts_fit_as_the_matches_that_they_stand_for(read):
    single = [[word[1], word[3]] for word in WINS.split() for _ in range(int(word[0]))]
    counts = read("a,b,wins_a,wins_b|x,y,8,2|x,z,4,6|y,z,5,4")
    expected, *found = (
        br.BradleyTerry().fit(data, method="mle").strengths()[["estimate", "sd"]]
        for data in (Rankings.from_orderings(single), read(MATRIX), counts)
    )
    for strengths in found:
        pd.testing.assert_frame_equal(strengths, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("model_a,model_b,winner,tokens_a,tokens_b|x,y,y,3,9", {"tokens": [9, 3], "first": [0, 1]}),
        ("p1_name,p2_name,winner,p2_age,p1_age|u,v,u,3,9", {"age": [9, 3], "first": [1, 0]}),
        (
            "home_team,away_team,home_score,away_score,home_adv|x,y,0,1,2",
            {"adv": [0, 2], "home": [0, 1], "away": [1, 0]},
        ),
        (
            "home,away,result,h_form,a_form,B365H,B365A|x,y,A,1,2,3,4",
            {"form": [2, 1], "B365": [4, 3], "home": [0, 1], "away": [1, 0]},
        ),
        (
            "White,Black,Result,WhiteElo,BlackElo|x,y,0-1,5,6",
            {"Elo": [6, 5], "white": [0, 1], "black": [1, 0]},
        ),
        (
            "player1,player2,winner,set1,set2,set3|u,v,u,4,5,6",
            {"set1": [4, 4], "set2": [5, 5], "set3": [6, 6], "first": [1, 0]},
        ),
        ("a,b,outcome,v,a_v|x,y,a,1,2", {"v": [1, 1], "own_v": [2, 0], "first": [1, 0]}),
        (
            "home,away,result,host_city|u,v,H,9",
            {"host_city": [9, 9], "home": [1, 0], "away": [0, 1]},
        ),
        ("a,b,outcome,first|x,y,a,7", {"first": [7, 7], "first_side": [1, 0]}),
        # Nothing that is known only from who won may differ between the sides.
        ("winner,loser,winner_seed|x,y,4", {"winner_seed": [4, 4]}),
        ("winner,loser,winner_score,loser_score,w_ht,l_ht|x,y,4,1,9,8", {"ht": [9, 8]}),
    ],
)
def test_covariates(read, lines, expected):
    assert read(lines).covariates.to_dict("list") == expected


def test_ranking_points_are_no_scores(read):
    data = read("a,b,outcome,a_points,b_points" + "|x,y,a,900,400|x,y,b,900,400" * 2)
    assert results(data) == "x>y y>x x>y y>x"
    assert list(data.column("points")[:4]) == [900, 400, 400, 900]


def test_the_side_shown_first_is_recorded(read):
    data = read("right,left,winner|u,v,u|u,v,v|u,v,tie")
    assert (list(data.shown), data.columns.pairing.first) == ([1, 0, 0, 1, 0, 1], "left")
    decided = read("winner,loser|x,y")
    assert (decided.shown, decided.columns.pairing.first) == (None, None)


def test_what_is_left_out_is_counted(read):
    options = {"marks": {"off": "absent"}, "self_comparisons": "drop"}
    assert read("a,b,outcome|x,x,a|x,y,off|x,y,a", **options).left_out == {
        "comparisons of an item with itself": 1,
        "matches that were not played": 1,
    }


def test_public_files_of_pairs(public_data):
    raw = pd.read_csv(public_data / "as-saved/atp_matches_2024.csv")
    tennis = br.read(public_data / "as-saved/atp_matches_2024.csv")
    assert list(tennis.column("item")[1::2]) == list(raw["loser_name"].str.strip())
    for name in ("age", "ht", "rank"):
        assert pd.Series(tennis.column(name)[::2].array).equals(raw[f"winner_{name}"])
    assert list(tennis.column("surface")[1::2]) == list(raw["surface"])

    raw = pd.read_csv(public_data / "as-saved/international_results_2022_2025.csv")
    football = br.read(public_data / "as-saved/international_results_2022_2025.csv")
    assert list(football.column("home")[::2] == 0) == list(raw["home_score"] < raw["away_score"])

    raw = pd.read_csv(public_data / "as-saved/llmfao_crowd.csv")
    votes = br.read(public_data / "as-saved/llmfao_crowd.csv")
    assert list(votes.column("left")[::2] == 0) == list(raw["winner"] == "right")
    assert (votes.n_items, len(votes.referees)) == (59, 124)

    assert br.read(public_data / "pudding.csv").weight.sum() == 745
    for path in (public_data / "judging").glob("*.csv"):
        raw = pd.read_csv(path).query("candidate_chosen != candidate_not_chosen")
        data = br.read(path, self_comparisons="drop")
        assert list(data.column("item")[::2]) == list(raw["candidate_chosen"])
