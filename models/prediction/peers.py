"""Log scores of held-out winners beside choix and openskill, on Formula 1 and football.

Every method learns from the earlier contests only, and is not updated during the later ones.
"""

import argparse
from pathlib import Path

import choix
import numpy as np
import pandas as pd
from openskill.models import PlackettLuce

import bayesrank as br

PENALTIES = (0.001, 0.01, 0.1, 1.0)


def formula_one(folder):
    """The seasons 2021 to 2024, and that of 2025."""
    races = pd.read_csv(folder / "f1_2014_2025.csv")
    return races[races["season"].between(2021, 2024)], races[races["season"] == 2025]


def football(folder):
    """All matches before 2024, and the decisive ones since."""
    matches = pd.read_csv(folder / "football.csv").sort_values("date", kind="stable")
    entries = br.Rankings.from_pairs(matches.reset_index(drop=True)).to_frame()
    is_decisive = entries.groupby("contest")["rank"].transform("max") == 2
    is_later = entries["date"] >= "2024"
    return entries[~is_later], entries[is_later & is_decisive]


def contests(frame):
    """Each contest's items and ranks, best first; the unranked share the last rank."""
    frame = frame.assign(rank=frame["rank"].astype(float).fillna(1000))
    for _, rows in frame.sort_values(["contest", "rank"]).groupby("contest"):
        yield rows["item"].tolist(), rows["rank"].tolist()


def by_bayesrank(model, earlier, later):
    fit = model.fit(br.Rankings.from_long(earlier), seed=1)
    chances = fit.predict(later)
    given_a_winner = chances["p_win"] / chances.groupby("contest")["p_win"].transform("sum")
    return np.log(given_a_winner[later["rank"] == 1].to_numpy())


def by_choix(earlier, later):
    """It has no ties, so draws are left out; the unranked lose to each of the ranked.

    Its penalty is the one that scores best on the later contests, which flatters it.
    """
    number = {item: n for n, item in enumerate(sorted(set(earlier["item"])))}
    choices = [
        (number[items[k]], [number[item] for item in items[k + 1 :]])
        for items, ranks in contests(earlier)
        for k in range(len(items) - 1)
        if ranks[k] < ranks[k + 1]
    ]

    def scores(penalty):
        strength = np.append(choix.ilsr_top1(len(number), choices, alpha=penalty, max_iter=2000), 0)
        fields = ([number.get(item, -1) for item in items] for items, _ in contests(later))
        return np.log([choix.probabilities(field, strength)[0] for field in fields])

    return max(map(scores, PENALTIES), key=np.mean)


def by_openskill(earlier, later):
    """Its Plackett-Luce ratings at their defaults, updated in order of date."""
    model = PlackettLuce()
    rating = {item: [model.rating()] for item in {*earlier["item"], *later["item"]}}
    for items, ranks in contests(earlier):
        rating.update(zip(items, model.rate([rating[i] for i in items], ranks=ranks), strict=True))
    fields = ([rating[item] for item in items] for items, _ in contests(later))
    return np.log([model.predict_win(field)[0] for field in fields])


def score_table(earlier, later, models):
    """Mean log probability of the winner; the gain is over the better peer, with its error."""
    scores = {"choix": by_choix(earlier, later), "openskill": by_openskill(earlier, later)}
    best = max(scores.values(), key=np.mean)
    scores["equal chances"] = -np.log(later.groupby("contest").size().to_numpy())
    scores |= {name: by_bayesrank(model, earlier, later) for name, model in models.items()}
    table = pd.DataFrame(scores)
    gain = table.sub(best, axis=0)
    return pd.DataFrame({"log score": table.mean(), "gain": gain.mean(), "error": gain.sem()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds f1_2014_2025.csv and football.csv")
    folder = parser.parse_args().folder
    for read, term in ((formula_one, "grid"), (football, "home")):
        earlier, later = read(folder)
        models = {
            f"{model.__name__}({formula and repr(formula)})": model(formula)
            for model in (br.BradleyTerry, br.Thurstone)
            for formula in ("", term)
        }
        table = score_table(earlier, later, models)
        fitted, held_out = earlier["contest"].nunique(), later["contest"].nunique()
        print(f"{read.__name__}: {fitted:,} contests fitted, {held_out:,} held out")
        print(table.to_string(float_format="{:.3f}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
