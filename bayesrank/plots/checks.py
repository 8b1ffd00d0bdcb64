"""Plots of a model's replays beside the results that it was fitted to."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from bayesrank.comparison.checks import pair_calibration, upset_rates
from bayesrank.forecasting.result import Backtest
from bayesrank.plots import canvas, forest
from bayesrank.plots.canvas import BLUE, INK, ORANGE
from bayesrank.results.fit import Fit

_BAND: dict[str, Any] = {"color": BLUE, "alpha": 0.18, "linewidth": 0}


def upsets(fit: Fit | pd.DataFrame) -> Figure:
    """How often the weaker side came ahead, by the gap, against the range of the model's replays.

    Parameters
    ----------
    fit
        A posterior with strengths, or the table of `upset_rates` for other bins.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> figure = br.plots.upsets(br.BradleyTerry("x1").fit(data, seed=1))
    """
    table = fit if isinstance(fit, pd.DataFrame) else upset_rates(fit)
    figure, axes = _against_replays(table, "gap", "upset_rates")
    axes.set(xlabel="Gap in score (log-odds)", ylabel="Share won by the weaker")
    axes.set(xlim=(0, None), ylim=(-0.01, None))
    return figure


def calibration(fit: Fit | pd.DataFrame | Backtest) -> Figure:
    """How often favourites came ahead, by their predicted chance, against the model's replays.

    Parameters
    ----------
    fit
        A posterior with strengths, or the table of `pair_calibration` for other bins. Or a
        backtest, for how often what it forecast happened.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> figure = br.plots.calibration(br.BradleyTerry("x1").fit(data, seed=1))
    """
    if isinstance(fit, Backtest):
        return _of_forecasts(fit.calibration)
    table = fit if isinstance(fit, pd.DataFrame) else pair_calibration(fit)
    figure, axes = _against_replays(table, "predicted", "pair_calibration")
    axes.set(xlabel="Favourite's predicted chance", ylabel="Share won by the favourite")
    axes.set_xlim(0.49, 1.01)
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.015))
    canvas.in_percent(axes.xaxis)
    return figure


def _of_forecasts(table: pd.DataFrame) -> Figure:
    table = table.assign(expected=table["predicted"])
    figure, axes = _against_replays(table, "predicted", "backtest")
    axes.set(xlabel="Chance that was forecast", ylabel="Share that happened")
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.03, 1.03))
    canvas.in_percent(axes.xaxis)
    return figure


def _against_replays(table: pd.DataFrame, by: str, origin: str) -> tuple[canvas.Plot, Axes]:
    columns = [by, "observed", "expected", "lower", "upper"]
    canvas.check_columns(table, columns, f"a posterior, or its {origin}()")
    x, observed, expected, lower, upper = table[columns].to_numpy().T
    figure, (axes,) = canvas.new_plot(2.4)
    axes.fill_between(x, lower, upper, **_BAND)
    axes.plot(x, expected, color=BLUE, linewidth=1.4)
    is_outside = (observed < lower) | (observed > upper)
    axes.scatter(x, observed, 28, list(np.where(is_outside, ORANGE, INK)), zorder=3)
    canvas.in_percent(axes.yaxis)
    entries = [
        (forest.key(INK), "observed"),
        ((Patch(**_BAND), Line2D([], [], color=BLUE, linewidth=1.4)), "expected"),
    ]
    if is_outside.any():
        entries.append((forest.key(ORANGE), "outside"))
    canvas.legend(figure, entries, 3)
    return figure, axes
