"""Figures as images inside a page."""

import base64
import io
from collections.abc import Callable, Sized

import matplotlib.style
from matplotlib.figure import Figure

from bayesrank.plots.canvas import DRAWING, narrow
from bayesrank.report.page import Chart, Image

_MOST_NAMED, _NAMED_OF_MANY = 30, 20
_PIXELS_PER_INCH = 100
_STYLE = {
    "svg.fonttype": "none",  # the browser sets the text, in any script that it has a font for
    "svg.hashsalt": "bayesrank",
    "font.sans-serif": ["DejaVu Sans", "Helvetica Neue", "Arial"],
}


def chart(title: str, caption: str, description: str, draw: Callable[[], Figure]) -> Chart:
    """Draw in the default style, whatever the user's is."""
    with DRAWING, matplotlib.style.context(["default", _STYLE]):
        figure = draw()
        wide = _image(figure)
        narrow(figure)
        return Chart(title, caption, description, wide, _image(figure))


def n_named(rows: Sized) -> int:
    """How many rows a plot names."""
    return len(rows) if len(rows) <= _MOST_NAMED else _NAMED_OF_MANY


def _image(figure: Figure) -> Image:
    figure.savefig(svg := io.BytesIO(), format="svg", dpi=150, metadata=dict.fromkeys(["Date"]))
    # In Helvetica's widths a label takes less room than was left for it, never more.
    drawing = svg.getvalue().replace(b"'DejaVu Sans', 'Helvetica Neue'", b"'Helvetica Neue'")
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawing).decode()}"
    width, height = (round(inches * _PIXELS_PER_INCH) for inches in figure.get_size_inches())
    return Image(source, width, height)
