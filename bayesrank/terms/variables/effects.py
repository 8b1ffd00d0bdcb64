"""The covariates' effects and the item-mean adjustment, as PyMC variables."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pymc as pm

from bayesrank.backend.op import Tensor, shared
from bayesrank.data.rankings import Rankings
from bayesrank.numerics.contests import Contests
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Design
from bayesrank.terms.variables.linear_ops import Times, matrix_product
from bayesrank.terms.variables.preconditioning import Preconditioner
from bayesrank.terms.variables.transforms import Standardised
from bayesrank.terms.variables.whitening import axes_of, whitened_normal


@dataclass(frozen=True, eq=False)
class EffectVariables:
    """What the terms of a formula, if any, have added to a model."""

    sd: np.ndarray
    """Of each effect's prior."""
    variables: tuple[Tensor, ...] = ()
    """The vector of effects, or nothing."""
    regression: Tensor = 0.0
    """Of strengths on the items' own covariate means: Mundlak's device."""
    preconditioner: Preconditioner | None = None

    @classmethod
    def add(
        cls,
        data: Rankings,
        design: Design,
        contests: Contests,
        predictor: Predictor,
        sd: np.ndarray,
        adjust: bool,
        gain: Tensor = None,
    ) -> Self:
        """Add the variables to the current model; `gain` is as in `hierarchy.coefficients`."""
        if not design.effect_names:
            return cls(sd)
        roles, n_terms = design.roles, len(sd)
        adjusted, means, centre = roles.adjusted, roles.item_means, roles.centre
        if not adjust:
            adjusted, means = adjusted[:0], means[:, :0]
        preconditioner = Preconditioner.of(contests, predictor, np.append(sd, sd[adjusted]), means)
        covariance = (
            None if preconditioner is None else preconditioner.covariance[:n_terms, :n_terms]
        )
        unit = 1.0 if gain is None else gain**-0.5
        effect = _normals("effect", "term", design.effect_names, sd, covariance, unit)
        if not len(adjusted):
            return cls(sd, (effect,), 0.0, preconditioner)

        shift = None
        if preconditioner is not None:
            coupling, covariance = preconditioner.slopes_given_effects(n_terms)
            shift = Times()(effect, shared(sd[adjusted, None] * coupling / sd, "coupling"))
        terms = tuple(np.array(design.effect_names, object)[adjusted])
        slopes = _normals(
            "adjustment", "adjusted_term", terms, sd[adjusted], covariance, unit, shift
        )
        offset = (shared(centre, "mean_of_item_means") * slopes).sum()
        return cls(
            sd, (effect,), matrix_product(means, slopes, "item_means") - offset, preconditioner
        )

    def absorbed(self, name: str, block: slice) -> Tensor:
        """B'ψ, for the slopes B of a block's random effects on the effects ψ; None if small."""
        if self.preconditioner is None or not len(self.preconditioner.tangled):
            return None
        tangled = self.variables[0][shared(self.preconditioner.tangled, f"{name}_tangled")]
        return matrix_product(self.preconditioner.absorbed[:, block].T, tangled, f"{name}_absorbed")

    def starting_at(self, effects: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """The sampler's coordinates for these effects, and what the random effects absorb there."""
        if self.preconditioner is None:
            return effects / self.sd, 0.0
        axes = axes_of(self.sd, self.preconditioner.covariance[: len(effects), : len(effects)])
        return np.linalg.solve(axes, effects), effects[
            self.preconditioner.tangled
        ] @ self.preconditioner.absorbed


def _normals(
    name: str,
    dim: str,
    terms: tuple[str, ...],
    sd: np.ndarray,
    covariance: np.ndarray | None,
    unit: Tensor,
    shift: Tensor = None,
) -> Tensor:
    """Independent normals, each with its own prior SD; the rest is for `whitened_normal`."""
    pm.modelcontext(None).add_coord(dim, terms)
    if covariance is not None:
        return whitened_normal(name, dim, sd, axes_of(sd, covariance), shift, unit)
    return pm.Normal(name, 0, shared(sd, f"{name}_sd"), dims=dim, default_transform=Standardised())
