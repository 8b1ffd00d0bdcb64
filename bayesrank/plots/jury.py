"""The plot of referees."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bayesrank.errors import ModelError, check_count
from bayesrank.models.mixture.verdicts import (
    doubt,
    most_doubted_first,
    names_nobody,
    without_absent_classes,
)
from bayesrank.plots import canvas, forest
from bayesrank.plots.canvas import BLUE, GREEN, ORANGE, PURPLE, ROW, RULE, short
from bayesrank.results.fit import Fit

_KINDS = {
    "p_semi": (ORANGE, "ranked at random"),
    "p_reversed": (PURPLE, "ranked in reverse"),
    "p_habit": (GREEN, "followed the order shown"),
}


def referees(fit: Fit | pd.DataFrame, top: int = 30) -> Figure:
    """The probability that each referee ranked at random, in reverse or by habit, highest first.

    The iterative detector has no probabilities, so its log-likelihood ratios are drawn.

    Parameters
    ----------
    fit
        A `PlackettLuceMixture` fit, or any rows of its `referees()`.
    top
        How many are named. If there are more, a second panel counts them all.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.referees(seed=1)
    >>> figure = br.plots.referees(br.PlackettLuceMixture().fit(data, seed=1))
    """
    check_count("top", top)
    if not isinstance(fit, pd.DataFrame) and (reason := names_nobody(fit)):
        raise ModelError(f"{reason} Fit again with more draws.")
    table = fit if isinstance(fit, pd.DataFrame) else fit.referees()
    needed = ["log_ratio", "verdict"] if "log_ratio" in table else ["p_semi", "p_reversed"]
    canvas.check_columns(table, needed, "a PlackettLuceMixture fit, or its referees()")
    table = most_doubted_first(table)
    named = table.iloc[:top]
    is_cut = len(named) < len(table)
    figure, panels = canvas.new_plot(0.2 + ROW * len(named), *([1.2] if is_cut else []))
    kinds = (_ratios if "log_ratio" in table else _probabilities)(panels, named, table)
    canvas.name_rows(panels[0], [short(name) for name in named.index])
    if is_cut:
        canvas.caption(panels[0], f"The {len(named)} most doubted of {len(table):,}")
        canvas.caption(panels[1], f"All {len(table):,}")
        panels[1].set_ylabel("Referees")
        panels[1].locator_params(axis="y", integer=True)
    canvas.legend(
        figure, [(Patch(color=colour, alpha=0.85), kind) for colour, kind in kinds.items()]
    )
    return figure


def _probabilities(panels: list[Axes], named: pd.DataFrame, table: pd.DataFrame) -> dict[str, str]:
    rows, left = np.arange(len(named)), np.zeros(len(named))
    for column in without_absent_classes(table).columns.intersection(list(_KINDS)):
        panels[0].barh(rows, named[column], 0.6, left, color=_KINDS[column][0], alpha=0.85)
        left = left + named[column].to_numpy()
    panels[0].set_xlabel("Probability")
    for axes in panels[1:]:
        summed = doubt(table).clip(0, 1)
        axes.hist(summed, 20, range=(0, 1), weights=table.get("count"), color=RULE, rwidth=0.9)
        axes.set_xlabel("Probability of being careless")
    for axes in panels:
        axes.set_xlim(0, 1)
        canvas.in_percent(axes.xaxis)
    return dict(kind for name, kind in _KINDS.items() if name in without_absent_classes(table))


def _ratios(panels: list[Axes], named: pd.DataFrame, table: pd.DataFrame) -> dict[str, str]:
    ratio = table["log_ratio"]
    finite = ratio[np.isfinite(ratio)]
    reach = max(finite.abs().max(), 1.0) if len(finite) else 1.0
    colours = np.where(named["verdict"] == "referee", BLUE, ORANGE)
    lengths = named["log_ratio"].clip(-reach, reach)
    panels[0].barh(np.arange(len(named)), lengths, 0.6, color=list(colours), alpha=0.85)
    for axes in panels[1:]:
        axes.hist(ratio.clip(-reach, reach), 30, weights=table.get("count"), color=RULE, rwidth=0.9)
    for axes in panels:
        forest.reference(axes, 0)
        axes.set_xlabel("Log-likelihood ratio")
    return {ORANGE: "flagged as random", BLUE: "not flagged"}
