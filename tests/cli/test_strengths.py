import io
import re

import pandas as pd
import pytest

import bayesrank as br

VIEW = "--at season=2021 --reference p03 --scale elo --min-contests 20 --format csv"


def test_the_flags_give_the_librarys_table_from_a_file_and_from_a_saved_fit(cli, league):
    fitted = cli(f"fit --method map --group item:season --save fit.nc {VIEW}", league)
    fit = br.load("fit.nc")
    expected = fit.strengths(at={"season": 2021}, reference="p03", scale="elo", min_contests=20)
    table = pd.read_csv(io.StringIO(fitted.out), index_col="item")
    assert table["estimate"].to_dict() == pytest.approx(expected["estimate"].to_dict())
    assert cli(f"strengths fit.nc {VIEW}").out == fitted.out


@pytest.mark.parametrize("slip", ["--reference p3", "--at seasn=2021", "--scale glicko"])
def test_a_slip_is_refused_before_the_fit(cli, league, slip):
    outcome = cli(f"fit {slip}", league)
    assert outcome.status == 2
    assert "Fitting" not in outcome.err


def test_a_jury_gets_its_reliability_and_its_next_comparisons(cli, jury):
    printed = cli("fit --method laplace --save fit.nc", jury[0]).out
    assert re.search(r"The reliability is .* from 90 contests", printed)
    elo = cli("strengths fit.nc --scale elo").out
    assert re.search(r"^ +1 +\S+ +\d{4} +\d{3,4} +\d{4} ", elo, re.MULTILINE)  # whole points
    asked = pd.read_csv(
        io.StringIO(cli("next fit.nc --count 5 --size 3 --seed 1 --format csv").out)
    )
    expected = br.load("fit.nc").next_contests(5, size=3, seed=1)
    assert asked.astype(str).equals(expected.astype(str))


def test_the_overall_reliability_is_not_given_for_one_context(cli, jury):
    assert "reliability" in cli("fit --method laplace --personal --save fit.nc", jury[0]).out
    own = cli("strengths fit.nc --at referee=r01").out
    assert "Strengths" in own
    assert "reliability" not in own
