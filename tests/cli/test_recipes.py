"""Each recipe in the guides works, and each public file gives a leaderboard in one command."""

import gzip
import json
import re
import shlex
from pathlib import Path

import pytest

GUIDES = sorted((Path(__file__).parents[2] / "docs").glob("*.md"))
RECIPES = [
    recipe
    for guide in GUIDES
    for recipe in re.findall(r"\| `bayesrank (fit [^`]+)` \|", guide.read_text(encoding="utf-8"))
]
BATTLES = [("x", "y", "model_a", 9, 5), ("x", "y", "model_b", 8, 4), ("y", "x", "tie", 7, 2)] + [
    ("x", "y", winner, 3, 6) for winner in ("model_a", "model_b")
]
KEYS = ("model_a", "model_b", "winner", "tokens_a", "tokens_b")
MADE_UP = {
    "2023.csv": b"race,driver,place\n1,a,1\n1,b,2\n",
    "2024.csv": b"race,driver,place\n1,b,1\n1,a,2\n2,b,1\n2,a,2\n",
    "shared_drives.csv": b"race,driver,place\n1,a,1\n1,b,2\n1,a,DNF\n2,b,1\n2,a,2\n",
    "head_to_head.csv": b"player1,player2,wins1,wins2\na,b,8,2\nb,c,4,6\n",
    "battles.jsonl.gz": gzip.compress(
        "\n".join(json.dumps(dict(zip(KEYS, row, strict=True))) for row in BATTLES).encode()
    ),
}
PUBLIC = {
    "f1.csv": "f1_2014_2025.csv",
    "season.csv": "as-saved/f1_2021_sheet.csv",
    "football.csv": "as-saved/international_results_2022_2025.csv",
    "tennis.csv": "as-saved/atp_matches_2024.csv",
    "matches.parquet": "atp_matches.parquet",
    "jurors.csv": "eurovision_jurors.csv",
    "judgements.csv": "judging/Clark2018_Study2.csv",
    "votes.csv": "as-saved/llmfao_crowd.csv",
    "survey.csv": "as-saved/StarWars.csv",
    "best_worst.csv": "maxdiff_issues.csv",
    "election.soi": "as-saved/00002-00000001.soi",
}
NO_RESULTS = {"README.md", "atp_players.parquet"}


def assert_gives_a_leaderboard(cli, *words):
    method = "map" if {"--group", "--formula"} & set(words) else "mle"
    table = cli("", *words, "--method", method, "--table", "strengths", "--format", "csv").csv()
    assert table["estimate"].notna().sum() >= 2


@pytest.mark.parametrize("recipe", RECIPES)
def test_recipes(cli, request, recipe):
    words = shlex.split(recipe)
    for name in words:
        if name in PUBLIC:
            Path(name).symlink_to(request.getfixturevalue("public_data") / PUBLIC[name])
        elif name in MADE_UP:
            Path(name).write_bytes(MADE_UP[name])
    assert_gives_a_leaderboard(cli, *words)


def test_every_other_public_file(cli, public_data):
    assert {*PUBLIC, *MADE_UP} <= {word for recipe in RECIPES for word in recipe.split()}
    covered = {public_data / name for name in (*PUBLIC.values(), *NO_RESULTS)}
    for path in sorted(set(public_data.rglob("*.*")) - covered):
        is_top_k = path.suffix == ".toi"
        assert_gives_a_leaderboard(cli, "fit", path, *(["--omitted", "behind"] if is_top_k else []))
