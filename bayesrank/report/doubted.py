"""Which referees are flagged, and how many they are: one rule for the page and the terminal."""

import pandas as pd

from bayesrank.models.mixture.verdicts import doubt

EVEN_ODDS = 0.5


def is_doubted(table: pd.DataFrame, threshold: float) -> pd.Series:
    """`table` is `fit.referees(threshold)`, or one of agreement alone, which flags nobody."""
    if "verdict" not in table:
        return pd.Series(False, table.index)
    return (table["verdict"] != "referee") | is_torn(table, threshold)


def is_torn(table: pd.DataFrame, threshold: float) -> pd.Series:
    """Whose ways of being careless pass the threshold together, though none does alone."""
    return (table["verdict"] == "referee") & (doubt(table) > threshold)


def people(table: pd.DataFrame) -> pd.Series:
    """How many referees each row stands for; identical rankings may share one."""
    return table["count"] if "count" in table else pd.Series(1.0, table.index)


def tally(table: pd.DataFrame, chosen: pd.Series) -> str:
    count = people(table)
    return f"{count[chosen].sum():,.0f} of {count.sum():,.0f} referees"
