"""A page that a command writes says what the command was asked, and what it printed."""

import re
from html import unescape

import pytest

import bayesrank as br
from bayesrank.cli import run
from tests.report.pages import match_frame

pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("cup.csv", "plate.csv"):
        match_frame(4, 120).drop(columns="judge").to_csv(name, index=False)


@pytest.fixture
def page_of(tmp_path):
    def page_of(command):
        assert run([*command.split(), "--report", "page.html"]) == 0
        return (tmp_path / "page.html").read_text("utf-8")

    return page_of


def heading(html):
    return unescape(re.search("<h1>(.*)</h1>", html)[1])


@pytest.mark.parametrize(
    ("command", "title"),
    [
        ("fit cup.csv --method mle", "cup.csv, where 'surface' is 'clay'"),
        ("fit cup.csv --method mle --title Cup", "Cup"),
        (
            "fit cup.csv plate.csv --method mle --where date>=2021",
            "cup.csv and plate.csv, where 'surface' is 'clay' and 'date' is no earlier than 2021",
        ),
        ("backtest cup.csv --time date --start 2023-06", "cup.csv, where 'surface' is 'clay'"),
    ],
)
def test_the_default_title_says_which_rows_were_kept(page_of, command, title):
    assert heading(page_of(f"{command} --where surface=clay")) == title


def test_a_saved_fit_and_a_comparison_keep_the_selection_in_their_titles():
    br.BradleyTerry().fit(br.read("cup.csv", where={"surface": "!=clay"}), "mle").save("fit.nc")
    fit = br.load("fit.nc")
    for result in (fit, br.compare({"a": fit, "b": fit}, refit=False)):
        assert heading(result.report()) == "cup.csv, where 'surface' is not 'clay'"


def test_parts_that_were_selected_differently_are_not_titled_as_one_of_them():
    clay, grass = (br.read("cup.csv", where={"surface": each}) for each in ("clay", "grass"))
    fit = br.BradleyTerry().fit(clay, "mle").update(grass)
    assert heading(fit.report()) == "cup.csv, in part"
