"""What all plots share: the figure, its colours, and labels that stay text."""

import contextlib
import io
import textwrap
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FixedLocator, MaxNLocator

from bayesrank import text
from bayesrank.backend.threads import ignoring
from bayesrank.errors import ModelError, listing

INK, MUTED, RULE, FAINT = "#1c2430", "#5a6573", "#9aa4b1", "#e6e9ee"
BLUE, ORANGE, GREEN, PURPLE = "#1f5fa8", "#c8550a", "#12805c", "#8a4fb0"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, "#8c6d1f", "#c2377c", "#2a9bb5", MUTED)
WIDTH, ROW, FONT = 7.6, 0.235, 9
"""Inches, inches and points."""
PHONE_WIDTH = 3.5
DRAWING = threading.RLock()
"""Held to draw, or to change matplotlib's settings, which all threads share."""

_LABEL_WIDTH, _PHONE_LABEL_WIDTH = 28, 21
_WIDE_COVERAGE = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Arial Unicode MS",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
)


class Plot(Figure):
    """A figure that a notebook can show without pyplot, and that is silent on missing glyphs."""

    legend_entries: Sequence[tuple[Any, str]] = ()

    def draw(self, renderer: Any) -> None:
        with _any_glyphs():
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **options: Any) -> Any:
        with _any_glyphs():
            return super().get_tightbbox(*args, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


def new_plot(*heights: float) -> tuple[Plot, list[Axes]]:
    """A figure of panels, one above another, whose plotting areas have these heights in inches."""
    size = WIDTH, sum(heights) + 0.7 * len(heights)
    figure = Plot(size, facecolor="white", layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.06))
    panels = list(figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0])
    for axes in panels:
        axes.set(facecolor="white", axisbelow=True)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_color(RULE)
        axes.tick_params(color=RULE, labelcolor=INK, labelsize=FONT, left=False, which="both")
        axes.grid(True, color=FAINT, linewidth=0.8)
        for title in (axes.xaxis.label, axes.yaxis.label):
            title.set(color=MUTED, fontsize=FONT)
    return figure, panels


def literal() -> dict[str, Any]:
    """The properties of text that users wrote: no maths, and any font that has its letters."""
    return {"parse_math": False, "usetex": False, "fontfamily": ["sans-serif", *_more_fonts()]}


def short(value: object, width: float = _LABEL_WIDTH) -> str:
    """A label on one line, without its middle if it is wider than so many ordinary letters."""
    label = text.label(value)
    if len(label) <= 4 * width and sum(map(_letter_width, label)) <= width:
        return label
    head, tail = _start(label, 0.62 * width), _start(label[::-1], 0.32 * width)[::-1]
    return f"{head.rstrip()}…{tail.lstrip()}"


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Label rows 0, 1, ... from the top down."""
    axes.set_yticks(range(len(labels)), labels, **literal())
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(False, axis="y")


def in_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{share * 100:z.6g}%")


def caption(axes: Axes, words: str) -> None:
    """Say, above a panel, which part of the whole it shows."""
    axes.set_title(words, loc="right", fontsize=FONT, color=MUTED, **literal())


def legend(figure: Plot, entries: Iterable[tuple[Any, str]], columns: int = 2) -> None:
    """Add a legend above the panels, and the height that it needs."""
    figure.legend_entries = list(entries)
    handles, labels = zip(*figure.legend_entries, strict=True)
    # The labels go in afterwards, since matplotlib gives a leading underscore a meaning.
    box = figure.legend(
        handles, ["-"] * len(handles), loc="outside upper right", ncols=columns, frameon=False,
        fontsize=FONT, labelcolor=INK, columnspacing=1.2, handletextpad=0.5,
    )  # fmt: skip
    for place, label in zip(box.get_texts(), labels, strict=True):
        place.set(text=label, **literal())
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.2 * np.ceil(len(handles) / columns))


def narrow(figure: Figure) -> None:
    """Lay a plot out again for a phone, with its text at full size."""
    figure.set_figwidth(PHONE_WIDTH)
    for axes in figure.axes:
        if isinstance(axes.yaxis.get_major_locator(), FixedLocator):
            rows = (label.get_text().split("\n") for label in axes.get_yticklabels())
            labels = ["\n".join(short(line, _PHONE_LABEL_WIDTH) for line in row) for row in rows]
            axes.set_yticklabels(labels, **literal())
        axes.set_xlabel(textwrap.fill(axes.get_xlabel(), 28))
    if isinstance(figure, Plot) and figure.legends:
        figure.legends.pop()
        widest = max(len(label) for _, label in figure.legend_entries)
        legend(figure, figure.legend_entries, max(36 // (widest + 4), 1))


def check_columns(table: pd.DataFrame, columns: Iterable[str], origin: str) -> None:
    """Refuse a table that is empty, or is not the one that a plot draws."""
    if missing := [name for name in columns if name not in table]:
        raise ModelError(f"The table has no column {listing(missing)}; give {origin}.")
    if table.empty:
        raise ModelError(f"The table has no rows to plot; give {origin}.")


def _letter_width(letter: str) -> float:
    if letter in "WM@mw%" or unicodedata.east_asian_width(letter) in "WF":
        return 1.8
    return 0.6 if letter in " iIjlt.,:;'()[]" else 1.25 if letter.isupper() else 1.0


def _start(label: str, width: float) -> str:
    widths = np.cumsum([_letter_width(letter) for letter in label[: int(2 * width)]])
    return label[: np.searchsorted(widths, width, "right")]


@cache
def _more_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _WIDE_COVERAGE if name in installed]


@contextlib.contextmanager
def _any_glyphs() -> Iterator[None]:
    with DRAWING, ignoring(UserWarning, r"Glyph \d+ |Matplotlib currently does not support"):
        yield
