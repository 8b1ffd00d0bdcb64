"""The smallest model that runs a kernel: x is normal, with a mean of 3 and an SD of 1."""

import pymc as pm
import pytensor.tensor as pt

from bayesrank.backend.kernel import kernel
from bayesrank.backend.op import KernelOp
from bayesrank.backend.sampling import CompiledModel, Run


@kernel
def _tilt(x):
    return 3 * x


class Tilt(KernelOp):
    kernel, itypes, otypes = _tilt, (pt.dscalar,), (pt.dscalar,)

    def output_shapes(self, shape):
        return [shape]

    def gradients(self, inputs, outputs, cotangent):
        return [3 * cotangent]


def tilted():
    with pm.Model() as model:
        pm.Potential("tilt", Tilt()(pm.Normal("x")))
    return model


def draws_of(model, name="x"):
    values, _ = CompiledModel(model, {}, 0.5).sample(Run(seed=1, draws=10_000, tune=200))
    return values[name]
