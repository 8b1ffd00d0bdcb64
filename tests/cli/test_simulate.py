import json
from pathlib import Path

import pandas as pd
import pytest

import bayesrank as br


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        ("racing", {}),
        (
            "racing --players 20 --size 2,7 --matchmaking random --effects grip=1,mass=-0.5",
            {"players": 20, "size": (2, 7), "matchmaking": "random"}
            | {"effects": {"grip": 1, "mass": -0.5}},
        ),
        (
            "racing --players 12 --size 2 --team-size 2 --ties 0.3 --effects=",
            {"players": 12, "size": 2, "team_size": 2, "ties": 0.3, "effects": ()},
        ),
        (
            "racing --top 2 --noise normal --log-noise-sd 0.5",
            {"top": 2, "noise": "normal", "log_noise_sd": 0.5},
        ),
        ("referees", {}),
        (
            "referees --worths 1,2,3,4,5,6 --tastes 0.7,0.3 --rankings-per-referee 2 --reversed 3",
            {"worths": range(1, 7), "tastes": (0.7, 0.3), "rankings_per_referee": 2, "reversed": 3},
        ),
    ],
)
def test_the_file_reads_back_as_the_library_s_data(cli, words, settings):
    data, truth = getattr(br.simulate, words.split()[0])(**settings, seed=4)
    printed = cli(f"simulate {words} --seed 4").out
    assert cli(f"simulate {words} --seed 4 -o data.csv --truth truth.json")[:2] == (0, "")
    assert Path("data.csv").read_text() == printed

    back = br.read("data.csv")
    pd.testing.assert_frame_equal(back.to_frame().astype(str), data.to_frame().astype(str))
    assert (back.side is None, back.has_referees) == (data.side is None, data.has_referees)
    assert json.loads(Path("truth.json").read_text())["strengths"] == truth.strengths.to_dict()


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("racing --players 1", "--players"),
        ("racing --size six", "--size"),
        ("racing --size 2.5", "--size"),
        ("racing --effects 1,x", "--effects"),
        ("racing --effects a=1,a=2", "--effects"),
        ("racing --log-noise-sd 1", "--noise normal"),
        ("racing --players 100000000000", ""),
        ("racing -o same --truth same", "would overwrite"),
        ("referees --worths 1,2 --strength-sd 1", "--worths"),
        ("referees --semi 500", "semi"),
    ],
)
def test_bad_settings_are_refused(cli, words, named):
    assert named in cli(f"simulate {words}").refusal()
    assert not list(Path().iterdir())
