"""Ranking likelihoods as observed PyMC distributions, for use in your own models."""

from bayesrank.distributions.plackett_luce import PlackettLuce
from bayesrank.distributions.thurstone import ThurstoneRanking

__all__ = ["PlackettLuce", "ThurstoneRanking"]
