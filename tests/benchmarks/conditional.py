"""The conditional fit beside R's `clogit`."""

from dataclasses import replace

import numpy as np
import pandas as pd

import bayesrank as br
from tests.benchmarks import shapes
from tests.benchmarks.harness import Result, public, timed
from tests.benchmarks.rlang import numbered, survival
from tests.benchmarks.shapes import FORMULA

# The meetings of the pairs in which each has won, with their differences; no loop, and no merge.
STRATA = """{
  n <- seq_len(nrow(frame))
  later <- cumsum(tabulate(frame$contest))[frame$contest] - n
  i <- rep(n, later); j <- i + sequence(later)
  decided <- frame$place[i] != frame$place[j]; i <- i[decided]; j <- j[decided]
  won <- frame$item[i] < frame$item[j]
  first <- j + won * (i - j); second <- i + j - first
  key <- frame$item[first] * (max(frame$item) + 1) + frame$item[second]
  pair <- match(key, key)
  wins <- tabulate(pair[won], length(pair))
  kept <- (wins > 0 & wins < tabulate(pair, length(pair)))[pair]
  x <- as.matrix(frame[-(1:3)])
  data.frame(x[first[kept], , drop=FALSE] - x[second[kept], , drop=FALSE],
             won=1L * won[kept], pair=pair[kept])
}"""


def beside_clogit(work, data, formula, target=15):
    """Both from a frame, where R's is coded and sorted; then both from their own ready data."""
    model = br.ConditionalPairwise(formula)
    frame = data.to_frame().rename(
        columns={data.columns.contest: "contest", data.columns.item: "item"}
    )
    whole, table = timed(lambda: model.fit(br.Rankings.from_long(frame), "mle").effects(), 5)
    fitting, _ = timed(lambda: model.fit(replace(data), "mle").effects(), 5)  # nothing is kept
    fit = model.fit(data, "mle")
    columns, terms = numbered(fit.design.matrix)
    coded = pd.DataFrame(
        {"contest": data.contest + 1, "item": data.item, "place": data.place} | columns
    )
    call = f'clogit(won ~ {terms} + strata(pair), rows, method="exact")'
    their_whole, their_fitting, *answers = survival(call, coded, STRATA)
    found = fit.log_likelihood, table["estimate"], fit.standard_errors()["inverse_information"]
    np.testing.assert_allclose(np.hstack(found), np.hstack(answers), atol=1e-6)
    work = f"Conditional mle and effects, {work}"
    return [
        Result(f"{work}, from a frame", "R clogit", whole, their_whole, target=target),
        Result(f"{work}, from Rankings", "on ready strata", fitting, their_fitting, target=target),
    ]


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
]
