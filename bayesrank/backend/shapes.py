"""The shapes of a model's variables, read from its dims with nothing compiled."""

import pymc as pm
from pymc.distributions.transforms import SimplexTransform, ZeroSumTransform
from pytensor.graph import Variable


def recorded(model: pm.Model) -> list[Variable]:
    """The variables that a trace holds."""
    return [*model.free_RVs, *model.deterministics]


def shape_of(model: pm.Model, variable: Variable) -> tuple[int, ...]:
    dims = model.named_vars_to_dims.get(variable.name, ())
    if len(dims) != variable.ndim:
        raise ValueError(f"The variable {variable.name!r} needs named dims.")
    return tuple(len(model.coords[dim]) for dim in dims)


def unconstrained_shape(model: pm.Model, variable: Variable) -> tuple[int, ...]:
    shape = shape_of(model, variable)
    if isinstance(model.rvs_to_transforms[variable], SimplexTransform | ZeroSumTransform):
        return (*shape[:-1], shape[-1] - 1)
    return shape
