"""The mixture's posterior beside the same model written by hand in PyMC, both on nutpie."""

import time

import bayesrank as br
from tests.benchmarks.harness import (
    Result,
    assert_same_posterior,
    least_ess,
    public,
    sampled_by_hand,
)

MEASURED = ["strength", "strength_sd", "semi_share", "reversed_fraction", "sharpness_sd"]


def side_by_side(work, data, draws):
    """Our time is the whole fit, with its checks and verdicts; theirs is sampling alone."""
    import nutpie

    from models.mixture.plain import plain_model, starting_point

    spec, options = br.PlackettLuceMixture(tastes=1), {"chains": 2, "tune": 400, "seed": 1}
    spec.fit(data, chains=1, draws=4, tune=10)
    started = time.perf_counter()
    ours = spec.fit(data, draws=draws, **options).idata.posterior.to_dataset()
    seconds = time.perf_counter() - started
    ours["strength"] = ours["strength"] - ours["strength"].mean("item")
    compiled = nutpie.compile_pymc_model(
        plain_model(data, spec), initial_points=starting_point(data)
    )
    started = time.perf_counter()
    theirs = sampled_by_hand(compiled, draws=draws, **options).posterior
    their_seconds = time.perf_counter() - started
    assert_same_posterior(ours, theirs, MEASURED, 0.5)
    rates = least_ess(ours, MEASURED) / seconds, least_ess(theirs, MEASURED) / their_seconds
    return Result(f"Mixture: {work}", "PyMC, centred with a zero sum", *rates, "ESS/s", 3)


def eurovision():
    data = br.read(public("eurovision_jurors.csv"), where={"show": "2016-final"})
    return side_by_side("Eurovision final, 2016", data, 1000)


def referees_5000():
    data, _ = br.simulate.referees(
        items=200, referees=5000, strength_sd=1.5, reversed=100, sharpness_sd=0.2, seed=11
    )
    return side_by_side("5,000 referees, 5 of 200 items", data, 500)


CASES = [eurovision, referees_5000]
