"""Every item's score as a Gaussian, from which a script works out the chances in any pair.

Two rows covary by sd_a · sd_b · (loadings_a @ loadings_b). The loadings are those of the last
date, in no context, and serve for all.
"""

from typing import Any

import numpy as np
from scipy.sparse.linalg import svds

from bayesrank.numerics.variances import Baseline
from bayesrank.report import words
from bayesrank.report.digest import Digest
from bayesrank.report.explorer.conditions import Conditions
from bayesrank.report.explorer.contexts import camps, contexts, view
from bayesrank.report.explorer.dates import dates, stacked
from bayesrank.report.explorer.link import link
from bayesrank.report.explorer.rounding import thousandths
from bayesrank.report.tables import LONGEST_CELL, MOST_SEARCHED
from bayesrank.results.leaderboard import Standings

_MOST_LOADINGS, _LEAST_FACTORS, _MOST_FACTORS = 100_000, 4, 40
_MOST_VALUES, _LEAST_DRAWS = 2_000_000, 500


def scores(digest: Digest) -> dict[str, Any]:
    """Items are numbered in the leaderboard's order; the conditions' coefficients follow them."""
    fit, rows = digest.fit, Standings.of(digest.fit)
    table = digest.leaderboard
    assert table is not None
    shown = table.iloc[:MOST_SEARCHED]
    items = rows.index.get_indexer(shown.index)
    conditions = Conditions.of(digest, len(items))
    means = [fit.mean_of(each) for each in conditions.coefficients]
    coefficients = {"mean": thousandths(np.concatenate([[], *means]))}
    draws, loadings = None, []
    if fit.has_posterior:
        draws = _draws(digest, rows, items, conditions)
        coefficients["sd"] = thousandths(draws[:, len(items) :].std(axis=0))
        loadings = thousandths(_loadings(draws, rows.league[items]))
        draws = draws[:, : len(items)]
    walk = fit.design.walk
    return {
        "names": [words.clipped(name, LONGEST_CELL) for name in shown.index],
        "league": rows.league[items].tolist(),
        "contests": rows.contests[items].round().astype(int).tolist(),
        "enough": digest.enough_contests,
        "ranked": rows.is_ranked[items].astype(int).tolist(),
        "unbounded": np.flatnonzero(~np.isfinite(shown["estimate"])).tolist(),
        "isSure": digest.is_sure,
        "overall": view(fit, rows, table.iloc[table.index.get_indexer(rows.index)], items),
        "contexts": contexts(digest, items),
        "camps": camps(digest, items),
        "clock": walk and {"name": words.clipped(walk.name, 60), "kind": walk.kind},
        "dates": dates(fit, walk, items) if walk else [],
        "conditions": conditions.offered,
        "coefficients": coefficients,
        "loadings": loadings,
        "link": link(fit, items, draws),
    }


def _draws(digest: Digest, rows: Standings, items: np.ndarray, others: Conditions) -> np.ndarray:
    """Draws by rows, about their means; the items' are measured from the average item."""
    together = stacked([rows.contrasts, *others.coefficients])
    draws, n_items = digest.fit.posterior.joint_draws(together), len(rows.index)
    kept = max(_MOST_VALUES // draws.shape[1], _LEAST_DRAWS)
    draws = draws[:: max(len(draws) // kept, 1)]
    scores = rows.baseline(None).subtract(draws[:, :n_items].T)[items]
    found = np.hstack([scores.T, draws[:, n_items:]])
    return (found - found.mean(axis=0)).astype(np.float32)


def _loadings(draws: np.ndarray, league: np.ndarray) -> np.ndarray:
    """Rows by factors. The first is each league's own, since no pair is of two leagues."""
    rest, n_items = _standardised(draws), len(league)
    first = np.zeros(draws.shape[1])
    if league.any():
        levels = _standardised((Baseline.mean_of(league).weights @ draws[:, :n_items].T).T)
        first[:n_items] = np.einsum("di,di->i", rest[:, :n_items], levels[:, league])
        rest[:, :n_items] -= first[:n_items] * levels[:, league]
    n_factors = int(np.clip(_MOST_LOADINGS // rest.shape[1], _LEAST_FACTORS, _MOST_FACTORS))
    if min(rest.shape) > 4 * n_factors:
        _, sizes, axes = svds(rest, n_factors, tol=0.05, rng=0)
    else:
        _, sizes, axes = (part[:n_factors] for part in np.linalg.svd(rest, full_matrices=False))
    return np.column_stack([first, axes.T * sizes])


def _standardised(draws: np.ndarray) -> np.ndarray:
    return draws / np.maximum(np.linalg.norm(draws, axis=0), 1e-12)
