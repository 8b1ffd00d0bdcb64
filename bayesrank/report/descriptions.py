"""What each plot shows, in words, for those who cannot see it."""

from collections.abc import Callable

import pandas as pd

from bayesrank.models.mixture.verdicts import doubt
from bayesrank.report import words
from bayesrank.report.words import chance, name, series

_FIRST = 3


def ranges(
    what: str, table: pd.DataFrame, show: Callable[[float], str] = words.fixed, of: str = "estimate"
) -> str:
    """For dots with lines, the first few rows."""
    said = (
        f"{name(label)} {show(row[of])} ({show(row['lower'])} to {show(row['upper'])})"
        for label, row in table[:_FIRST].iterrows()
    )
    return f"{what}, each with its range: {series(said, len(table))}."


def ranks(table: pd.DataFrame) -> str:
    said = (
        f"{name(item)} is first with a chance of {chance(row['p_best'])}, and plausibly ranks "
        + words.span(words.whole(row["rank_lower"]), words.whole(row["rank_upper"]))
        for item, row in table[:_FIRST].iterrows()
    )
    return f"A grid of each leader's chance of each rank. {'; '.join(said)}."


def noise(table: pd.DataFrame) -> str:
    ends = table.sort_values("noise")["noise"]
    return (
        f"A dot for each item, by strength and noise. Noise runs from {ends.iloc[0]:.2f} for "
        f"{name(ends.index[0])} to {ends.iloc[-1]:.2f} for {name(ends.index[-1])}."
    )


def referees(table: pd.DataFrame) -> str:
    first = table[:_FIRST]
    values = (
        first["log_ratio"].map(words.fixed) if "log_ratio" in table else doubt(first).map(chance)
    )
    said = series((f"{name(who)} {value}" for who, value in values.items()), len(table))
    return f"A bar for each referee, the most doubted first: {said}."


def replays(table: pd.DataFrame, event: str) -> str:
    observed = table["observed"]
    outside = ((observed < table["lower"]) | (observed > table["upper"])).sum()
    return (
        f"Across {len(table)} dots, {event} from {chance(observed.iloc[0])} to "
        f"{chance(observed.iloc[-1])} of the time. Outside the range that luck allows: {outside}."
    )
