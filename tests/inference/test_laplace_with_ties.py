"""Best-worst surveys of people with strong tastes: a tie in every contest, and wide posteriors."""

import numpy as np
import pytest

import bayesrank as br
from bayesrank.inference.laplace.engine import approximate
from bayesrank.inference.laplace.method import problem
from models.panels.study import survey


def parts(fading, **design):
    data, _ = survey(np.random.default_rng(1), personal_sd=2.5, **design)
    model = br.BradleyTerry(personal=True, fading=fading)
    return problem(model, data, model.design(data))


def test_the_information_within_ties_is_averaged():
    objective, _ = parts(False, people=4, tasks=6, items=6)
    rng, size = np.random.default_rng(0), len(objective.unit)
    point, deviations = rng.normal(0, 2, size), rng.normal(0, 1, (size, 128))
    points = np.vstack([point + deviations.T, point - deviations.T])
    expected = np.mean([objective.information(each).diagonal for each in points], axis=0)
    assert objective.averaged(point, deviations)[1].diagonal == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("fading", [False, True])
def test_strong_tastes_are_recovered(fading):
    found = approximate(*parts(fading, people=120), tolerance=0.1)
    assert found.converged
    assert found.sds[1] == pytest.approx(2.5, rel=0.2)
