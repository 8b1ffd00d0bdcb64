"""The changes of variable leave the posterior alone, and make hard designs easy to sample."""

from ctypes import POINTER, c_double

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymc.blocking import DictToArrayBijection
from pymc.model.transform.conditioning import remove_value_transforms
from scipy.optimize import minimize
from scipy.sparse import csr_array

import bayesrank as br
from bayesrank.backend.compilation import compile_model
from bayesrank.models.bradley_terry.objective import rough_fit
from bayesrank.terms.scores import lay_out
from bayesrank.terms.variables.nesting import Nest, nests, shrinkage
from bayesrank.terms.variables.preconditioning import GUESSED_SD, Preconditioner, side_information
from models.fading.study import races
from tests.oracles import central_difference

PYTHON = pytensor.compile.Mode("py", None)
pytestmark = pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning")


def with_attributes(seed=1, players=8, games=30, **settings):
    """`height` is fixed for a player, `age` nearly so, and `budget` is fixed for a car."""
    settings = {"matchmaking": "random", "strength_sd": 1} | settings
    data, _ = br.simulate.racing(players=players, games=games, seed=seed, **settings)
    rng = np.random.default_rng(seed)
    car = rng.integers(3, size=data.n_entries)
    frame = data.to_frame().assign(
        height=rng.normal(180, 8, players)[data.item],
        age=rng.uniform(18, 35, players)[data.item] + rng.uniform(0, 1, data.n_entries),
        car=car,
        club=data.item % 4,
        season=data.contest % 2,
        budget=np.array([1.0, 2.0, 4.0])[car],
    )
    return br.Rankings.from_long(frame)


@given(st.integers(0, 999))
def test_the_preconditioner_is_the_dense_normal_posterior(seed):
    data = with_attributes(seed, size=(2, 5))
    design = br.BradleyTerry("x1 + height + budget", groups=["car"]).design(data)
    contests, predictor = lay_out(data, design)
    per_side, sd = side_information(contests), np.array([1.0, 0.3, 2.0])
    preconditioner = Preconditioner.of(contests, predictor, sd, np.empty((data.n_items, 0)))

    matrix = predictor.matrix().toarray()[contests.row]
    sums = np.add.reduceat(matrix, contests.starts[:-1]) / contests.sizes[:, None]
    leads = matrix - np.repeat(sums, contests.sizes, axis=0)
    prior = np.append(np.full(matrix.shape[1] - 3, GUESSED_SD), sd)
    covariance = np.linalg.inv(leads.T * per_side @ leads + np.diag(prior**-2))[-3:, -3:]
    scale = np.sqrt(covariance.diagonal())
    error = (preconditioner.covariance * np.outer(sd, sd) - covariance) / np.outer(scale, scale)
    assert np.abs(error).max() < 0.1
    assert preconditioner.tangled.tolist() == [1, 2]


@pytest.mark.parametrize("fading", [False, True])
def test_the_density_in_the_samplers_variables_is_the_models_times_the_jacobian(fading):
    groups = ["item:season", "car", "club"]
    spec = br.BradleyTerry("x1 + height + age + budget", groups=groups, fading=fading)
    model = spec.build(with_attributes())
    start = model.initial_point()
    ends = np.cumsum([start[variable.name].size for variable in model.value_vars])
    values = model.replace_rvs_by_values(model.free_RVs)
    outputs = [model.logp(), pt.concatenate([value.ravel() for value in values])]
    compiled = pytensor.function(model.value_vars, outputs, mode=PYTHON)

    def shaped(flat):
        parts = zip(np.split(flat, ends[:-1]), model.value_vars, strict=True)
        return [part.reshape(start[variable.name].shape) for part, variable in parts]

    point = np.random.default_rng(1).normal(0, 0.5, ends[-1])
    logp, natural = compiled(*shaped(point))
    jacobian = central_difference(lambda at: compiled(*shaped(at))[1], point)
    plain = remove_value_transforms(model)
    named = dict(zip((rv.name for rv in model.free_RVs), shaped(natural), strict=True))
    expected = plain.compile_logp(mode=PYTHON)(named) + np.linalg.slogdet(jacobian)[1]
    assert logp == pytest.approx(expected, abs=1e-5)


def condition_number(model):
    """Of the curvature in strengths, effects and fading at their mode, scaled to a unit diagonal.

    NUTS needs about its square root in steps. Other variables stay at their starting values.
    """
    start = DictToArrayBijection.map(model.initial_point(random_seed=1))
    both = model.logp_dlogp_function(ravel_inputs=True, mode=PYTHON)
    both.set_extra_values({})
    free = "pooled__", "whitened__", "fading_step"
    is_free = np.concatenate([[name.endswith(free)] * n for name, _, n, _ in start.point_map_info])

    def falling(values):
        point = start.data.copy()
        point[is_free] = values
        logp, gradient = both(point)
        return -logp, -gradient[is_free]

    mode = minimize(falling, start.data[is_free], jac=True, method="L-BFGS-B", tol=1e-6).x
    curvature = central_difference(lambda values: falling(values)[1], mode, 1e-4)
    scale = np.sqrt(curvature.diagonal())
    return np.linalg.cond(curvature / np.outer(scale, scale))


def test_attributes_of_well_known_players_are_as_easy_as_any_other_term():
    model = br.BradleyTerry("x1 + height + age + I(age**2)").build(with_attributes(1, 20, 100))
    assert condition_number(model) < 25


def test_so_is_the_scale_of_long_races_that_fade_though_only_wins_tell_it():
    data, _ = races(1, (0.6, 0.4), players=24, contests=150, size=20)
    assert condition_number(br.BradleyTerry("x", fading=True).build(data)) < 12


def test_so_is_an_attribute_of_items_that_many_referees_rank():
    data, _ = br.simulate.referees(items=12, referees=400, strength_sd=1.5, seed=1)
    pages = np.random.default_rng(7).normal(20, 5, data.n_items)[data.item]
    data = br.Rankings.from_long(data.to_frame().assign(pages=pages))
    spec = br.PlackettLuceMixture("pages", tastes=1, sharpness=False, habit=False, personal=False)
    assert condition_number(spec.build(data)) < 25


def test_groups_within_groups_are_found_and_crossed_ones_are_not():
    data = with_attributes()
    design = br.BradleyTerry(groups=["item:season", "car", "club"]).design(data)
    found = nests(data, design, np.zeros(data.n_items), rough_fit)
    assert {inner: nest.outer for inner, nest in found.items()} == {0: 3, 1: 0}


def test_so_are_players_within_clubs():
    model = br.BradleyTerry(groups=["club"]).build(with_attributes(players=24, games=100))
    assert condition_number(model) < 25


def test_deviations_by_judge_and_by_prompt_share_the_offset_of_their_item():
    """Against ridge regression, for an item that every judge sees on every prompt."""
    cells = np.array(list(np.ndindex(5, 3)))
    x = np.hstack([np.eye(5)[cells[:, 0]], np.eye(3)[cells[:, 1]]])
    offsets = np.linalg.solve(x.T @ x + np.eye(8) / GUESSED_SD**2, x.sum(axis=0))
    within = {at: Nest(0, csr_array(np.ones((n, 1))), np.zeros(n)) for at, n in ((1, 5), (2, 3))}
    information = [np.array([15.0]), np.full(5, 3.0), np.full(3, 5.0)]
    shares = np.concatenate([shrinkage(at, within, information) for at in within])
    assert shares == pytest.approx(offsets)


def test_leagues_that_never_meet_take_no_longer_paths():
    def steps(matchmaking):
        data, _ = br.simulate.racing(players=120, games=40, matchmaking=matchmaking, seed=1)
        fit = br.BradleyTerry("x1").fit(data, seed=1, chains=2, draws=100, tune=400)
        return float(fit.idata.sample_stats["n_steps"].mean())

    assert steps("fixed") < 2.5 * steps("random")


@pytest.mark.slow
def test_the_compiled_density_is_that_of_the_graph():
    """PyTensor's rewrites could go wrong, and the other tests of the density skip them."""
    spec, data = br.BradleyTerry("x1 + height + age"), with_attributes(players=40, games=100)
    model = spec.pymc().build(spec, data, spec.design(data), merge=True)  # as it is sampled
    compiled, start = (
        compile_model(model, np.zeros),
        DictToArrayBijection.map(model.initial_point()),
    )
    point = np.random.default_rng(1).normal(0, 0.5, len(start.data))
    value, gradient = np.empty(1), np.empty(len(point))
    arrays = (a.ctypes.data_as(POINTER(c_double)) for a in (point, gradient, value))
    assert (
        compiled.compiled_logp_func.ctypes(len(point), *arrays, compiled.user_data.ctypes.data) == 0
    )
    expected = model.logp_dlogp_function(ravel_inputs=True, mode=PYTHON)
    expected.set_extra_values({})
    np.testing.assert_allclose(np.append(value, gradient), np.hstack(expected(point)), 1e-9, 1e-8)
