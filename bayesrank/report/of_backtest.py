"""The report on a backtest."""

from functools import partial

from bayesrank import plots
from bayesrank.forecasting.result import Backtest
from bayesrank.report import words
from bayesrank.report.charts import chart
from bayesrank.report.page import Destination, Page, Part, Points, Section, Statement
from bayesrank.report.tables import Column, table

_SURPRISES = 20
_loss = partial(words.fixed, decimals=4)
_percent = partial(words.percent, decimals=1)


def backtest_report(result: Backtest, path: Destination) -> str:
    method: list[Part] = [
        "Each contest was forecast from earlier times only. Its log loss is minus the log of the "
        "chance that was given to its winner, or to the draw.",
        Points("How the forecasts were made", result.notes),
    ]
    sections = [
        Section("Accuracy", _accuracy(result)),
        Section("Calibration", _calibration(result)),
        Section("Method", method),
    ]
    findings = [Statement(*finding) for finding in result.findings()]
    failures = [Statement("Some fits may be off", problem) for problem in result.problems]
    return Page("Backtest", result.title, findings, failures, sections=sections).document(path)


def _accuracy(result: Backtest) -> list[Part]:
    gains = [
        Column("Contests", "contests", words.whole),
        Column("Its log loss", "log_loss", _loss),
        Column("Gain", "gain", _loss),
        Column("Error", "se", _loss),
    ]
    worst = result.contests.nlargest(_SURPRISES, "log_loss")
    worst = worst.assign(
        time=worst["time"].astype("str"), winner=worst["winner"].astype("str").fillna("(shared)")
    )
    surprises = [
        Column("Time", "time"),
        Column("Winner", "winner"),
        Column("Chance", "p", _percent),
    ]
    return [
        "A positive gain means that this model forecast better. One within two errors may be luck.",
        table("The gain over other forecasts", result.gains, gains, "gains"),
        table("The greatest surprises", worst, surprises, "contests"),
    ]


def _calibration(result: Backtest) -> list[Part]:
    caption = "Dots are what happened. The band is the 95% range that luck allows true chances."
    columns = [
        Column("Forecasts", "forecasts", words.whole),
        Column("Predicted", "predicted", _percent),
        Column("Observed", "observed", _percent),
        Column("Luck allows", "lower", _percent, "upper"),
    ]
    return [
        chart("Did what was forecast happen?", caption, partial(plots.calibration, result)),
        table("Forecasts of wins and draws", result.calibration, columns, "calibration"),
    ]
