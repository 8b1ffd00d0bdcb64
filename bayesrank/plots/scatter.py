"""Names beside the points of a scatter plot."""

import itertools
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from bayesrank.plots.canvas import FONT, INK, literal, short

# As shares of a panel that is as narrow as a phone.
_LETTER, _LINE = 0.02, 0.045
_BACKING = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}


def name_points(axes: Axes, names: pd.Index, points: np.ndarray, chosen: Iterable[int]) -> None:
    """Name the chosen points in turn, each at a corner that is free, and skip any with none."""
    within = (axes.transScale + axes.transLimits).transform(points)
    taken: list[Bbox] = []
    for point in chosen:
        label, (x, y) = short(names[point], 20), within[point]
        for up, right in itertools.product((1, -1), (1, -1)):
            far = x + right * _LETTER * (len(label) + 1), y + up * _LINE
            box = Bbox(np.sort([(x, y), far], axis=0))
            if min(far) < 0 or max(far) > 1 or box.count_overlaps(taken):
                continue
            taken.append(box)
            axes.annotate(
                label, points[point], (4 * right, 2 * up), textcoords="offset points",
                ha="left" if right > 0 else "right", va="bottom" if up > 0 else "top",
                fontsize=FONT - 1, color=INK, bbox=_BACKING, zorder=2.5, in_layout=False,
                **literal(),
            )  # fmt: skip
            break
