"""Tables of matches in many styles: each is read exactly, or refused with an option that works."""

import random
from collections import Counter
from typing import NamedTuple

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.data.decision import AmbiguityError

NAMES = ["Lions", "Bears", "São Tomé", "Owl 7B", "Ann Lee", "gpt-x", "Fox", "Elk"]
AWKWARD = [
    ["Total", "Best", "Weight", "Mean", "Winner", "Score"],
    list("ABCEFH"),
    ["0", "1", "2", "3", "4", "5"],
    ["Home", "Away", "Left", "White", "Team A", "Team B"],
    ["101", "102", "007", "104", "105", "106"],
]


class Style(NamedTuple):
    sides: tuple[str, str]
    markers: tuple[str, str]
    codes: list[tuple[str, str]]
    indicator: str | None


STYLES = [
    Style(("a", "b"), ("a", "b"), [("a", "b"), ("A", "B")], "first"),
    Style(
        ("model_a", "model_b"), ("a", "b"), [("model_a", "model_b"), ("A wins", "B wins")], "first"
    ),
    Style(("Player 1", "Player 2"), ("p1", "p2"), [("1", "2"), ("Player 1", "Player 2")], "first"),
    Style(("team1", "team2"), ("team1", "team2"), [("team1", "team2"), ("1", "2")], "first"),
    Style(("home", "away"), ("home", "away"), [("H", "A"), ("Home win", "Away win")], "home"),
    Style(("HomeTeam", "AwayTeam"), ("Home", "Away"), [("H", "A"), ("home", "away")], "home"),
    Style(("team_home", "team_visitor"), ("home", "visitor"), [("h", "v")], "home"),
    Style(("White", "Black"), ("white", "black"), [("W", "B"), ("1-0", "0-1")], "white"),
    Style(("left_id", "right_id"), ("left", "right"), [("L", "R"), ("left", "right")], "left"),
    Style(("winner", "loser"), ("winner", "loser"), [], None),
    Style(("winner_name", "loser_name"), ("w", "l"), [], None),
    Style(("script_chosen", "script_not_chosen"), ("chosen", "not_chosen"), [], None),
    Style(("Preferred", "Rejected"), ("preferred", "rejected"), [], None),
]


def made_up(seed):
    """A table; the true count of each (first entry, second entry, drawn); the covariates."""
    rng = random.Random(seed)
    style = rng.choice(STYLES)
    pool = rng.choice(AWKWARD) if rng.random() < 0.3 else NAMES
    items = rng.sample(pool, rng.randint(2, 6))
    met = [rng.sample(items, 2) for _ in range(rng.choice([1, 2, 3, 5, 12, 30]))]
    kind = rng.choice(["code", "number", "name", "scores", "both", "flag", "counts"])
    kind = kind if style.indicator else "decided"
    ties = kind not in ("decided", "flag") and rng.random() < 0.6
    results = [rng.choice([0, 1, 2] if ties else [0, 1]) * (kind != "decided") for _ in met]
    counts = [[int(result == k) for k in range(3)] for result in results]
    columns = {name: [pair[k] for pair in met] for k, name in enumerate(style.sides)}
    shape = rng.choice(["{marker}_{stem}", "{stem}_{marker}", "{marker} {stem}"])

    def sided(stem, k):
        return shape.format(marker=style.markers[k], stem=stem)

    heading = rng.choice(["outcome", "result", "Winner", "match_result"])
    draw = rng.choice(["draw", "tie", "D", "tie (bothbad)"])
    if kind in ("code", "both"):
        spelled = (*rng.choice(style.codes), draw)
        columns[heading] = [spelled[result] for result in results]
    elif kind == "number":
        columns[heading] = [("1", "0", "0.5")[result] for result in results]
    elif kind == "name":
        columns[heading] = [(*pair, draw)[r] for pair, r in zip(met, results, strict=True)]
    elif kind == "flag":
        about, spelled = (
            rng.randrange(2),
            rng.choice([("0", "1"), ("False", "True"), ("no", "yes")]),
        )
        columns[sided("won", about)] = [spelled[result == about] for result in results]
    elif kind == "counts":
        counts = [[rng.randint(1, 9), rng.randint(0, 9), rng.randint(0, 3) * ties] for _ in met]
        names = [sided("wins", 0), sided("wins", 1), "ties"][: 2 + ties]
        columns |= {name: [row[k] for row in counts] for k, name in enumerate(names)}
    if kind in ("scores", "both"):
        stem, least = rng.choice(["score", "goals", "points"]), [rng.randint(0, 3) for _ in met]
        for k in range(2):
            columns[sided(stem, k)] = [n + (r == k) for n, r in zip(least, results, strict=True)]

    ages = [[rng.randint(18, 40) for _ in range(2)] for _ in met]
    columns |= {sided("age", k): [pair[k] for pair in ages] for k in range(2)}
    if rng.random() < 0.3:
        columns |= {sided("hand", k): [rng.choice("LR") for _ in met] for k in range(2)}
    for name in rng.sample(["round", "neutral", "best_of", "weight_class"], rng.randint(0, 3)):
        columns[name] = [rng.randint(0, 2) for _ in met]
    order = list(columns)
    if rng.random() < 0.15:
        rng.shuffle(order)

    truth = Counter()
    for pair, age, row in zip(met, ages, counts, strict=True):
        one, other = ((pair[k], age[k], style.indicator and 1 - k) for k in range(2))
        for key, count in zip([(one, other), (other, one), frozenset([one, other])], row):  # noqa: B905
            truth[key] += count
    return pd.DataFrame(columns)[order], +truth, style.indicator


def tally(data, indicator):
    marked = data.column(indicator) if indicator else [None] * data.n_entries
    entries = list(zip(data.column("item"), data.column("age"), marked, strict=True))
    found = Counter()
    for k, weight in enumerate(data.weight):
        pair = tuple(entries[2 * k : 2 * k + 2])
        found[pair if data.place[2 * k + 1] else frozenset(pair)] += weight
    return found


def is_read_at_once(seed, folder):
    frame, truth, indicator = made_up(seed)
    frame.to_csv(folder / "matches.csv", index=False)

    def read(**options):
        if seed % 2:
            return br.Rankings.from_pairs(frame, **options)
        return br.read(folder / "matches.csv", **options)

    def readings(options):
        try:
            return [tally(read(**options), indicator)]
        except AmbiguityError as error:
            each = error.remedies
            if "a" in each[0]:
                each = [a | b for a, b in zip(each[::2], each[1::2], strict=True)]
            assert len(each) > 1
            return [found for remedy in each for found in readings(options | remedy)]

    found = readings({})
    assert truth in found, frame.to_csv(index=False)
    return len(found) == 1


@settings(max_examples=120, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**32))
def test_no_table_is_misread(tmp_path_factory, seed):
    is_read_at_once(seed, tmp_path_factory.getbasetemp())


@pytest.mark.filterwarnings("error")
def test_few_tables_are_refused(tmp_path):
    assert sum(not is_read_at_once(seed, tmp_path) for seed in range(1, 300, 2)) <= 9
