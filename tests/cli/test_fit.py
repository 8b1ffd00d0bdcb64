import inspect
import io
import math
import os
from pathlib import Path

import pandas as pd
import pytest

import bayesrank as br
from bayesrank.cli.options import Reading
from bayesrank.data import reading
from bayesrank.data.files import interpreting

MLE = "fit --method mle"
TINY = "--draws 50 --tune 100 --chains 2 --cores 1 --seed 1"


def same(printed, expected):
    pd.testing.assert_frame_equal(printed, expected, check_dtype=False, check_exact=True)


@pytest.fixture(scope="module")
def estimate(league):
    return br.BradleyTerry("x1 + x2").fit(br.read(league), "mle")


def test_csv_and_json_are_the_library_s_table_exactly(cli, league, estimate):
    words = f"{MLE} --formula x1+x2 --prob 0.8 --format"
    same(cli(f"{words} csv", league).csv(), estimate.effects(0.8))
    same(cli(f"{words} csv --table strengths", league).csv(), estimate.strengths(prob=0.8))
    assert cli(f"{words} json", league).json() == estimate.effects(0.8).reset_index().to_dict(
        "records"
    )


def test_without_effects_the_one_table_is_of_strengths(cli, league):
    assert len(cli(f"{MLE} --format csv", league).csv()) == 12
    assert [row["rank"] for row in cli(f"{MLE} --format json --top 2", league).json()] == [1, 2]


def test_the_overview_has_effects_and_then_the_best_ten(cli, league, estimate):
    _, out, err = cli(f"{MLE} --formula x1+x2", league)
    items = estimate.strengths().index
    assert out.index(f"{estimate.effects().loc['x1', 'estimate']:.3f}") < out.index(items[0])
    assert [item in out for item in items] == [True] * 10 + [False] * 2
    assert "2 more" in out
    assert max(map(len, out.splitlines())) <= 80
    assert "--contest contest, --item item" in err
    assert "The checks pass" in err
    assert cli(f"{MLE} --formula x1+x2 -q", league)[1:] == (out, "")


@pytest.mark.slow
def test_a_posterior_takes_every_option_and_warns_once(cli, league):
    model = br.BradleyTerry("x1", ["car"], adjust=False, priors={"effect": 1.0})
    with pytest.warns(br.BayesRankWarning) as caught:
        fit = model.fit(br.read(league), draws=50, tune=100, chains=2, cores=1, seed=1)
    words = f"fit --formula x1 --group car --no-adjust --prior effect=1 {TINY}"
    outcome = cli(f"{words} --of car --format json", league)
    assert outcome.json() == fit.strengths("car").reset_index().to_dict("records")
    assert outcome.err.count(str(caught[-1].message)[:30]) == 1
    assert "Do not rely on this fit" in outcome.err
    assert ".py" not in outcome.err
    assert "rank_range" in cli(words, league).out


def test_the_conditional_model_and_its_terms_one_at_a_time(cli, league):
    model, data = br.ConditionalPairwise("x1 + x2", nonnegative=True), br.read(league)
    words = "fit --model conditional --formula x1+x2 --nonnegative"
    same(cli(f"{words} --method mle --format csv", league).csv(), model.fit(data, "mle").effects())
    same(
        cli(f"{words} --table one-at-a-time --format csv", league).csv(), model.one_at_a_time(data)
    )
    assert "Strengths" not in cli(f"{words} --method mle", league).out


def test_thurstone_takes_its_own_options(cli, league):
    model = br.Thurstone("x1", likelihood="pairwise", heterogeneous=False)
    words = f"{MLE} --model thurstone --formula x1 --likelihood pairwise --no-heterogeneous"
    same(cli(f"{words} --format csv", league).csv(), model.fit(br.read(league), "mle").effects())


def test_json_has_null_for_an_estimate_that_is_not_finite(cli):
    Path("pairs.csv").write_text("winner,loser\nx,y\ny,z\nz,y\n")
    outcome = cli(f"{MLE} pairs.csv --format json")
    assert outcome.json()[0] | {"item": "x", "estimate": None} == outcome.json()[0]
    assert "Warning: " in outcome.err


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--formula speed", "'speed'"),
        ("--formula x1+", "formula"),
        ("--method newton", "--method is 'newton'"),
        ("--model elo", "--model"),
        ("--model conditional --formula x1 --method map", "--method is 'map'"),
        ("--model conditional", "--model bradley-terry"),
        ("--model conditional --formula x1 --group car", "--group does not apply"),
        ("--model conditional --formula x1 --no-adjust", "--no-adjust does not apply"),
        ("--model conditional --formula x1 --table strengths", "no strengths"),
        ("--nonnegative", "--nonnegative does not apply"),
        ("--no-heterogeneous", "--no-heterogeneous does not apply"),
        ("--likelihood exact", "--likelihood is 'exact'"),
        ("--method mle --draws 100", "--draws does not apply"),
        ("--method mle --prior strength_sd=1", "--prior"),
        ("--method mcem --draws 100 --chains 2", "--chains does not apply"),
        ("--prior variance_scale=3", "--prior variance_scale does not apply"),
        ("--prior noise_sd=1", "'noise_sd'"),
        ("--prior strength_sd=wide", "'wide'"),
        ("--prior strength_sd=nan", "positive number"),
        ("--prior strength_sd", "NAME=VALUE"),
        ("--draws 0", "--draws"),
        ("--seed -1", "--seed"),
        ("--prob 95", "--prob"),
        ("--prob nan", "--prob"),
        ("--table effects", "--formula"),
        ("--table effects --formula x1 --top 3", "not to --table effects"),
        ("--table one-at-a-time --formula x1", "--model conditional"),
        ("--of car", "--group"),
        ("--where season", "COL=VALUE"),
        ("--where season=1999", "--where"),
        ("--mark WV=gone", "'gone'"),
        ("--header 1 --no-header", "--no-header"),
        ("--header 3", "--header 1"),
        ("--winner item --layout long", "does not apply"),
        ("--encoding klingon", "--encoding is 'klingon'"),
        ("--save missing/fit.nc", "--save"),
        ("--report .", "is a folder"),
        ("--save out --report out", "would overwrite the file of --save"),
        (f"--save {'x' * 300}", "--save"),
    ],
)
def test_bad_input_is_refused_before_any_fit(cli, league, monkeypatch, words, named):
    monkeypatch.setattr(
        type(br.BradleyTerry.methods["nuts"]), "fit", lambda *_: pytest.fail("it was fitted")
    )
    assert named in cli(f"fit {words}", league).refusal()
    assert not list(Path().iterdir())


@pytest.mark.parametrize("content", [None, b"", b"\x00\xff\x00\x01" * 50, b"contest,item,rank\n"])
@pytest.mark.parametrize("command", ["fit", "check", "referees", "compare"])
def test_a_missing_or_useless_file_is_refused(cli, command, content):
    if content is not None:
        Path("results.csv").write_bytes(content)
    assert cli(f"{command} results.csv").refusal()


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("flag", ["--save", "--report"])
def test_the_input_is_never_overwritten(cli, league, flag, link):
    Path("results.csv").write_bytes(league.read_bytes())
    if link:
        link("results.csv", "other")
    outcome = cli(f"{MLE} results.csv {flag}", "other" if link else Path("results.csv").absolute())
    assert "would overwrite the input" in outcome.refusal()
    assert Path("results.csv").read_bytes() == league.read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_only_an_ordinary_file_is_replaced(cli, league):
    os.mkfifo("pipe")
    assert "not an ordinary file" in cli(f"{MLE} --report pipe", league).refusal()


def test_a_failed_write_keeps_the_old_file_and_still_prints(cli, league, monkeypatch):
    def save(_, path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(br.Fit, "save", save)
    Path("fit.nc").write_text("old")
    status, out, err = cli(f"{MLE} --save fit.nc", league)
    assert status == 2
    assert "Cannot write 'fit.nc': No space left" in err
    assert "Strengths" in out
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"fit.nc": "old"}


def test_a_report_has_its_title_and_names_flags(cli):
    Path("cup.csv").write_text("winner,loser\na,b\nb,c\nc,b\n")
    cli(f"{MLE} cup.csv --report out.html --title Cup")
    page = Path("out.html").read_text(encoding="utf-8")
    assert "<h1>Cup</h1>" in page
    assert "--method nuts" in page.partition("<nav")[2]
    assert "method=" not in page
    assert "--method" not in page.partition("<nav")[0]
    assert "Add --report" in cli(f"{MLE} cup.csv --title Cup").refusal()


def test_a_report_is_written(cli, league, estimate):
    assert cli(f"{MLE} --formula x1+x2 --report out.html", league).status == 0
    page = Path("out.html").read_text(encoding="utf-8")
    assert estimate.strengths().index[0] in page
    assert f"<h1>{league.name}</h1>" in page


def test_every_option_of_read_has_a_flag():
    wanted = set()
    for function in (br.read, reading.read_preflib, *interpreting._READERS.values()):
        wanted |= set(list(inspect.signature(function).parameters)[1:])
    assert wanted - {"options"} <= set(vars(Reading()))


def test_the_flag_in_a_message_settles_it(cli):
    Path("r.csv").write_text("race;driver;place\n1;x;1\n1;y;2\n1;z;WV\n2;y;1\n2;x;2\n")
    assert "--mark WV=unranked" in cli("check r.csv").refusal()
    assert cli("check r.csv --mark WV=unranked --format json").json()["n_unranked"] == 1
    assert "Left out: " in cli(f"{MLE} r.csv --mark WV=absent").err


def test_where_takes_any_of_a_column_s_values(cli, league):
    summary = cli("check --format json --where season=2020 --where season=2021", league).json()
    assert summary == br.read(league, where={"season": [2020, 2021]}).summary().to_dict()
    assert summary["n_contests"] == 40


def test_check_lists_the_terms_of_a_formula(cli, league):
    out = cli("check --formula x1+C(car)", league).out
    assert "How it was read" in out
    assert "C(car)[T.GT]" in out
    assert cli("check --format csv", league).csv().loc["n_items", "value"] == "12"
    assert "'season'" in cli("check --formula season", league).refusal()


def test_the_overview_names_the_reference_level_and_ranks_each_group(cli, league):
    frame = pd.read_csv(league)
    frame["tyre"] = ["soft" if row % 5 else "wet" for row in frame.index]
    frame.assign(car=[f"car{row % 7}" for row in frame.index]).to_csv("cars.csv", index=False)
    out = cli("fit cars.csv --method map --formula tyre --group car --top 3").out
    assert "The levels of tyre are measured from 'soft'." in out
    assert "4 more: --of car --table strengths" in out


def test_several_files_and_standard_input_are_read_as_one(cli, monkeypatch):
    Path("a.csv").write_text("winner,loser\nx,y\nx,y\n")
    monkeypatch.setattr("sys.stdin", io.StringIO('{"winner": "y", "loser": "x"}'))
    strengths = cli("fit a.csv - --method mle --format csv").csv()["estimate"]
    assert strengths["x"] - strengths["y"] == pytest.approx(math.log(2), abs=1e-6)
    assert "overwrite the input" in cli("fit - a.csv --save a.csv").refusal()
