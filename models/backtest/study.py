"""Backtests of real results: `python -m models.backtest.study FOLDER [PART ...]`.

FOLDER holds atp_matches.parquet (date, winner, loser, surface), atp_players.parquet (player,
born) and football.csv (date, a, b, outcome, a_home). Each backtest starts at the date that ends
the first 70% of the matches. Times are CPU seconds.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import bayesrank as br
from models.backtest import rivals

TRAINING_SHARE = 0.7


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def start_of(matches):
    return matches["date"].sort_values().iloc[int(TRAINING_SHARE * len(matches))]


def atp(folder):
    matches = pd.read_parquet(folder / "atp_matches.parquet")
    matches["date"] = pd.to_datetime(matches["date"])
    born = pd.read_parquet(folder / "atp_players.parquet").set_index("player")["born"]
    year = matches["date"].dt.year + matches["date"].dt.day_of_year / 365.25
    ages = {f"{side}_age": year - matches[side].map(born) for side in ("winner", "loser")}
    return matches.assign(**ages)


def internationals(folder):
    matches = pd.read_csv(folder / "football.csv", parse_dates=["date"])
    return matches.sort_values("date", kind="stable", ignore_index=True)


def compile_kernels(model, matches):
    """So that no timing includes it."""
    few = matches.iloc[:25_000]
    br.backtest(model, br.Rankings.from_pairs(few), few["date"].iloc[-500])


def backtest_of_tennis(model, matches):
    start = start_of(matches)
    compile_kernels(model, matches)
    past = br.Rankings.from_pairs(matches[matches["date"] < start])
    _, one_fit = timed(model.fit, past, "laplace")
    result, whole = timed(br.backtest, model, br.Rankings.from_pairs(matches), start)
    print(result)
    print(f"Log loss {result.log_loss:.5f}; one fit {one_fit:.1f} s; the backtest {whole:.1f} s,")
    print(f"which is {whole / one_fit:.1f} fits.")


def tennis(folder):
    backtest_of_tennis(br.BradleyTerry(drift="date"), atp(folder))


def ages(folder):
    model = br.BradleyTerry("poly(age, 3)", groups=["item:surface"], drift="date")
    backtest_of_tennis(model, atp(folder))


def football(folder):
    matches = internationals(folder)
    start = start_of(matches)
    result = br.backtest(
        br.BradleyTerry("home", drift="date"), br.Rankings.from_pairs(matches), start
    )
    print(result)
    is_past, own = (matches["date"] < start).to_numpy(), result.contests["log_loss"].to_numpy()
    losses = {"static": result.contests["static_log_loss"].to_numpy()}
    for name, (leads, settings) in rivals.RIVALS.items():
        setting, losses[name] = rivals.tuned(leads, settings, matches, is_past)
        print(f"{name} is tuned to {setting}")
    for name, other in losses.items():
        gain = other - own
        by_date = pd.Series(gain - gain.mean()).groupby(result.contests["time"].array).sum()
        error = max(gain.std() / np.sqrt(len(gain)), np.linalg.norm(by_date) / len(gain))
        print(f"{name}: log loss {other.mean():.4f}, gain {gain.mean():.4f}, error {error:.4f}")


def update(folder):
    """Add the week that follows the first 70%."""
    for model, matches in (
        (br.BradleyTerry(drift="date"), atp(folder)),
        (br.BradleyTerry("home", drift="date"), internationals(folder)),
    ):
        start, dates = start_of(matches), matches["date"]
        is_new = (dates >= start) & (dates < start + pd.Timedelta(weeks=1))
        old, new, both = (
            br.Rankings.from_pairs(matches[rows])
            for rows in (dates < start, is_new, is_new | (dates < start))
        )
        updated, refresh = timed(model.fit(old, "laplace").update, new)
        fresh, first = timed(model.fit, both, "laplace")
        table, other = fresh.strengths(), updated.strengths()
        gaps = (other["estimate"] - table["estimate"]).abs() / table["sd"]
        ratios = (other["sd"] / table["sd"] - 1).abs()
        print(f"{new.n_contests} new matches: update {refresh:.2f} s, fresh fit {first:.2f} s.")
        for name, items in {"all": table.index, "those who played": new.items}.items():
            gap, ratio = gaps[items], ratios[items]
            print(f"Strengths of {name} differ by {gap.mean():.3f} SDs, at most {gap.max():.3f};")
            print(f"their SDs by {ratio.mean():.1%}, at most {ratio.max():.1%}.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tennis, ages, football, update)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.folder)
