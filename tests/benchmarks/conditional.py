"""The conditional fit beside R's `clogit`, and its memory on five million contests."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd

import bayesrank as br
from bayesrank.models.conditional.problem import pair_strata
from tests.benchmarks import shapes
from tests.benchmarks.harness import Result, public, timed
from tests.benchmarks.rlang import numbered, survival
from tests.benchmarks.shapes import FORMULA

AT_SCALE = """
import json, resource, sys
import bayesrank as br
data = br.simulate.racing(seed=1, **json.loads(sys.argv[1]))[0]
fit = br.ConditionalPairwise(sys.argv[2]).fit(data, method="mle")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
print(data.n_contests, peak, fit.seconds, *fit.effects().loc["x1", ["estimate", "sd"]])
"""


def beside_clogit(work, data, formula, target=15):
    """R gets only the informative pairs, sorted, with their differences taken."""
    model = br.ConditionalPairwise(formula)
    ours, table = timed(lambda: model.fit(data, method="mle").effects(), repeats=4)
    fit, (strata, _) = model.fit(data, method="mle"), pair_strata(data)
    columns, terms = numbered(fit.design.matrix[strata.first] - fit.design.matrix[strata.second])
    rows = pd.DataFrame(columns).assign(
        won=(data.place[strata.first] < data.place[strata.second]).astype(int),
        pair=np.repeat(np.arange(len(strata.wins)), np.diff(strata.starts)),
    )
    theirs, *answers = survival(f'clogit(won ~ {terms} + strata(pair), rows, method="exact")', rows)
    found = fit.log_likelihood, table["estimate"], fit.standard_errors()["inverse_information"]
    np.testing.assert_allclose(np.hstack(found), np.hstack(answers), atol=1e-6)
    return Result(f"Conditional mle, {work}", "R clogit, ready strata", ours, theirs, target=target)


def of_shape(shape):
    """Few players in many games, or they would seldom meet again."""
    data, formula = shape(1000) if shape is shapes.many_games else shape(100, games=100)
    return beside_clogit(shape.__name__.replace("_", " "), data, formula, target=5)


def conditional_20_000_players():
    return beside_clogit("20,000 players", br.simulate.racing(players=20_000, seed=1)[0], FORMULA)


def conditional_200_000_players():
    return beside_clogit("200,000 players", br.simulate.racing(players=200_000, seed=1)[0], FORMULA)


def conditional_f1():
    return beside_clogit("F1", br.read(public("f1_2014_2025.csv")), "grid")


def peak_memory(work, **settings):
    """The peak of a process that simulates the data and fits them."""
    command = [sys.executable, "-c", AT_SCALE, json.dumps(settings), FORMULA]
    contests, peak, seconds, estimate, sd = map(float, subprocess.check_output(command).split())
    assert contests >= 5_000_000
    assert abs(estimate - 1) < 4 * sd
    work = f"Conditional mle, 5M contests of six, {work} ({seconds:.0f} s)"
    return Result(work, "the limit", peak, 8, unit="GB", target=1)


def conditional_memory_fixed_groups():
    return peak_memory("fixed groups", players=10_000_002)


def conditional_memory_few_rematches():
    settings = {"players": 1_000_000, "contests": 5_000_000, "matchmaking": "random"}
    return peak_memory("1M players at random", **settings)


def conditional_memory_many_rematches():
    settings = {"players": 1_000, "contests": 5_000_000, "matchmaking": "random"}
    return peak_memory("1,000 players at random", **settings)


CASES = [
    conditional_20_000_players,
    conditional_200_000_players,
    conditional_f1,
    *shapes.each(
        of_shape,
        shapes.unequal_sizes,
        shapes.pairs,
        shapes.ties,
        shapes.many_levels,
        shapes.many_games,
    ),
    conditional_memory_fixed_groups,
    conditional_memory_few_rematches,
    conditional_memory_many_rematches,
]
