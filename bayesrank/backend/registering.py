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
    """List the model's shared arrays as its data; PyMC takes unlisted ones to have changed."""
    for variable in ancestors(model.basic_RVs):
        if isinstance(variable, TensorSharedVariable) and variable.name not in model.coords:
            model.register_data_var(variable)
    return model
