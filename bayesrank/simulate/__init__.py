"""Simulated rankings, with the truth that produced them."""

from bayesrank.simulate.juries import JuryTruth, referees
from bayesrank.simulate.leagues import LeagueTruth, racing
from bayesrank.simulate.playing import Simulated

__all__ = ["JuryTruth", "LeagueTruth", "Simulated", "racing", "referees"]
