"""What a backtest found."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesrank.text import prose

RIVALS = {
    "static": "the static model",
    "odds": "the odds",
    "guessing": "guessing",
}


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Forecasts of contests, each from earlier times only, beside what happened."""

    model: Any
    title: str
    contests: pd.DataFrame
    """A row each, in order of time. `p` is the chance that was given to the winner, or the draw."""
    entries: pd.DataFrame
    """A row each, with the forecasts `p_win` and `p_draw`, and the `rank` that followed."""
    gains: pd.DataFrame
    """By rival: its `log_loss`, the `gain` over it on the same contests, and that gain's `se`."""
    calibration: pd.DataFrame
    """By chance, how often what was forecast happened; luck allows `lower` to `upper`."""
    refits: pd.Index
    """The times before which the model was fitted whole."""
    notes: tuple[str, ...]
    problems: tuple[str, ...]
    seconds: float
    sources: tuple[str, ...] = ()
    """The names of the data's files."""
    reading: tuple[str, ...] = ()
    """How they were read."""

    @property
    def log_loss(self) -> float:
        """The mean of minus the log of the chance given to the winner, or the draw."""
        return float(np.average(self.contests["log_loss"], weights=self.contests["weight"]))

    def findings(self) -> list[tuple[str, str]]:
        """Headlines, each with what it rests on."""
        found = [
            (
                f"The log loss is {self.log_loss:.4f}",
                f"Lower is better. What happened had typically been given a chance of "
                f"{np.exp(-self.log_loss):.1%}.",
            )
        ]
        for rival, row in self.gains.dropna().iterrows():
            verdict = "Better than" if row["gain"] > 0 else "Worse than"
            if abs(row["gain"]) <= 2 * row["se"]:
                verdict = "Not clearly different from"
            detail = f"The gain is {row['gain']:+.4f} a contest, with an error of {row['se']:.4f}."
            found.append((f"{verdict} {RIVALS[str(rival)]}", detail))
        return found

    def __repr__(self) -> str:
        findings = "\n".join(f"{headline}. {detail}" for headline, detail in self.findings())
        calibration = "Calibration\n" + self.calibration.to_string(float_format="{:.3f}".format)
        notes = "\n".join((*self.problems, *self.notes))
        return prose("\n\n".join([self.title, findings, calibration, notes]))

    def report(self, path: str | os.PathLike[str] | None = None, title: str | None = None) -> str:
        """Give the backtest as one self-contained HTML page; given a path, also write it there."""
        from bayesrank.report.of_backtest import backtest_report

        return backtest_report(self, path, title)
