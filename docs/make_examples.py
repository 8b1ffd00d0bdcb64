"""Write the guides' example files into the current folder. Every one is simulated.

Names are made up, and the true values are the constants below.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

DRIVERS = "Ada Ben Cleo Dev Elif Finn Gita Hugo Ines Jon Kira Leo Mina Nils Oona Pau".split()  # noqa: SIM905
CARS = {"Arrow": 1.0, "Bolt": 0.5, "Comet": 0.0, "Dart": -0.3, "Ember": -0.4, "Flint": -0.8}
SOFT_TYRES = 0.5
CLUBS = "Ash Birch Cedar Elm Fir Hazel Larch Maple Oak Pine Rowan Yew".split()  # noqa: SIM905
HOME = 0.4
RANDOM_JUDGES = ["J04", "J11"]
MODELS = {"atlas": 0.8, "borealis": 0.7, "cirrus": 0.2, "delta": 0.0, "ember": -0.6, "fjord": -1.1}
WORDINESS = {"borealis": 0.7, "ember": 0.4}  # in log tokens
LOG_TOKENS, FIRST = 0.6, 0.2
FEATURES = {
    "Battery life": 1.5, "Price": 1.3, "Camera": 0.6, "Storage": 0.0,
    "Screen size": -0.2, "Weight": -0.6, "Brand": -1.0, "Colour": -1.6,
}  # fmt: skip
VARIETIES = {"Local": 0.0, "Amber": 0.8, "Beryl": 0.3, "Coral": 0.2, "Dune": 0.0, "Ebony": -0.5}
UPLAND = {"Coral": 1.0, "Amber": -1.0}  # added in the uplands, and taken off in the lowlands


def races(rng):
    """60 races of 12. Drivers change car every 10 races; one entry in 12 retires, by chance."""
    skill, rows = pd.Series(np.linspace(1.5, -1.5, len(DRIVERS)), DRIVERS), []
    for race in range(60):
        if race % 10 == 0:
            car = pd.Series(rng.permutation(np.resize(list(CARS), len(DRIVERS))), DRIVERS)
        field = rng.choice(DRIVERS, 12, replace=False)
        soft = rng.random(12) < 0.4
        pace = skill[field] + car[field].map(CARS) + SOFT_TYRES * soft + rng.gumbel(size=12)
        place = pace.mask(rng.random(12) < 1 / 12).rank(ascending=False)
        columns = {"race": race + 1, "driver": field, "car": car[field].array}
        columns |= {"tyre": np.where(soft, "soft", "hard"), "place": place.array}
        rows.append(pd.DataFrame(columns).sort_values("place"))
    table = pd.concat(rows)
    return table.assign(place=table["place"].astype("Int64").astype("string").fillna("DNF"))


def matches(rng):
    """Five years of weekly rounds. Strengths drift by an SD of 0.8 a year; the odds know them."""
    strength, rows = rng.normal(0, 0.7, len(CLUBS)), []
    for date in pd.date_range("2020-01-04", "2024-12-28", freq="7D"):
        strength = strength + rng.normal(0, 0.8 / 52**0.5, len(CLUBS))
        for home, away in rng.permutation(len(CLUBS)).reshape(-1, 2):
            lead = strength[home] - strength[away] + HOME
            weights = np.array([np.exp(lead / 2), 0.7, np.exp(-lead / 2)])
            chances = weights / weights.sum()
            result, odds = rng.choice(list("HDA"), p=chances), (0.95 / chances).round(2)
            rows.append((date, CLUBS[home], CLUBS[away], result, *odds))
    names = ["date", "home_team", "away_team", "result", "home_odds", "draw_odds", "away_odds"]
    return pd.DataFrame(rows, columns=names)


def judgements(rng):
    """16 judges compare 60 pairs each, among 60 scripts."""
    quality, rows = rng.normal(0, 2, 60), []
    for judge in (f"J{number:02}" for number in range(1, 17)):
        for _ in range(60):
            pair = rng.choice(60, 2, replace=False)
            chance = 0.5 if judge in RANDOM_JUDGES else expit(quality[pair] @ [1, -1])
            pair = pair if rng.random() < chance else pair[::-1]
            rows.append((judge, *(f"script{each + 1:02}" for each in pair)))
    return pd.DataFrame(rows, columns=["judge", "chosen", "not_chosen"])


def battles(rng):
    """3,000 votes on 40 prompts. A model's strength varies by prompt, with an SD of 0.5."""
    names = np.array(list(MODELS))
    strength = np.array(list(MODELS.values())) + rng.normal(0, 0.5, (40, len(names)))
    prompt, pair = rng.integers(40, size=3000), rng.random((3000, len(names))).argsort()[:, :2]
    usual = np.array([WORDINESS.get(name, 0.0) for name in names])
    tokens = np.exp(5.5 + usual[pair] + rng.normal(0, 0.5, pair.shape)).astype(int)
    lead = (strength[prompt[:, None], pair] + LOG_TOKENS * np.log(tokens)) @ [1, -1] + FIRST
    log_weights = np.column_stack([lead / 2, -lead / 2, np.full(3000, np.log(0.5))])
    winner = (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=1)
    columns = {"prompt_id": prompt + 1, "model_a": names[pair[:, 0]], "model_b": names[pair[:, 1]]}
    columns["winner"] = np.array(["model_a", "model_b", "tie"])[winner]
    return pd.DataFrame(columns | {"tokens_a": tokens[:, 0], "tokens_b": tokens[:, 1]})


def maxdiff(rng):
    """120 people pick the best and worst of four, 8 times. Their own tastes have an SD of 1."""
    names, rows = np.array(list(FEATURES)), []
    for person in range(1, 121):
        utility = np.array(list(FEATURES.values())) + rng.normal(size=len(names))
        for task in range(1, 9):
            shown = rng.choice(len(names), 4, replace=False)
            order = shown[np.argsort(-utility[shown] - rng.gumbel(size=4))]
            rows.append((person, task, *names[shown], names[order[0]], names[order[-1]]))
    shown = [f"option_{number}" for number in range(1, 5)]
    return pd.DataFrame(rows, columns=["respondent", "task", *shown, "best", "worst"])


def tricot(rng):
    """400 farmers grow three varieties each, and name the best and the worst by letter."""
    rows = []
    for farmer in range(1, 401):
        zone, grown = rng.choice(["lowland", "upland"]), rng.choice(list(VARIETIES), 3, False)
        sign = 0.5 if zone == "upland" else -0.5
        crop = [VARIETIES[name] + sign * UPLAND.get(name, 0.0) for name in grown]
        crop += rng.gumbel(size=3)
        rows.append((farmer, zone, *grown, "ABC"[crop.argmax()], "ABC"[crop.argmin()]))
    options = ["option_a", "option_b", "option_c"]
    return pd.DataFrame(rows, columns=["farmer", "zone", *options, "yield_pos", "yield_neg"])


if __name__ == "__main__":
    for make in races, matches, judgements, maxdiff, tricot:
        make(np.random.default_rng(1)).to_csv(f"{make.__name__}.csv", index=False)
    battles(np.random.default_rng(1)).to_json("battles.jsonl", orient="records", lines=True)
    fixtures = {"date": "2025-01-04", "home_team": CLUBS[:3], "away_team": CLUBS[3:6]}
    pd.DataFrame(fixtures).to_csv("fixtures.csv", index=False)
