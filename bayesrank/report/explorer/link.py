"""How a lead in score becomes a chance, tabulated by the likelihood so that no script knows it."""

from typing import Any

import numpy as np
from scipy.sparse import eye_array

from bayesrank.likelihoods.draws import Cases, Counts, Scores
from bayesrank.likelihoods.likelihood import Likelihood
from bayesrank.report.explorer.rounding import thousandths
from bayesrank.results.fit import Fit

_REACH, _N_LEADS = 6.0, 241  # of asinh(lead / scale)
_MOST_SCALES, _SCALE_STEP = 40, 0.1  # of the log
_MOST_CASES = 1000
_NOISE_REACH = 2.0  # in SDs: as far as the script integrates
_N_SHARPNESSES = 15


def link(fit: Fit, items: np.ndarray, draws: np.ndarray | None) -> dict[str, Any]:
    """The table of chances, and each item's noise. `draws` are those of the items' scores."""
    likelihood = fit.likelihood
    every = fit.n_draws // (fit.n_draws if draws is None else len(draws))
    taken = np.arange(0, fit.n_draws, every)[: None if draws is None else len(draws)]
    alone = Counts(eye_array(len(items), format="csr"), items, np.empty(0, np.uint64))
    noise = np.log(likelihood.sd(alone, Cases(taken, taken)), dtype=np.float32)
    mean, sd = noise.mean(axis=1, dtype=float), noise.std(axis=1, dtype=float)
    slope = np.zeros(len(items))  # of the score on the standardised log noise
    if draws is not None and sd.max() > 1e-4:
        products = np.einsum("id,di->i", noise - mean[:, None], draws)
        slope = products / len(taken) / np.maximum(sd, 1e-4)
    low, high = (mean - _NOISE_REACH * sd).min(), (mean + _NOISE_REACH * sd).max()
    scales = np.linspace(low, high, min(round((high - low) / _SCALE_STEP) + 1, _MOST_SCALES))
    return {
        "noise": {"mean": thousandths(mean), "sd": thousandths(sd), "slope": thousandths(slope)},
        "logScales": [scales[0], scales[-1]],
        "reach": _REACH,
        "wins": _wins(likelihood, np.exp(scales), fit.n_draws).round(5).tolist(),
        "hasDraws": likelihood.has_draws,
        "sharpness": _sharpness(fit),
    }


def _wins(likelihood: Likelihood, scales: np.ndarray, n_draws: int) -> np.ndarray:
    """Scales by leads: the chance of a win, averaged over the likelihood's own parameters."""
    cases = np.arange(0, n_draws, -(-n_draws // _MOST_CASES))
    mean = np.zeros((_N_LEADS, 2, len(cases)))
    mean[:, 0] = np.sinh(np.linspace(-_REACH, _REACH, _N_LEADS))[:, None]
    scores = (
        Scores(np.empty((0, 2), int), mean * sd, np.full(mean.shape, sd), Cases(cases, cases), 1)
        for sd in scales
    )
    return np.array([likelihood.beats(each, can_draw=True)[:, 0, 1] for each in scores])


def _sharpness(fit: Fit) -> list[float]:
    """Equally likely factors on the scores, where referees differ in how sharply they see."""
    factors = fit.predictive_draws().sharpness if fit.has("sharpness_sd") else None
    if factors is None:
        return [1.0]
    bins = np.array_split(np.sort(factors), min(_N_SHARPNESSES, len(factors)))
    return [round(float(each.mean()), 3) for each in bins]
