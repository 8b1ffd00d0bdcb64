"""What the mixture predicts: the next ranking by a careful referee."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesrank.results.prediction.draws import PredictiveDraws


def of_careful_referee(
    predictive: PredictiveDraws,
    camps: Sequence[np.ndarray],
    taste_share: np.ndarray,
    sharpness_sd: np.ndarray,
    nodes: np.ndarray,
) -> PredictiveDraws:
    """Give each draw one careful referee: a camp by the camps' shares, and a sharpness.

    Steps of irrational size spread both more evenly over the draws than random picks would.
    """
    by_camp, by_node = (np.arange(predictive.n_draws) * np.sqrt([[2], [3]]) + 0.5) % 1
    camp = (taste_share.cumsum(axis=1)[:, :-1] < by_camp[:, None]).sum(axis=1)
    node = np.searchsorted(nodes[1].cumsum()[:-1], by_node)
    strength = camps[0].copy() if len(camps) > 1 else camps[0]
    for number in range(1, len(camps)):
        strength[camp == number] = camps[number][camp == number]
    sharpness = np.exp(sharpness_sd * nodes[0, node])
    return replace(
        predictive, strength=replace(predictive.strength, draws=strength), sharpness=sharpness
    )
