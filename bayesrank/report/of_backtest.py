"""The report on a backtest."""

from functools import partial

import numpy as np
import pandas as pd

from bayesrank import plots
from bayesrank.data.table import contests_in
from bayesrank.forecasting.result import RIVALS, Backtest
from bayesrank.report import descriptions, words
from bayesrank.report.charts import chart
from bayesrank.report.page import Destination, Page, Part, Points, Section, Statement
from bayesrank.report.tables import Column, minor, table

_SURPRISES = 20
_RIVALS = RIVALS | {"static": "a model in which strengths never change"}
_FAILED = Statement(
    "Some forecasts may be off",
    "Some of the fits behind them failed their own checks. “What failed”, further down, says why.",
)
_loss = partial(words.fixed, decimals=4)
_percent = partial(words.percent, decimals=1)


def backtest_report(result: Backtest, path: Destination, title: str | None) -> str:
    method: list[Part] = [
        "Each contest was forecast from earlier times only. Its log loss is minus the log of the "
        "chance that was given to its winner, or to the draw.",
        Points("How the forecasts were made", [result.title, *result.notes]),
    ]
    if result.problems:
        method.append(Points("What failed", result.problems))
    sections = [
        Section("Accuracy", _accuracy(result)),
        Section("Calibration", _calibration(result)),
        Section("Method", method),
    ]
    n_contests = contests_in(result.contests["weight"])
    return Page(
        words.title(title, result.sources, "How good were the forecasts?", result.reading),
        f"A test of forecasts on {n_contests}, each forecast from earlier results only",
        _findings(result),
        [_FAILED] if result.problems else [],
        sections=sections,
    ).document(path)


def _findings(result: Backtest) -> list[Statement]:
    """Log losses as the chances that they stand for."""
    typical = words.chance(np.exp(-result.log_loss), 1)
    detail = "That is an average in which a confident miss costs dearly; higher is better."
    found = [
        _on_favourites(result),
        Statement(f"The forecasts typically gave {typical} to what then happened", detail),
    ]
    for rival, row in result.gains.dropna().iterrows():
        verdict = "Better than" if row["gain"] > 0 else "Worse than"
        luck = "The gap is beyond luck."
        if abs(row["gain"]) <= 2 * row["se"]:
            verdict, luck = "Not clearly different from", "The gap may be luck."
        theirs, ours = (words.chance(np.exp(g - row["log_loss"]), 1) for g in (0, row["gain"]))
        detail = f"On the same contests, {ours} against {theirs}. {luck}"
        found.append(Statement(f"{verdict} {_RIVALS[str(rival)]}", detail))
    return found


def _on_favourites(result: Backtest) -> Statement:
    contests, top = result.contests, _favourites(result)
    by_contest = top.assign(won=top["rank"].eq(1).fillna(False)).groupby("contest", observed=True)
    means = by_contest[["won", "p_win"]].mean().reindex(contests.index).astype(float)
    means["won"] *= contests["winner"].notna()
    won, said = map(words.chance, np.average(means, axis=0, weights=contests["weight"]))
    draws = " A draw counts as no win." if contests["draw"].any() else ""
    detail = f"The forecasts had expected {said}.{draws}"
    return Statement(f"The favourite won {won} of the time", detail)


def _favourites(result: Backtest) -> pd.DataFrame:
    """The entries that had the best chance in their contest: several if equal, or a team."""
    best = result.entries.groupby("contest", observed=True)["p_win"].transform("max")
    return result.entries[result.entries["p_win"] >= best - 1e-12]


def _accuracy(result: Backtest) -> list[Part]:
    gains = [
        minor("Contests", "contests", words.whole),
        Column("Its log loss", "log_loss", _loss, low_first=True),
        Column("Gain", "gain", _loss),
        Column("Error", "se", _loss, low_first=True),
    ]
    worst = result.contests.nlargest(_SURPRISES, "log_loss")
    favourites = _favourites(result).loc[lambda entries: entries["contest"].isin(worst.index)]
    worst = worst.assign(
        time=worst["time"].astype("str"),
        winner=worst["winner"].astype("str").fillna("(shared)"),
        favourite=favourites["item"].astype("str").groupby(favourites["contest"]).agg(", ".join),
    )
    surprises = [
        Column("Its chance", "p", _percent, low_first=True),
        Column("Favourite", "favourite"),
        minor("Time", "time"),
        minor("Contest", "contest"),
    ]
    return [
        Points("In figures", [f"{headline}. {detail}" for headline, detail in result.findings()]),
        "A positive gain means that this model forecast better. One within two errors may be luck.",
        table("The gain over other forecasts", result.gains, gains, "gains"),
        table(
            "The greatest surprises", worst.reset_index().set_index("winner"), surprises, "contests"
        ),
    ]


def _calibration(result: Backtest) -> list[Part]:
    caption = "Dots are what happened. The band is the 95% range that luck allows true chances."
    columns = [
        minor("Forecasts", "forecasts", words.whole),
        Column("Predicted", "predicted", _percent),
        Column("Observed", "observed", _percent),
        Column("Luck allows", "lower", _percent, "upper"),
    ]
    seen = descriptions.replays(result.calibration, "what was forecast happened")
    return [
        chart("Did what was forecast happen?", caption, seen, partial(plots.calibration, result)),
        table("Forecasts of wins and draws", result.calibration, columns, "calibration"),
    ]
