"""The tables on referees that the posterior and the iterative detector share."""

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, Option
from bayesrank.models.mixture.kernels.panel import Panel
from bayesrank.numerics.contests import Contests

CLASSES = ("referee", "semi-referee", "reversed")


def check_threshold(threshold: float) -> None:
    if not (isinstance(threshold, int | float | np.number) and 0 < threshold < 1):
        raise ModelError(
            Option.named("threshold") + f" is {threshold!r}; give a probability between 0 and 1."
        )


def referee_table(data: Rankings, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Label columns by referee, and add what the data alone say of each."""
    panel = Panel.of(data, Contests.of(data))
    table = pd.DataFrame(columns, panel.labels)
    if data.as_listed is not None:
        table["as_listed"] = panel.total(~data.as_listed) == 0
    if (panel.count != 1).any():
        table["count"] = panel.count
    return table


def rank_moves(discounting: pd.DataFrame, trusting: pd.DataFrame) -> pd.DataFrame:
    """Set two tables of strengths side by side; a positive move is toward first place."""
    if set(discounting.index) != set(trusting.index):
        raise ModelError("The fit that trusts everyone has other items; fit it to the same data.")
    trusting = trusting.loc[discounting.index]
    return pd.DataFrame(
        {
            "rank": discounting["rank"],
            "rank_trusting": trusting["rank"],
            "move": trusting["rank"] - discounting["rank"],
            "estimate": discounting["estimate"],
            "estimate_trusting": trusting["estimate"],
        }
    ).rename_axis("item")


def most_doubted_first(referees: pd.DataFrame) -> pd.DataFrame:
    """Sort a table of referees, from a posterior or from the detector."""
    if "log_ratio" in referees:
        return referees.sort_values("log_ratio", kind="stable")
    trust = -(referees["p_semi"] + referees["p_reversed"]).to_numpy()
    return referees.iloc[trust.argsort(kind="stable")]
