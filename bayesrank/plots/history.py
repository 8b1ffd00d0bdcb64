"""The plot of strengths over time."""

from typing import Any

import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayesrank.errors import LimitError
from bayesrank.plots import canvas, forest
from bayesrank.plots.canvas import SERIES, short
from bayesrank.results.fit import Fit

_LEADERS = 4


def history(fit: Fit | pd.DataFrame, items: Any = None, prob: float = 0.95) -> Figure:
    """Strengths over time, in the bands of their intervals.

    Parameters
    ----------
    fit
        A fit with `drift`, or some items' rows of its `history()`.
    items
        Up to eight; by default, the first four of today's leaderboard.
    prob
        The probability within each band.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.drifting(seed=1)
    >>> figure = br.plots.history(br.BradleyTerry(drift="date").fit(data, "laplace"))
    """
    if isinstance(fit, pd.DataFrame):
        table = fit
    else:
        table = fit.history(fit.strengths().index[:_LEADERS] if items is None else items, prob)
    canvas.check_columns(table, ["item", "time", *forest.INTERVAL], "a fit, or its history()")
    paths = table.groupby("item", sort=False)
    if len(paths) > len(SERIES):
        raise LimitError(f"A plot can tell {len(SERIES)} items apart, not {len(paths):,}.")
    figure, (axes,) = canvas.new_plot(3.2)
    keys = []
    for (item, path), colour in zip(paths, SERIES, strict=False):
        time, ends = path["time"], (path["lower"], path["upper"])
        axes.fill_between(time, *ends, color=colour, alpha=0.13, linewidth=0)
        axes.plot(time, path["estimate"], color=colour, linewidth=1.7, marker="o", markevery=[-1])
        keys.append((forest.key(colour), short(item, 20)))
    if table["time"].dtype.kind == "M":
        axes.xaxis.set_major_locator(ticks := AutoDateLocator())
        axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
    elif table["time"].dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.set(ylabel="Strength, against those active then", xmargin=0.02)
    canvas.legend(figure, keys, 4)
    return figure
