import pandas as pd
import pytest

import bayesrank as br

SEEDED = "--cores 1 --seed 1"


def test_the_posterior_finds_the_careless(cli, jury):
    path, classes = jury
    verdicts = cli(f"referees {SEEDED} --format csv", path).csv()
    assert list(verdicts) == ["p_semi", "p_reversed", "p_habit", "verdict", "contests", "agreement"]
    assert (verdicts["verdict"] == classes).sum() >= len(classes) - 1

    out = cli(f"referees {SEEDED} --threshold 0.9", path).out
    flagged = verdicts.index[verdicts[["p_semi", "p_reversed"]].max(axis=1) > 0.9]
    assert [name for name in verdicts.index if name in out] == list(flagged)
    assert f"{len(flagged)} of 30 referees are flagged" in out
    assert out.index("Shares") < out.index("i8") < out.index("i1")
    assert max(map(len, out.splitlines())) <= 80


@pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")
@pytest.mark.parametrize(
    ("table", "member"),
    [
        ("referees", "referees"),
        ("strengths", "strengths"),
        ("shares", "shares"),
        ("moves", "rank_moves"),
    ],
)
def test_the_detector_s_tables_are_the_library_s(cli, jury, table, member):
    fit = br.PlackettLuceMixture().fit(br.read(jury[0]), "iterative")
    printed = cli(f"referees --method iterative --table {table} --format csv", jury[0]).csv()
    pd.testing.assert_frame_equal(printed, getattr(fit, member)(), check_dtype=False)


def test_evidence_comes_from_a_new_fit_or_a_saved_one(cli, jury, tmp_path):
    saved = tmp_path / "jury.nc"
    words = f"referees --method iterative --evidence r03 --format csv --save {saved}"
    printed = cli(words, jury[0]).csv()
    pd.testing.assert_frame_equal(printed, cli("evidence --format csv", saved, "r03").csv())
    expected = br.load(saved).evidence("r03")
    assert printed["ranking"].tolist() == expected["ranking"].tolist()
    assert len(printed) == 3


def test_a_fit_that_fails_its_checks_names_nobody(cli, jury):
    path, classes = jury
    out = cli(f"referees {SEEDED} --draws 30 --tune 100 --chains 2", path).out
    assert "names no referee" in out
    assert not any(name in out for name in classes.index)


def test_the_detector_has_an_overview(cli, jury):
    status, out, err = cli("referees --method iterative", jury[0])
    assert status == 0
    assert "log_ratio" in out
    assert "--method nuts gives each a probability" in err


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--method mle", "--method is 'mle'"),
        ("--method iterative --threshold 0.9", "--threshold does not apply"),
        ("--method iterative --tastes 2", "--tastes does not apply"),
        ("--method iterative --chains 2", "--chains does not apply"),
        ("--threshold 2", "--threshold"),
        ("--table shares --threshold 0.9", "--threshold does not apply"),
        ("--tastes 0", "--tastes is 0"),
        ("--tastes many", "--tastes is 'many'"),
        ("--tastes 1 --taste 2", "--tastes 2"),
        ("--method iterative --personal", "--personal does not apply"),
        ("--evidence nobody", "No referee is named 'nobody'"),
        ("--at referee=nobody", "No referee is named 'nobody'"),
        ("--evidence r01 --top 3", "--top does not apply to --evidence"),
        ("--table shares --scale elo", "--scale does not apply"),
        ("--no-sharpness --prior sharpness_sd=1", "'sharpness_sd'"),
        ("--table effects", "--formula"),
    ],
)
def test_bad_options_are_refused(cli, jury, words, named):
    assert named in cli(f"referees {words}", jury[0]).refusal()


def test_a_plan_is_the_library_s(cli):
    words = "--items 6 --referees 20 --items-per-referee 3,6 --semi 5 --threshold 0.6"
    printed = cli(f"plan {words} --replicates 2 --seed 1 --format csv").csv()
    expected = br.plan_referees(6, 20, [3, 6], semi=5, threshold=0.6, replicates=2, seed=1)
    pd.testing.assert_frame_equal(printed, expected, check_dtype=False)
    assert "--replicates" in cli("plan --replicates 0").refusal()
