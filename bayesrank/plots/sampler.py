"""ArviZ's trace plot, for the values on which the chains did worst."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayesrank.errors import ModelError, Option
from bayesrank.inference.sampled import SampledPosterior
from bayesrank.plots import canvas
from bayesrank.plots.canvas import FONT, INK, SERIES, short
from bayesrank.results.fit import Fit

_MOST_DRAWS = 500  # per chain


def chains(fit: Fit) -> Figure:
    """ArviZ's trace plot of the values with the worst R-hat and the least effective sample size.

    Each line is a chain. They should cover the same ground, and cross it often.

    Examples
    --------
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> figure = br.plots.chains(br.BradleyTerry("x1").fit(data, seed=1))
    """
    if not isinstance(posterior := getattr(fit, "posterior", None), SampledPosterior):
        raise ModelError("This plot needs posterior draws: fit with " + Option(method="nuts") + ".")
    labels = list(dict.fromkeys([posterior.convergence.r_hat_at, posterior.convergence.ess_at]))
    draws = xr.Dataset({str(n): _draws_of(posterior, label) for n, label in enumerate(labels)})
    figure, panels = canvas.new_plot(*[1.3] * len(labels))
    _trace_plot(draws.thin(draw=-(-draws.sizes["draw"] // _MOST_DRAWS)), figure, panels)
    for axes, label in zip(panels, labels, strict=True):
        axes.set_title(short(label, 40), loc="left", fontsize=FONT, color=INK, **canvas.literal())
        axes.margins(x=0)
    panels[-1].set_xlabel("Draw")
    return figure


def _trace_plot(draws: xr.Dataset, figure: Figure, panels: list[Axes]) -> None:
    """Let ArviZ draw on these panels; on its own it would open a figure in pyplot."""
    import arviz_plots  # the other plots do without it

    places = {name: ((), np.array(axes, object)) for name, axes in zip(draws, panels, strict=True)}
    whole = xr.Dataset({"figure": ((), np.array(figure, object))})
    layout = xr.DataTree.from_dict({"/": whole, "plot": xr.Dataset(places)})
    grid = arviz_plots.PlotCollection(
        draws, layout, aes={"color": ["chain"]}, color=SERIES, backend="matplotlib"
    )
    hidden: Any = dict.fromkeys(["title", "xlabel", "divergence"], False)
    arviz_plots.plot_trace(
        xr.DataTree.from_dict({"posterior": draws}),
        plot_collection=grid,
        visuals=hidden | {"trace": {"width": 0.6, "alpha": 0.7}},
    )


def _draws_of(posterior: SampledPosterior, label: str) -> xr.DataArray:
    """Chains by draws of a value that is named as in "strength[p07]"."""
    name, _, where = label.partition("[")
    variable = posterior.trace["posterior"].dataset[name]
    for dim in variable.dims[2:]:
        position = [str(coord) for coord in variable[dim].values].index(where[:-1])
        variable = variable.isel({dim: position}, drop=True)
    return variable
