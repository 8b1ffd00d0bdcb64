"""A normal approximation to the posterior of the effects, which sets only the speed.

It shows which terms are correlated, and which trade off against strengths or group effects.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bayesrank.numerics.contests import Contests
from bayesrank.numerics.information import Information
from bayesrank.numerics.predictor import Predictor
from bayesrank.terms.design import Matrix

GUESSED_SD = 1.5  # of strengths and of group effects
_TYPICAL_INFORMATION = 0.35  # sides are seldom evenly matched, and a lopsided contest tells less
_MOST_TERMS = 200
_MOST_VALUES = 20_000_000  # terms times coefficients
_WORTH_ABSORBING = 3.0  # the factor by which unknown strengths raise an effect's variance


@dataclass(frozen=True, eq=False)
class Preconditioner:
    """Its parameters are the effects, and then the slopes of the adjustment."""

    covariance: np.ndarray
    """In units of the prior SDs."""
    tangled: np.ndarray
    """The positions of the terms that the random effects could largely stand in for."""
    absorbed: np.ndarray
    """Those terms by random effects: how far each falls as the effect rises by one."""

    @classmethod
    def of(
        cls,
        contests: Contests,
        predictor: Predictor,
        prior_sd: np.ndarray,
        item_means: Matrix,
    ) -> Self | None:
        """Integrate out the random effects; None where that would cost more than it saves.

        `item_means` has a column per slope.
        """
        n_items, n_slopes = item_means.shape
        n_terms, size = len(prior_sd) - n_slopes, predictor.n_coefficients
        if not 0 < n_terms <= _MOST_TERMS or n_terms * size > _MOST_VALUES:
            return None
        per_side = side_information(contests)
        times, n_random = _information(contests, predictor, per_side), size - n_terms
        per_row = np.bincount(contests.row, per_side, predictor.n_rows)
        among_random = Information(
            lambda values: times(np.append(values, np.zeros(n_terms)))[:n_random],
            lambda _: np.empty(0),
            predictor.gradient(per_row)[:n_random],
            len(per_side),
        ).plus(np.full(n_random, GUESSED_SD**-2))

        moves = np.zeros((len(prior_sd), size))
        moves[:n_terms, n_random:] = np.eye(n_terms)
        moves[n_terms:, :n_items] = csr_array(item_means).toarray().T
        absorbed, alone = np.empty((len(moves), n_random)), np.empty(len(moves))
        for at, move in enumerate(moves):
            force = times(move)
            absorbed[at], alone[at] = among_random.solve(force[:n_random], 1e-3), force @ move
        moves[:, :n_random] -= absorbed
        # A sum of squares, which a rough solve cannot make negative.
        precision = np.array([moves @ times(move) for move in moves])
        precision += absorbed @ absorbed.T / GUESSED_SD**2

        values, vectors = np.linalg.eigh(precision * np.outer(prior_sd, prior_sd))
        covariance = (vectors / (1 + np.maximum(values, 0))) @ vectors.T
        held = np.maximum(alone, 0) * prior_sd**2 + 1
        is_tangled = held > _WORTH_ABSORBING * (precision.diagonal() * prior_sd**2 + 1)
        tangled = np.flatnonzero(is_tangled[:n_terms])
        return cls(covariance, tangled, absorbed[tangled])

    def slopes_given_effects(self, n_terms: int) -> tuple[np.ndarray, np.ndarray]:
        """The regression of the slopes on the effects, and the covariance that it leaves."""
        effects, cross = self.covariance[:n_terms, :n_terms], self.covariance[:n_terms, n_terms:]
        regression = np.linalg.lstsq(effects, cross)[0].T
        return regression, self.covariance[n_terms:, n_terms:] - regression @ cross


def side_information(contests: Contests) -> np.ndarray:
    """Roughly what its contest tells of each side's score."""
    return _TYPICAL_INFORMATION * contests.information()


def _information(
    contests: Contests, predictor: Predictor, per_side: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """The product with the information, in which a side counts by its lead over the mean."""
    firsts, sizes = contests.starts[:-1], contests.sizes

    def times(coefficients: np.ndarray) -> np.ndarray:
        scores = predictor.scores(coefficients)[contests.row]
        scores -= np.repeat(np.add.reduceat(scores, firsts) / sizes, sizes)
        return predictor.gradient(np.bincount(contests.row, per_side * scores, predictor.n_rows))

    return times
