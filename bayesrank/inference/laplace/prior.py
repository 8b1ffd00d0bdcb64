"""The prior of `build()` given the SDs, as one zero-mean Gaussian."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.linalg import cholesky_banded
from scipy.sparse import block_diag, csr_array, dia_array, diags_array, hstack, issparse

from bayesrank.data.connectivity import has_unequal_sides
from bayesrank.data.rankings import Rankings
from bayesrank.likelihoods.objective import LogLikelihood
from bayesrank.terms.design import Design
from bayesrank.terms.layout import Layout


@dataclass(frozen=True, eq=False)
class GaussianPrior:
    """Its parameters are a log-likelihood's, and then the adjustment's slopes γ.

    `root @ point` has independent normal values: each of a random term's has that term's SD, and
    the others have SD 1. The strengths' rows hold `strength - item_means @ γ`.
    """

    layout: Layout
    root: csr_array
    sd_scales: np.ndarray
    """Per random term, the scale of the prior on its SD."""
    sd_powers: np.ndarray
    """See `SDPrior`."""
    centre: np.ndarray
    """`centre @ γ` is still to be taken off every strength."""

    @classmethod
    def of(cls, model: Any, data: Rankings, design: Design, objective: LogLikelihood) -> Self:
        layout, priors, roles = design.layout, model.prior, design.roles
        count = len(roles.adjusted) if model.adjust else 0
        means, centre = roles.item_means[:, :count], roles.centre[:count]
        # Sparse means stay sparse, where a shift of all strengths leaves the likelihood as it is.
        if not issparse(means) or has_unequal_sides(data):
            means, centre = means - centre, np.zeros(count)
        effect_sd = priors.effect_sd(design) if design.effect_names else np.zeros(0)
        own_sd = objective.own_prior_sd(priors)
        fixed = np.concatenate([effect_sd, own_sd, effect_sd[roles.adjusted[:count]]])
        roots = [_root(term.precision()) for term in layout.random]
        root = csr_array(block_diag([*roots, diags_array(1 / fixed, shape=(len(fixed),) * 2)]))
        if count:
            regression = hstack(
                [csr_array((data.n_items, len(objective.unit))), roots[0] @ csr_array(means)], "csr"
            )
            regression.resize(root.shape)
            root = root - regression
        scales, powers = np.array(priors.of_sds(data, design)).T
        return cls(layout, root, scales, powers, centre)

    def __len__(self) -> int:
        return self.root.shape[0]

    @property
    def terms(self) -> list[slice]:
        """Each random term's parameters, which are also its rows of the root."""
        return [self.layout.slices[term.variable] for term in self.layout.random]

    @property
    def n_random(self) -> int:
        return self.layout.effects.start

    def root_at(self, sds: np.ndarray) -> csr_array:
        """R, such that the precision is R'R."""
        values = self.root.data / np.append(sds, 1.0)[self._term_of_cell]
        return csr_array((values, self.root.indices, self.root.indptr), self.root.shape)

    def bands(self, sds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The precision's diagonal, and the one beside it within the random terms."""
        diagonal, beside = np.append(sds, 1.0) ** -2 @ self._bands
        return diagonal, beside[:-1]

    @cached_property
    def _term_of_cell(self) -> np.ndarray:
        sizes = [*self.layout.random_sizes, len(self) - self.n_random]
        return np.repeat(np.repeat(np.arange(len(sizes)), sizes), np.diff(self.root.indptr))

    @cached_property
    def _bands(self) -> np.ndarray:
        """Two bands by terms by parameters, at SDs of 1."""
        parts = [*self.terms, slice(self.n_random, len(self))]
        bands = np.zeros((2, len(parts), len(self)))
        for position, part in enumerate(parts):
            rows = self.root[part]
            bands[0, position] = np.bincount(rows.indices, rows.data**2, len(self))
            if (own := rows[:, part]).nnz > own.shape[0]:
                bands[1, position, part][:-1] = (own.T @ own).diagonal(1)
        return bands


def _root(precision: csr_array) -> csr_array:
    """The upper Cholesky factor of a banded matrix."""
    cells = precision.tocoo()
    offsets = range(int((cells.col - cells.row).max(initial=0)), -1, -1)
    bands = [np.append(np.zeros(offset), precision.diagonal(offset)) for offset in offsets]
    root = csr_array(dia_array((cholesky_banded(bands), list(offsets)), precision.shape))
    root.eliminate_zeros()
    return root
