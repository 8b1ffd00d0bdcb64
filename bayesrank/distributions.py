"""Ranking likelihoods as observed PyMC distributions, for use in your own models."""

from bayesrank.models.bradley_terry.distribution import PlackettLuce
from bayesrank.models.thurstone.distribution import ThurstoneRanking

__all__ = ["PlackettLuce", "ThurstoneRanking"]
