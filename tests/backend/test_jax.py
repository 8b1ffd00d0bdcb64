import numpy as np
import pytensor
import pytest

import bayesrank as br

jax = pytest.importorskip("jax")
pytestmark = pytest.mark.filterwarnings("ignore")

MODELS = [
    br.BradleyTerry("x1"),
    br.ConditionalPairwise("x1"),
    br.Thurstone("x1"),
    br.PlackettLuceMixture("x1", tastes=2),
]


@pytest.mark.parametrize("spec", MODELS, ids=lambda spec: type(spec).__name__)
def test_numpyro_gets_the_density_and_gradient_of_every_model(spec):
    from pymc.sampling.jax import get_jaxified_logp

    data, _ = br.simulate.racing(
        players=8, games=12, size=(2, 4), ties=0.2, matchmaking="random", strength_sd=1, seed=1
    )
    model, rng = spec.build(data), np.random.default_rng(1)
    start = model.initial_point()
    point = [start[v.name] + rng.uniform(-0.3, 0.3, start[v.name].shape) for v in model.value_vars]
    python = pytensor.compile.Mode("py", None)
    logp = pytensor.function(model.value_vars, model.logp(), mode=python)
    value, gradient = jax.jit(jax.value_and_grad(get_jaxified_logp(model)))(point)
    assert float(value) == pytest.approx(logp(*point))

    way = [rng.normal(size=np.shape(part)) for part in point]
    ahead, behind = (
        logp(*(part + step * along for part, along in zip(point, way, strict=True)))
        for step in (1e-5, -1e-5)
    )
    slope = sum(np.sum(part * along) for part, along in zip(gradient, way, strict=True))
    assert slope == pytest.approx((ahead - behind) / 2e-5, rel=2e-3)
