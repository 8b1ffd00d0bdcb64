from pathlib import Path

import pandas as pd
import pytest

import bayesrank as br
from models.roles.study import season

QUICK = "--draws 100 --tune 150 --chains 2 --cores 1 --seed 1 --no-refit"


@pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")
def test_a_table_is_the_library_s(cli, league):
    data = br.read(league)
    fits = {
        "conditional": br.ConditionalPairwise("x1").fit(data, "mle"),
        "mle": br.BradleyTerry("x1").fit(data, "mle"),
    }
    expected = br.compare(fits, folds=3, seed=2, prob=0.9)
    words = "compare --formula x1 --fits conditional,mle --folds 3 --seed 2 --prob 0.9 --format"
    outcome = cli(f"{words} csv", league)
    pd.testing.assert_frame_equal(
        outcome.csv().set_index("fit", append=True), expected.effects, check_dtype=False
    )
    assert expected.verdict[:30] in outcome.err
    whole = cli(f"{words} json", league).json()
    assert whole["verdict"] == expected.verdict
    assert whole["predictive"] == cli(f"{words} json --table predictive", league).json()


def test_three_tables_a_verdict_and_a_report(cli, league):
    words = f"compare --formula x1 --fits bradley-terry,conditional,map {QUICK} --report out.html"
    words += " --title Which"
    status, out, err = cli(words, league)
    assert status == 0, err
    titles = ["Effects", "Predictive accuracy", "Diagnostics", "Verdict"]
    assert sorted(titles, key=lambda title: out.index(f"\n{title}")) == titles
    assert max(map(len, out.splitlines())) <= 80
    page = Path("out.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("<h1>Which</h1>", "conditional"))


def test_what_cannot_run_is_skipped_with_its_reason(cli, league):
    outcome = cli("compare --fits conditional,mle,map --table diagnostics --format csv", league)
    assert list(outcome.csv().index) == ["mle", "map"]
    assert "Skipped conditional. The conditional model estimates only effects" in outcome.err


@pytest.mark.parametrize(("source", "has_mixture"), [("league", False), ("jury", True)])
def test_the_mixture_is_tried_only_where_there_are_referees(
    cli, league, jury, monkeypatch, source, has_mixture
):
    def refuse(*_):
        raise br.BayesRankError("Not today.")

    monkeypatch.setattr("bayesrank.cli.models.fitted", refuse)
    outcome = cli("compare", league if source == "league" else jury[0])
    assert "nothing to compare" in outcome.refusal()
    assert "Skipped thurstone" in outcome.err
    assert ("Skipped mixture" in outcome.err) == has_mixture


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--formula speed", "'speed'"),
        ("--fits mle,elo", "'elo'"),
        ("--fits mle", "two names"),
        ("--table effects", "--formula"),
        ("--no-refit --folds 3", "--folds"),
        ("--draws 1", "--draws"),
        ("--fits mle,map --chains 2", "--chains does not apply"),
        ("--report missing/out.html", "--report"),
    ],
)
def test_bad_input_is_refused_at_once(cli, league, words, named):
    outcome = cli(f"compare {words}", league)
    assert named in outcome.refusal()
    assert "Skipped" not in outcome.err


def test_a_term_that_follows_results_skips_the_conditional_model(cli):
    season(1)[0].to_frame().to_csv("season.csv", index=False)
    status, out, err = cli("compare season.csv --formula elo --fits conditional,mle,map")
    assert status == 0, err
    assert "Skipped conditional" in err
    assert "--role elo=condition" in " ".join(err.split())
    assert "Earlier results change 'elo'" in " ".join(out.split())
