"""A page that a command writes says what the command was asked, and what it printed."""

import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest

import bayesrank as br
from bayesrank.cli import models, run
from tests.report.pages import match_frame, saved
from tests.specimens import as_if_converged, jury, top, words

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


@pytest.mark.parametrize(
    ("option", "n_flagged", "said"),
    [
        ("", 4, "2 of {} referees probably ranked at random The probability is above one half"),
        ("--threshold 0.9", 2, "1 of {} referees probably ranked at random .* above 90%"),
        ("--threshold 0.25", 5, "5 of {} referees possibly ranked at random .* above 25%"),
    ],
)
def test_the_page_and_the_terminal_flag_the_same_referees(
    page_of, monkeypatch, capsys, option, n_flagged, said
):
    fit = as_if_converged(saved("mixture_nuts"))
    p_class = np.zeros_like(fit.p_class)
    p_class[1:3, :5] = [[0.99, 0.6, 0.48, 0.35, 0.3], [0, 0, 0.47, 0.3, 0]]
    p_class[0] = 1 - p_class.sum(axis=0)
    monkeypatch.setattr(models, "fitted", lambda *_: replace(fit, p_class=p_class, notes=()))
    html, names = page_of(f"referees cup.csv {option}"), fit.referees().index
    printed, tally = capsys.readouterr().out, f"{n_flagged} of {len(names)} referees"
    assert f"{tally} are flagged" in printed
    assert tally in top(html)
    assert re.search(said.format(len(names)), top(html))
    on_page = {name for name in names if f" {name} not flagged" not in words(html)}
    assert on_page == set(names) & set(printed.split())
    assert len(on_page) == n_flagged


def test_a_weighted_row_counts_as_its_referees_in_both(page_of, capsys):
    frame = jury().to_frame()[["contest", "item", "rank"]]
    frame.assign(weight=3).to_csv("votes.csv", index=False)
    table = (
        br.PlackettLuceMixture().fit(br.read("votes.csv", weight="weight"), "iterative").referees()
    )
    tally = f"{3 * (table['verdict'] != 'referee').sum()} of 120 referees"
    assert tally in top(page_of("referees votes.csv --weight weight --method iterative"))
    assert f"{tally} are flagged" in capsys.readouterr().out
