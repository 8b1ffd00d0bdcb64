"""The PyMC model itself, without sampling it."""

import itertools

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
import xarray as xr
from pytensor.graph import clone_replace
from scipy import stats

import bayesrank as br
from bayesrank.models.mixture.labels import relabel
from bayesrank.models.mixture.priors import Angular, MirroredShare, Share
from bayesrank.terms.variables.transforms import SoftPositive
from models.mixture.plain import class_logp, habit_logp
from tests.oracles import central_difference

MODE = "FAST_COMPILE"


def likelihood_function(model, names):
    """The log-likelihood per referee, and the gradient of a weighted sum, in constrained values."""
    variables = [model[name] for name in names]
    logp = pm.logp(model["place"], model.rvs_to_values[model["place"]])
    inputs = [variable.type() for variable in variables]
    return with_gradient(inputs, clone_replace(logp, dict(zip(variables, inputs, strict=True))))


def with_gradient(inputs, logp):
    total = (logp * pt.cos(pt.arange(logp.size).astype("float64"))).sum()
    return pytensor.function(inputs, [logp, *pt.grad(total, inputs)], mode=MODE)


@pytest.mark.parametrize("full", [pytest.param(True, marks=pytest.mark.slow), False])
def test_value_and_gradient_equal_the_plain_model(full):
    rng = np.random.default_rng(1)
    lists = [rng.permutation(7)[: rng.choice([2, 5])].tolist() for _ in range(30)]
    data = br.Rankings.from_orderings(lists)
    model = br.PlackettLuceMixture(reversed=full, sharpness=full, tastes=1).build(data)
    names = ["strength", "share", *["sharpness_sd"] * full]
    point = [rng.normal(size=7), rng.dirichlet(np.ones(2 + full)), *[0.3] * full]
    inputs = [pt.dvector(), pt.dvector(), *[pt.dscalar()] * full]
    shares = [inputs[1][n] for n in range(2 + full)]
    plain = pt.logsumexp(class_logp(data, inputs[0], shares, *inputs[2:]), axis=0)
    ours, theirs = likelihood_function(model, names)(*point), with_gradient(inputs, plain)(*point)
    for mine, other in zip(ours, theirs, strict=True):
        assert mine == pytest.approx(other, abs=1e-7)


def test_with_habit_they_equal_the_plain_model_too():
    data, _ = br.simulate.referees(referees=30, items_per_referee=3, habit=8, seed=1)
    model = br.PlackettLuceMixture(tastes=1).build(data)
    names = ["strength", "share", "sharpness_sd", "habit_backward"]
    point = [np.linspace(-2, 1, 8), np.array([0.5, 0.2, 0.1, 0.2]), 0.3, 0.25]
    strength, share, spread, backward = inputs = [model[name].type() for name in names]
    others = class_logp(data, strength, [share[n] for n in range(3)], spread)
    plain = pt.logaddexp(
        pt.logsumexp(others, axis=0), pt.log(share[3]) + habit_logp(data, backward)
    )
    ours, theirs = likelihood_function(model, names)(*point), with_gradient(inputs, plain)(*point)
    for mine, other in zip(ours, theirs, strict=True):
        assert mine == pytest.approx(other, abs=1e-7)


def test_random_draws_follow_the_log_probability():
    """A referee's two contests share a class, so their joint outcomes are what is counted."""
    n = 20_000
    data = br.Rankings.from_orderings([list("abc"), list("ab")] * n, np.arange(n).repeat(2))
    given = {"strength": [1.5, 0, -1], "share": [0.5, 0.2, 0.3], "sharpness_sd": 0.3}
    model = br.PlackettLuceMixture(tastes=1, personal=False).build(data)
    fixed = {model[name]: pt.as_tensor(np.array(value, float)) for name, value in given.items()}
    place = clone_replace(model["place"], fixed)
    drawn = pm.draw(place, random_seed=1, mode=MODE)
    _, first, counts = np.unique(drawn.reshape(n, 5), return_index=True, return_counts=True, axis=0)
    chance = np.exp(pm.logp(place, drawn).eval(mode=MODE))[first]
    assert chance.sum() == pytest.approx(1)
    assert stats.chisquare(counts, n * chance).pvalue > 0.001


def test_the_prior_on_shares_has_fewer_reversed_than_careful():
    data, _ = br.simulate.referees(seed=1)
    model = br.PlackettLuceMixture(priors={"careful": 1.5, "reversed": 2}).build(data)
    ours = pm.draw(model["share"], 1500, random_seed=1, mode=MODE)
    semi, fraction = np.random.default_rng(1).beta([1, 2], [1.5, 3], (20_000, 2)).T
    exact = np.column_stack([(1 - semi) * (1 - fraction), semi, (1 - semi) * fraction])
    exact = exact[exact[:, 2] < exact[:, 0]]
    assert stats.ks_2samp(ours, exact).pvalue.min() > 0.001


def test_share_densities():
    value, grid = pt.dvector(), np.array([0.1, 0.4, 0.6, 0.9])
    rng = {"rng": pt.random.shared_rng(seed=0), "return_next_rng": True, "size": 4}
    cut, mirrored = (
        pm.logp(kind()(2.0, 3.0, most, 0.1, **rng)[1], value).eval({value: grid}, mode=MODE)
        for kind, most in ((Share, 0.5), (MirroredShare, 1.0))
    )
    beta = stats.beta(2, 3)
    assert np.exp(cut) == pytest.approx(beta.pdf(grid) / beta.cdf(0.5) * (grid < 0.5))
    assert np.exp(mirrored) == pytest.approx(beta.pdf([0.1, 0.4, 0.4, 0.1]))


@pytest.mark.parametrize(
    ("transform", "inputs"),
    [(Angular(), (1.0, 0.1)), (Angular(), (0.5, 0.3)), (SoftPositive(), (0.25,))],
)
def test_transforms_invert_and_have_their_jacobians(transform, inputs):
    free, grid = pt.dvector(), np.array([-6.0, -1, 0, 2, 9])
    inputs = [pt.constant(np.float64(number)) for number in inputs]
    value = transform.backward(free, *inputs)
    outputs = [value, transform.forward(value, *inputs), transform.log_jac_det(free, *inputs)]
    function = pytensor.function([free], outputs, mode=MODE)
    _, back, log_jacobian = function(grid)
    slopes = central_difference(lambda at: function(at)[0].sum(), grid)
    assert back == pytest.approx(grid, abs=1e-6)
    assert np.exp(log_jacobian) == pytest.approx(slopes, rel=1e-4)


def test_every_dimension_is_named():
    data, _ = br.simulate.referees(effects=[1.0], seed=1)
    coords = br.PlackettLuceMixture("x1", tastes=2).build(data).coords
    lengths = {name: len(labels) for name, labels in coords.items()}
    assert lengths == {"item": 8, "term": 1, "class": 3, "taste": 2}


def test_pymc_starts_from_the_fit_that_trusts_everyone():
    data, truth = br.simulate.referees(reversed=15, seed=1)
    model = br.PlackettLuceMixture().build(data)
    start = pm.distributions.distribution.support_point(model["strength"]).eval(mode=MODE)
    assert np.corrcoef(start, truth.strengths)[0, 1] > 0.9


def test_relabelling_undoes_mirror_images_and_swapped_camps():
    rng, shape = np.random.default_rng(1), (2, 60)
    camps = rng.normal(0, 2, (3, 6)) + rng.normal(0, 0.2, (*shape, 3, 6))
    sizes = rng.dirichlet([42, 36, 12], shape)  # the first two often change places by size
    order = rng.permutation(list(itertools.permutations(range(3))) * 20).reshape(*shape, 3)
    sign = rng.choice([1, -1], (*shape, 1))
    shuffled = np.take_along_axis(camps, order[..., None], 2) * sign[..., None]
    share = np.array([0.72, 0.2, 0.08])
    values = {
        "strength": shuffled[:, :, 0],
        "strength_2": shuffled[:, :, 1],
        "strength_3": shuffled[:, :, 2],
        "taste_share": np.take_along_axis(sizes, order, 2),
        "effect": 0.7 * sign,
        "share": np.where(sign > 0, share, share[::-1]),
        "reversed_fraction": 0.5 - 0.4 * sign[..., 0],
    }
    posterior = {
        name: (("chain", "draw", f"{name}_dim")[: array.ndim], array)
        for name, array in values.items()
    }
    trace = xr.DataTree.from_dict({"posterior": xr.Dataset(posterior)})
    relabel(trace, 3)
    found = {name: array.values for name, array in trace["posterior"].data_vars.items()}
    for camp, name in enumerate(["strength", "strength_2", "strength_3"]):
        assert found[name] == pytest.approx(camps[:, :, camp])
    assert found["taste_share"] == pytest.approx(sizes)
    assert np.allclose(found["effect"], 0.7)
    assert np.allclose(found["share"], share)
    assert np.allclose(found["reversed_fraction"], 0.1)
