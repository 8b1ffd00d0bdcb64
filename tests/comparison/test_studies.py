"""Small versions of the studies in models/."""

import pandas as pd
import pytest

from models.calibration import study as calibration
from models.comparison import study as comparison


def calibrated(model, replicates):
    rows = [row for seed in range(replicates) for row in calibration.replicate(seed, model)]
    table = calibration.uniformity(pd.DataFrame(rows).assign(model=model))
    return calibration.verdicts(table).loc[model, "passes"]


def test_calibration_passes_the_ranking_likelihood_and_fails_the_pairwise():
    assert calibrated("bradley_terry", 20)
    assert not calibrated("pairwise", 60)


@pytest.mark.slow
def test_the_other_models_draw_the_data_from_their_own_priors():
    assert calibrated("thurstone", 3)
    assert calibrated("mixture", 3)


def test_the_mixture_is_found_in_its_own_data():
    found = comparison.recovery(1, "mixture", 200)
    assert found["first"]
    assert found["separated"]


def test_the_disagreement_study_tells_confounding_from_none():
    assert comparison.disagreement(1, confounding=0.5, adjust=False)["x1_disagrees"]
    assert not comparison.disagreement(1, confounding=0.0, adjust=False)["x1_disagrees"]
