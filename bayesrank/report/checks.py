"""Whether the model suits the data: its replays of the contests, beside the real results."""

from functools import partial

import pandas as pd

from bayesrank import plots
from bayesrank.comparison.checks import LEAST_MISFIT, both_checks, worst_misfit
from bayesrank.report import descriptions
from bayesrank.report.charts import chart
from bayesrank.report.digest import if_any
from bayesrank.report.page import Part, Statement
from bayesrank.report.words import chance
from bayesrank.results.fit import Fit

_NO_MISS = (
    f"Upsets are as common as the model expects, to within luck or {100 * LEAST_MISFIT:g} points."
)


def model_checks(fit: Fit) -> tuple[list[Part], list[Statement]]:
    """The plots of the checks, and a caution for the top of the page if the model misses."""
    rates, favourites = if_any(partial(both_checks, fit)) or [pd.DataFrame()] * 2
    if rates.empty:
        return [], []
    misses = _misfit(worst_misfit(rates))
    verdict = misses[0].detail if misses else _NO_MISS
    band = "The band holds 95% of the replays, so now and then a dot falls outside by luck."
    parts: list[Part] = [
        "To see whether the model suits these data, it played the same contests again, many "
        f"times over. {verdict}",
        chart(
            "Upsets",
            f"How often the weaker of two came ahead, by the gap between them. {band}",
            descriptions.replays(rates, "the weaker side came ahead"),
            partial(plots.upsets, rates),
        ),
        chart(
            "Calibration",
            "How often the favourite of two came ahead, by the chance that the model gives it. "
            "These are the contests that it was fitted to, so this is no test of forecasts.",
            descriptions.replays(favourites, "the favourite came ahead"),
            partial(plots.calibration, favourites),
        ),
    ]
    return parts, misses


def _misfit(row: pd.Series | None) -> list[Statement]:
    if row is None:
        return []
    detail = (
        f"Where it gives the weaker of two a chance of {chance(row['expected'], 1)}, the weaker "
        f"came ahead {chance(row['observed'], 1)} of the time. Treat its chances as approximate."
    )
    how = "More" if row["observed"] > row["expected"] else "Fewer"
    return [Statement(f"{how} upsets than the model expects, between some rivals", detail)]
