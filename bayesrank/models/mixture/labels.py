"""Undo, draw by draw, the changes of label that leave the mixture's likelihood as it is."""

import numpy as np
import xarray as xr
from scipy.optimize import linear_sum_assignment

from bayesrank.models.mixture.kernels.kinds import CAREFUL, REVERSED
from bayesrank.models.mixture.posterior import strength_names

_MATCHING_ROUNDS = 3


def relabel(trace: xr.DataTree, tastes: int) -> None:
    """Make the careful outnumber the reversed, and number the camps from the largest, in place."""
    values = {str(name): array.values for name, array in trace["posterior"].data_vars.items()}
    names = strength_names(tastes)
    if "reversed_fraction" in values:
        _unmirror(values, [name for name in (*names, "effect") if name in values])
    if tastes > 1:
        strengths = np.stack([values[name] for name in names], axis=2)
        order = _camp_order(strengths, values["taste_share"])
        values["taste_share"][:] = np.take_along_axis(values["taste_share"], order, axis=2)
        for camp, name in enumerate(names):
            values[name][:] = np.take_along_axis(strengths, order[..., [camp], None], 2)[:, :, 0]


def _unmirror(values: dict[str, np.ndarray], signed: list[str]) -> None:
    fraction, share = values["reversed_fraction"], values["share"]
    mirrored = fraction > 0.5
    fraction[mirrored] = 1 - fraction[mirrored]
    share[mirrored, CAREFUL], share[mirrored, REVERSED] = share[mirrored].T[[REVERSED, CAREFUL]]
    for name in signed:
        values[name][mirrored] *= -1


def _camp_order(strengths: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Per chain and draw, the order of its camps that best matches the average camps.

    Distances are weighted by share, since a small camp's strengths are mostly noise.
    """
    sizes = share.reshape(-1, share.shape[-1])
    camps = strengths.reshape(*sizes.shape, -1)
    camps = camps - camps.mean(axis=2, keepdims=True)
    order, draw = np.argsort(-sizes, axis=1), np.arange(len(sizes))[:, None]
    pivot = camps[-1, order[-1]]
    for _ in range(_MATCHING_ROUNDS):
        cost = sizes[..., None] * ((pivot**2).sum(axis=1) - 2 * camps @ pivot.T)
        order = np.array([linear_sum_assignment(matrix.T)[1] for matrix in cost])
        pivot = camps[draw, order].mean(axis=0)
    return order[:, np.argsort(-sizes[draw, order].mean(axis=0))].reshape(share.shape)
