"""Estimates with their intervals, one to a row."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayesrank.plots.canvas import FONT, MUTED, RULE

INTERVAL = ["estimate", "lower", "upper"]


def intervals(axes: Axes, table: pd.DataFrame, colour: str | np.ndarray) -> None:
    """Draw a dot and a line for each row, or say in words that it has no finite estimate."""
    rows = np.arange(len(table))
    estimate, lower, upper = table[INTERVAL].to_numpy(float).T
    colours = np.broadcast_to(colour, len(table))
    bounded, finite = np.isfinite(lower) & np.isfinite(upper), np.isfinite(estimate)
    if bounded.any():
        ends = rows[bounded], lower[bounded], upper[bounded]
        axes.hlines(*ends, list(colours[bounded]), linewidth=2, alpha=0.55, capstyle="round")
    axes.scatter(estimate[finite], rows[finite], 24, list(colours[finite]), zorder=3)
    for row, value in zip(rows[~finite], estimate[~finite], strict=True):
        words, x, side = "no finite estimate", 0.5, "center"
        if np.isinf(value):
            words, x, side = (f"{words} →", 1, "right") if value > 0 else (f"← {words}", 0, "left")
        note = axes.text(x, row, words, transform=axes.get_yaxis_transform(), ha=side, va="center")
        note.set(fontsize=FONT - 1, color=MUTED, fontstyle="italic")


def reference(axes: Axes, value: float) -> None:
    """Mark the value that means no difference."""
    axes.axvline(value, color=RULE, linewidth=1, zorder=1)


def key(colour: str) -> Line2D:
    """A legend's symbol for a series."""
    return Line2D([], [], color=colour, marker="o", markersize=5, linestyle="")
