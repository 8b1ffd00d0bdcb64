"""Plots of several fits of the same data."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayesrank.comparison import Comparison
from bayesrank.errors import ModelError, Option, check_count
from bayesrank.plots import canvas, forest
from bayesrank.plots.canvas import BLUE, FONT, INK, MUTED, ORANGE, ROW, short
from bayesrank.results.meaning import plain_names


def estimators(comparison: Comparison, top: int = 6) -> Figure:
    """Every fit's effects in log-odds, a panel to a term, since terms differ in their units.

    Parameters
    ----------
    comparison
        The result of `compare`.
    top
        Of more terms than this, draw those on which the fits disagree, and then the clearest.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(games=10, seed=1)
    >>> fits = {"map": br.BradleyTerry("x1").fit(data, method="map")}
    >>> fits["conditional"] = br.ConditionalPairwise("x1").fit(data, method="mle")
    >>> figure = br.plots.estimators(br.compare(fits, refit=False))
    """
    check_count("top", top)
    table = _checked(comparison).effects
    if table.empty:
        raise ModelError("The fits have no effects to plot; give the models a formula.")
    signs = table[["disagrees"]].assign(ratio=(table["estimate"] / table["sd"]).abs())
    terms = signs.groupby(level="term", sort=False).max()
    chosen = terms.sort_values(["disagrees", "ratio"], ascending=False).index[:top]
    blocks = {term: table.loc[term] for term in terms.index[terms.index.isin(chosen)]}
    figure, panels = canvas.new_plot(*(0.1 + ROW * len(block) for block in blocks.values()))
    plain = plain_names(fit.design for fit in comparison.fits.values())
    used: set[str] = set()
    for axes, (term, block) in zip(panels, blocks.items(), strict=True):
        forest.reference(axes, 0)
        is_sound = comparison.diagnostics.loc[block.index, "ok"]
        colours = np.select([block["disagrees"], is_sound], [ORANGE, BLUE], MUTED)
        forest.intervals(axes, block, colours)
        used.update(colours)
        canvas.name_rows(axes, [short(name, 22) for name in block.index])
        style = {"fontsize": FONT + 1, "fontweight": "bold", "color": INK, **canvas.literal()}
        axes.set_title(short(plain.get(term, term), 24), loc="left", pad=4, **style)
        axes.locator_params(axis="x", nbins="auto", steps=[1, 2, 5, 10])
    cut = f" ({len(blocks)} of {len(terms):,} terms)" if len(blocks) < len(terms) else ""
    panels[-1].set_xlabel(f"Effect, in log-odds{cut}")
    kinds = {ORANGE: "disagrees with conditional", MUTED: "failed its checks"}
    if entries := [(forest.key(colour), kind) for colour, kind in kinds.items() if colour in used]:
        canvas.legend(figure, entries)
    return figure


def predictive(comparison: Comparison) -> Figure:
    """How far each fit's ELPD is behind the best, with two standard errors of that difference.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(players=12, games=40, seed=1)
    >>> fits = {f or "plain": br.BradleyTerry(f).fit(data, "laplace") for f in ("x1", "")}
    >>> figure = br.plots.predictive(br.compare(fits))
    """
    table = _checked(comparison).predictive.dropna(subset="elpd")
    if table.empty:
        raise ModelError(
            "None of the fits has an ELPD to plot; add one by " + Option(method="nuts") + "."
        )
    gap, reach = table["elpd_diff"], 2 * table["diff_se"]
    ends = pd.DataFrame({"estimate": gap, "lower": gap - reach, "upper": gap + reach})
    figure, (axes,) = canvas.new_plot(0.2 + 0.3 * len(table))
    forest.reference(axes, 0)
    forest.intervals(axes, ends, np.where(table.index == comparison.recommended, BLUE, MUTED))
    canvas.name_rows(axes, [short(name, 22) for name in table.index])
    axes.set_xlabel("ELPD, less that of the best")
    if comparison.recommended is not None:
        canvas.legend(figure, [(forest.key(BLUE), "recommended")])
    return figure


def _checked(comparison: Comparison) -> Comparison:
    if not isinstance(comparison, Comparison):
        kind = type(comparison).__name__
        raise ModelError(f"comparison is a {kind}; give the result of br.compare({{name: fit}}).")
    return comparison
