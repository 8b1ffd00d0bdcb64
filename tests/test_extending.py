"""A likelihood, a term and a method from outside the package; see docs/architecture.md."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats

import bayesrank as br
from bayesrank.inference.joint_mode import Ridge, pooled_objective, pooled_uncertainty
from bayesrank.inference.method import Method, by_name
from bayesrank.inference.mle import effect_sd
from bayesrank.likelihoods.draws import QUANTILE_LEVELS
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.numerics.newton import maximise
from bayesrank.results.point import PointFit
from bayesrank.terms.term import Coded, RandomTerm


def cauchit(lead):
    return 0.5 + np.arctan(lead / 2) / np.pi


class CauchyLikelihood(Likelihood):
    """For pairs. The difference of two Cauchy noises is Cauchy, of scale 2."""

    description = "Luck has very long tails."
    log_odds_per_unit = 2 / np.pi

    @classmethod
    def observe(cls, model, contests, scores):
        winner, loser = (pm.Data(f"side_{n}", contests.row[n::2]) for n in (0, 1))
        weight = pm.Data("weight", contests.weight)
        pm.Potential("pairs", weight * pm.math.log(cauchit(scores[winner] - scores[loser])))

    def logp(self, contests, predictor, scores):
        return np.log(cauchit(scores[:, contests.row[::2]] - scores[:, contests.row[1::2]]))

    def quantiles(self):
        return stats.cauchy.ppf(QUANTILE_LEVELS)

    def exceeds(self, t):
        return stats.cauchy.sf(t)

    def wins(self, scores):
        return self.beats(scores, False).sum(axis=2)

    def beats(self, scores, can_draw):
        chances = cauchit(scores.mean[:, :, None] - scores.mean[:, None]).mean(axis=3)
        return chances * (1 - np.eye(2))

    def places(self, rng, draw, mean, sd, starts):
        performance = (mean + rng.standard_cauchy(len(mean))).reshape(-1, 2)
        return np.argsort(-performance, axis=1).ravel()


@dataclass(frozen=True, eq=False)
class RainSlopes(RandomTerm):
    """Each item has its own effect of rain."""

    rain: np.ndarray

    def columns(self):
        return (super().columns() * self.rain[:, None]).tocsr()

    def subset(self, entries):
        return replace(super().subset(entries), rain=self.rain[entries])

    def code(self, rows):
        codes, labels = pd.factorize(rows.column("item"))
        coded = Coded.of_labels(labels, codes, self.levels.get_indexer(labels), len(self.levels))
        return coded._replace(matrix=(coded.matrix * rows.numbers("rain")[:, None]).tocsr())

    def in_leaderboard(self, context):
        return self.code(context.rows) if context.settles(["rain"]) else None


class RidgeMode(Method):
    name, label = "ridge", "mode under wide priors"

    def fit(self, model, data, design, settings):
        objective = pooled_objective(model, data, design)
        precision = np.full(len(objective.unit), 3.0**-2)
        point = maximise(Ridge(objective, precision), objective.start()).point
        return PointFit(
            model=model,
            data=data,
            design=design,
            method=self.name,
            point=point,
            effect_sd=effect_sd(objective, design, point, precision),
            limit=np.zeros(data.n_items),
            population_sd=(3.0,) * len(design.layout.random),
            population_error=(np.nan,) * len(design.layout.random),
            precision=precision,
        )

    def uncertainty(self, fit):
        return pooled_uncertainty(fit)


class InTheRain(br.BradleyTerry):
    methods = br.BradleyTerry.methods | by_name(RidgeMode())

    def random_terms(self, data):
        rain = data.column("rain").to_numpy(float)
        return (RainSlopes("rain", data.items, data.item, rain),)


class LongTails(InTheRain):
    family = CauchyLikelihood
    title = "Cauchit"


STRENGTH, IN_RAIN = np.array([2.0, 0.7, -0.7, -2.0]), np.array([-2.5, 0, 0, 4.0])


def simulated(chance):
    rng, n = np.random.default_rng(1), 4000
    pairs, rain = np.array([rng.choice(4, 2, replace=False) for _ in range(n)]), rng.random(n)
    scores = STRENGTH[pairs] + rain[:, None] * IN_RAIN[pairs]
    won = rng.random(n) < chance(scores[:, 0] - scores[:, 1])
    columns = {"contest": np.arange(n).repeat(2), "item": np.array(list("wxyz"))[pairs].ravel()}
    columns |= {"rank": np.column_stack([~won, won]).ravel() + 1, "rain": rain.repeat(2)}
    return br.Rankings.from_long(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("model", "method", "chance", "words"),
    [
        (LongTails(), "nuts", cauchit, ["Cauchit", "very long tails", "The leaders, by “rain”"]),
        (
            InTheRain(),
            "ridge",
            stats.logistic.cdf,
            ["mode under wide priors", "The leaders, by “rain”"],
        ),
    ],
)
def test_it_fits_predicts_and_appears_in_the_report(model, method, chance, words):
    fit = model.fit(simulated(chance), method, seed=1)
    truth = pd.Series(STRENGTH + IN_RAIN - np.mean(STRENGTH + IN_RAIN), list("wxyz"))
    table = fit.strengths(at={"rain": 1})
    assert ((table["estimate"] - truth[table.index]).abs() < 3.5 * table["sd"]).all()
    assert table.index[0] == "z"
    match = pd.DataFrame({"item": ["w", "z"], "rain": 0.2})
    assert fit.predict(match)["p_win"][0] == pytest.approx(chance(4 - 0.2 * 6.5), abs=0.03)
    page = fit.report()
    assert [word for word in words if word not in page] == []
