"""The tables on referees that the posterior and the iterative detector share."""

from typing import Any

import numpy as np
import pandas as pd

from bayesrank.data.rankings import Rankings
from bayesrank.errors import ModelError, Option
from bayesrank.models.mixture.evidence import agreeing_pairs, share_of
from bayesrank.models.mixture.panel import Panel
from bayesrank.numerics.contests import Contests

CLASSES = ("referee", "semi-referee", "reversed", "habit")
DOUBTS = ("p_semi", "p_reversed", "p_habit")
"""The columns that give the probabilities of the careless classes, in the same order."""


def check_threshold(threshold: float) -> None:
    if not (isinstance(threshold, int | float | np.number) and 0 < threshold < 1):
        raise ModelError(
            Option.named("threshold") + f" is {threshold!r}; give a probability between 0 and 1."
        )


def classes_at(p_class: np.ndarray, threshold: float) -> np.ndarray:
    """Per referee, the likeliest careless class if it passes the threshold, and else "referee"."""
    doubts = p_class[1:]
    return np.array(CLASSES)[np.where(doubts.max(axis=0) > threshold, doubts.argmax(axis=0) + 1, 0)]


def referee_table(
    data: Rankings, columns: dict[str, np.ndarray], scores: np.ndarray
) -> pd.DataFrame:
    """Label columns by referee, and add the evidence; `scores` are the panel's, per entry."""
    panel = Panel.of(data, Contests.of(data))
    table = pd.DataFrame(columns, panel.labels)
    contests = panel.total(np.ones(data.n_contests))
    table["contests"] = contests if (contests % 1).any() else contests.astype(int)
    table["agreement"] = share_of(
        *map(panel.total, agreeing_pairs(scores, data.place, data.starts))
    )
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
    return referees.iloc[(-doubt(referees)).to_numpy().argsort(kind="stable")]


def doubt(referees: pd.DataFrame) -> pd.Series:
    """The probability of being careless in any way."""
    return referees[referees.columns.intersection(DOUBTS)].sum(axis=1, skipna=False)


def names_nobody(fit: Any) -> str:
    """Why the fit withholds its verdicts, or nothing. One saved in format 1 keeps them."""
    if not hasattr(fit, "p_class") or fit.five_levels or fit.diagnose().ok:
        return ""
    return "This fit failed its checks, so it names no referee as careless."


def without_absent_classes(referees: pd.DataFrame) -> pd.DataFrame:
    """Drop the probabilities of classes that the model lacks."""
    absent = [name for name in DOUBTS[1:] if name in referees and not referees[name].any()]
    return referees.drop(columns=absent)
