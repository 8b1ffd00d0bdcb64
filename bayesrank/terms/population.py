"""The populations that strengths and group effects are drawn from, as a trace names them."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from bayesrank.data.rankings import Rankings
from bayesrank.terms.design import Design, Matrix, item_means


class GroupNames(NamedTuple):
    """A group's names in a model and its trace."""

    effect: str
    sd: str
    dim: str

    @classmethod
    def of(cls, design: Design, position: int) -> Self:
        # PyMC and netCDF refuse some characters, and the suffixes keep clear of our own names.
        stems = [
            "".join(letter if letter.isalnum() else "_" for letter in group.name).strip("_")
            for group in design.groups
        ]
        stem = stems[position]
        if not stem or stems.count(stem) > 1:
            stem = f"{stem}{position}"
        return cls(f"{stem}_group_effect", f"{stem}_group_sd", f"{stem}_level")


def has_entries(data: Rankings) -> np.ndarray:
    """Per item, whether it is in any contest; a subset of contests keeps all the items."""
    return np.bincount(data.item, minlength=data.n_items) > 0


def adjusted_means(data: Rankings, design: Design) -> tuple[Matrix, np.ndarray]:
    """Give the items' means of the terms that vary within items, and their mean over entries.

    The prior mean of the strengths is `(means - centre) @ adjustment`. An item with no entry is
    put at the centre, since zero may be far from any value of a covariate.
    """
    means = item_means(data, design)[:, np.flatnonzero(design.varies_within_item)]
    entries = np.bincount(data.item, np.repeat(data.weight, np.diff(data.starts)), data.n_items)
    centre = means.T @ (entries / entries.sum())
    if not entries.all():
        means = means + csr_array((entries == 0)[:, None] * 1.0) @ csr_array(centre[None])
    return means, centre


def adjustment_spread(
    data: Rankings, design: Design, slopes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per draw of the slopes, the mean and variance over items of the adjustment's part."""
    means, centre = adjusted_means(data, design)
    means = means[np.flatnonzero(has_entries(data))]
    average = means.mean(axis=0)
    if not issparse(means):
        means = means - average  # covariates far from zero would lose the variance in rounding
    squares = ((slopes @ (means.T @ means)) * slopes).sum(axis=1) / means.shape[0]
    variance = squares - (slopes @ means.mean(axis=0)) ** 2
    return slopes @ (average - centre), np.maximum(variance, 0.0)
