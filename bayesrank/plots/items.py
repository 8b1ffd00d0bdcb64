"""Plots of items: their strengths, their ranks and their noise."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from bayesrank.data import connectivity
from bayesrank.errors import check_count
from bayesrank.models.thurstone.kernels.outcomes import TYPICAL_NOISE
from bayesrank.plots import canvas, forest
from bayesrank.plots.canvas import BLUE, FONT, GREEN, INK, MUTED, ORANGE, ROW, RULE, SERIES, short
from bayesrank.plots.scatter import name_points
from bayesrank.results.fit import Fit
from bayesrank.results.ranks import largest_league_only, only_active

_MOST_BANDS = 300
_MOST_CROSSES = 60
_MOST_VECTOR_DOTS = 500
_NAMED_AT_EACH_END = 5
_MOST_RANKS = 12
_RANK_GROUPS = (1, 2, 3, 5, 10, 20, 50, 100)


def leaderboard(
    fit: Fit | pd.DataFrame, of: str = "item", top: int = 30, prob: float = 0.95
) -> Figure:
    """The strengths with their intervals, best first, and league by league if some never meet.

    Parameters
    ----------
    fit
        A fit, or any rows of its `strengths()`.
    of, prob
        As for `strengths`.
    top
        How many are named. If there are more, a second panel shows the whole field.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> figure = br.plots.leaderboard(br.BradleyTerry("x1").fit(data, seed=1), top=10)
    """
    check_count("top", top)
    table = fit if isinstance(fit, pd.DataFrame) else fit.strengths(of, prob)
    canvas.check_columns(table, [*forest.INTERVAL, "rank"], "a fit, or its strengths()")
    table = largest_league_only(only_active(table))
    has_leagues = "league" in table and table["league"].nunique() > 1
    if has_leagues:
        table = table.sort_values("league", kind="stable")
    named = _leaders_of_leagues(table, top) if has_leagues else table.iloc[:top]
    is_cut = len(named) < len(table)
    field = table[table["league"] == table["league"].iloc[0]] if has_leagues else table
    has_field = len(field) > len(named)
    figure, panels = canvas.new_plot(0.2 + ROW * len(named), *([1.3] if has_field else []))
    forest.reference(panels[0], 0)
    if has_leagues:
        league = named["league"].to_numpy()
        forest.intervals(panels[0], named, np.take(SERIES, league - 1, mode="wrap"))
        for row in np.flatnonzero(np.diff(league)):
            panels[0].axhline(row + 0.5, color=RULE, linewidth=0.8, linestyle=":")
        labels = [f"{short(name, 20)} (league {n})" for name, n in named["league"].items()]
        cut = f"{len(named)} of {len(table):,}; " if is_cut else ""
        canvas.caption(panels[0], f"{cut}compare within leagues")
    else:
        forest.intervals(panels[0], named, BLUE)
        labels = [f"{rank}. {short(name, 26)}" for name, rank in named["rank"].items()]
        canvas.caption(panels[0], f"The first {len(named)} of {len(table):,}" if is_cut else "")
    canvas.name_rows(panels[0], labels)
    panels[0].set_xlabel("Strength (0 is average)")
    if has_field:
        _whole_field(panels[1], field)
        of_league = " of the first league" if has_leagues else ""
        canvas.caption(panels[1], f"All {len(field):,}{of_league}")
    return figure


def rank_probabilities(fit: Fit, top: int = 20) -> Figure:
    """The chance of each of the first ranks on the leaderboard, for the strongest items.

    Parameters
    ----------
    fit
        A posterior with strengths.
    top
        How many items are drawn. In a large field, the lower ranks are pooled.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> figure = br.plots.rank_probabilities(br.BradleyTerry("x1").fit(data, seed=1))
    """
    check_count("top", top)
    table = fit.rank_probabilities(top=_RANK_GROUPS[-1])
    league = connectivity.leagues(fit.data)[fit.data.items.get_indexer(table.index)]
    sizes = np.unique(league, return_counts=True)[1]
    table = table.iloc[: sizes[0]]
    chances, ranks = _pooled(table.iloc[:top], len(table))
    figure, (axes,) = canvas.new_plot(0.1 + 0.27 * len(chances))
    shades = LinearSegmentedColormap.from_list("chance", ["#f6f8fb", "#8db4e0", "#123f73"])
    edges = np.arange(len(ranks) + 1) - 0.5, np.arange(len(chances) + 1) - 0.5
    axes.grid(False)
    axes.pcolormesh(*edges, chances, cmap=shades, norm=PowerNorm(0.7, 0, 1), edgecolor="white")
    for row, rank in np.argwhere(chances > 0.0051):
        chance = chances[row, rank]
        words = f"{chance * 100:.0f}" if chance < 0.995 else ">99"
        cell = axes.text(rank, row, words, ha="center", va="center", in_layout=False)
        cell.set(color="white" if chance > 0.55 else INK, fontsize=FONT - 2)
    canvas.name_rows(axes, [short(name, 20) for name in table.index[:top]])
    axes.set_xticks(range(len(ranks)), ranks, fontsize=FONT - 1)
    axes.tick_params(bottom=False)
    axes.spines["bottom"].set_visible(False)
    axes.set_xlabel("True rank (cells: probability, %)")
    if len(sizes) > 1:
        canvas.caption(axes, f"Among the {len(table):,} of the largest league")
    elif len(chances) < len(table):
        canvas.caption(axes, f"The first {len(chances)} of {len(table):,}")
    return figure


def noise(fit: Fit | pd.DataFrame, prob: float = 0.95) -> Figure:
    """Strength against noise; items whose interval excludes the typical noise are coloured.

    Parameters
    ----------
    fit
        A `Thurstone` fit, or any rows of its `strengths()`.
    prob
        The probability of the intervals, which are drawn for up to 60 items.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(players=12, games=30, noise="normal", seed=1)
    >>> figure = br.plots.noise(br.Thurstone().fit(data, seed=1))
    """
    table = fit if isinstance(fit, pd.DataFrame) else fit.strengths(prob=prob)
    columns = [*forest.INTERVAL, "noise", "noise_lower", "noise_upper"]
    canvas.check_columns(table, columns, "a Thurstone fit, or its strengths()")
    table = table[np.isfinite(table[["estimate", "noise"]]).all(axis=1)]
    x, left, right = table[forest.INTERVAL].to_numpy().T
    y, low, high = table[columns[3:]].to_numpy().T / TYPICAL_NOISE
    colours = np.select([low > 1, high < 1], [ORANGE, GREEN], MUTED)
    figure, (axes,) = canvas.new_plot(3.6)
    axes.set_yscale("log")
    axes.axhline(1, color=RULE, linewidth=1)
    if len(table) <= _MOST_CROSSES:
        axes.hlines(y, left, right, list(colours), linewidth=1, alpha=0.3)
        axes.vlines(x, low, high, list(colours), linewidth=1, alpha=0.3)
    is_dense = len(table) > _MOST_VECTOR_DOTS
    for colour in (MUTED, GREEN, ORANGE):
        alpha = 0.3 if is_dense and colour == MUTED else 0.9
        dots = axes.scatter(x[colours == colour], y[colours == colour], 7 if is_dense else 26)
        dots.set(color=colour, alpha=alpha, linewidth=0, rasterized=is_dense, zorder=3)
    axes.set(xlabel="Strength (0 is average)", ylabel="Noise, as a multiple of the typical")
    _ratio_ticks(axes)
    by_noise = np.argsort(y)
    extremes = np.column_stack([by_noise[::-1], by_noise])[:_NAMED_AT_EACH_END].ravel()
    chosen = dict.fromkeys([*extremes, *np.argsort(-x)[: 0 if is_dense else 3]])
    name_points(axes, table.index, np.column_stack([x, y]), chosen)
    kinds = {ORANGE: "erratic", GREEN: "steady", MUTED: "not clearly either"}
    canvas.legend(figure, [(forest.key(colour), kind) for colour, kind in kinds.items()], 3)
    return figure


def _leaders_of_leagues(table: pd.DataFrame, top: int | None) -> pd.DataFrame:
    """Share the rows among the first few leagues."""
    if top is None or len(table) <= top:
        return table
    table = table[table["league"].isin(table["league"].unique()[: max(top // 3, 1)])]
    within = table.groupby("league").cumcount().to_numpy()
    return table.iloc[np.sort(np.argsort(within, kind="stable")[:top])]


def _whole_field(axes: Axes, table: pd.DataFrame) -> None:
    """Strength by rank, in a band of the intervals, averaged over neighbours if there are many."""
    values = table[forest.INTERVAL].assign(place=np.arange(1, len(table) + 1))
    values = values[np.isfinite(values["estimate"])]
    bands = values.groupby(np.arange(len(values)) * _MOST_BANDS // max(len(values), 1)).mean()
    axes.fill_between(
        bands["place"], bands["lower"], bands["upper"], color=BLUE, alpha=0.18, linewidth=0
    )
    axes.plot(bands["place"], bands["estimate"], color=BLUE, linewidth=1.6)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="Rank", ylabel="Strength", xmargin=0.01)


def _ratio_ticks(axes: Axes) -> None:
    low, high = axes.get_ylim()
    low, high = axes.set_ylim(min(low, 0.6), max(high, 1.6))
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 40 else (1, 3) if high / low < 1e4 else (1,)
    axes.yaxis.set_major_locator(LogLocator(subs=steps))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _pooled(table: pd.DataFrame, n_items: int) -> tuple[np.ndarray, list[str]]:
    """The first ranks one by one or, if the leaders are mostly below them, in widening groups."""
    so_far = table.to_numpy().cumsum(axis=1)
    is_open = n_items > _MOST_RANKS + 1 and so_far[:5, _MOST_RANKS - 1].mean() < 0.6
    ends = [
        end for end in (_RANK_GROUPS if is_open else range(1, _MOST_RANKS + 1)) if end < n_items
    ]
    chances = np.diff(so_far[:, np.array(ends, int) - 1], prepend=0, append=1).clip(0)
    labels = [f"{a + 1}–\n{b}" if b > a + 1 else str(b) for a, b in itertools.pairwise([0, *ends])]
    rest = ends[-1] + 1
    return chances, [*labels, f"{rest}+" if n_items > rest else str(rest)]
