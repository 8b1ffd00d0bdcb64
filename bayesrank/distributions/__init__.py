"""Ranking likelihoods as observed PyMC distributions, for use in your own models."""

from bayesrank.distributions.plackett_luce import PlackettLuce

__all__ = ["PlackettLuce"]
