"""Plots of effects."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayesrank.errors import ModelError, check_choice, check_count
from bayesrank.plots import forest
from bayesrank.plots.canvas import (
    BLUE,
    MUTED,
    ORANGE,
    caption,
    in_percent,
    name_rows,
    new_plot,
    short,
)
from bayesrank.results.fit import Fit
from bayesrank.results.meaning import plain_names


def effects(fit: Fit, scale: str = "score", top: int = 30, prob: float = 0.95) -> Figure:
    """Each term's effect with its interval; grey where the interval allows no effect.

    Parameters
    ----------
    fit
        A fit with a formula.
    scale : {"score", "chance"}
        Draw `fit.effects()`, per unit of each term, or `fit.win_chances()`, which puts terms in
        different units on one scale.
    top
        Of more terms than this, draw those that are most SDs from zero.
    prob
        The probability of the intervals.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(games=10, seed=1)
    >>> fit = br.ConditionalPairwise("x1 + x2").fit(data, method="mle")
    >>> figure = br.plots.effects(fit, scale="chance")
    """
    check_choice("scale", scale, ("score", "chance"))
    check_count("top", top)
    if not fit.design.effect_names:
        raise ModelError("The fit has no effects to plot; give the model a formula.")
    table = fit.effects(prob).iloc[: len(fit.design.effect_names)]
    names = table.index.map(plain_names([fit.design]))
    shown, labels, none = _clearest(table, top), names.map(_contrast), 0.0
    if scale == "chance":
        table = fit.win_chances(prob).rename(columns={"chance": "estimate"})
        labels, none = pd.Index(table["contrast"]).map(_contrast), 0.5
    table = table.iloc[shown]
    figure, (axes,) = new_plot(0.2 + 0.34 * len(table))
    colours = np.select([table["lower"] > none, table["upper"] < none], [BLUE, ORANGE], MUTED)
    forest.reference(axes, none)
    forest.intervals(axes, table, colours)
    name_rows(axes, labels[shown].tolist())
    axes.set_xlabel(f"Effect on the score ({prob * 100:g}% interval)")
    if scale == "chance":
        axes.set_xlabel("Chance of beating an equal rival")
        in_percent(axes.xaxis)
    if len(shown) < len(labels):
        caption(axes, f"The {len(shown)} clearest of {len(labels):,} terms")
    return figure


def _contrast(words: str) -> str:
    """The reference goes on a second line, or a long name would crowd out the level."""
    return "\nnot ".join(map(short, words.rsplit(" rather than ", 1)))


def _clearest(table: pd.DataFrame, top: int | None) -> np.ndarray:
    """The positions, in order, of the estimates that are most SDs from zero."""
    ratios = (table["estimate"] / table["sd"]).abs().fillna(0).to_numpy()
    return np.sort(np.argsort(-ratios, kind="stable")[:top])
