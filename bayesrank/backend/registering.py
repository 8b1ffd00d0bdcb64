"""Adding the library's own random variables to a PyMC model."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pymc as pm
import pytensor.tensor as pt
from pymc.printing import str_for_dist
from pytensor.graph import ancestors
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.sharedvar import TensorSharedVariable

from bayesrank.backend.op import Tensor


def register(name: str, op: RandomVariable, parameters: Sequence[Tensor], **options: Any) -> Tensor:
    """Apply a random Op, and add the result to the current model as `Model.register_rv` does."""
    _, variable = op(*parameters, rng=pt.random.shared_rng(seed=None), return_next_rng=True)
    variable = pm.modelcontext(None).register_rv(variable, name, **options)
    variable.str_repr = partial(str_for_dist, variable)
    return variable


def register_data(model: pm.Model) -> pm.Model:
    """Tell PyMC that the model's arrays are as they were when a trace was sampled.

    It takes a shared array that the trace does not record to have changed, and warns that the
    variables below it are frozen. So those of the priors become constants; the rest are listed.
    """
    constants: dict[Tensor, Tensor] = {}
    for node in {variable.owner for variable in ancestors(model.free_RVs)} - {None}:
        for position, given in enumerate(node.inputs):
            if _is_array(given, model):
                constant = pt.constant(given.get_value(borrow=True), name=given.name)
                node.inputs[position] = constants.setdefault(given, constant)
    for variable in ancestors(model.basic_RVs):
        if _is_array(variable, model):
            model.register_data_var(variable)
    return model


def _is_array(variable: Tensor, model: pm.Model) -> bool:
    return isinstance(variable, TensorSharedVariable) and variable.name not in model.coords
