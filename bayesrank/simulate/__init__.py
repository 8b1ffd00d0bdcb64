"""Simulated rankings, with the truth that produced them."""

from bayesrank.simulate.drift import DriftTruth, drifting
from bayesrank.simulate.juries import JuryTruth, referees
from bayesrank.simulate.leagues import LeagueTruth, racing
from bayesrank.simulate.playing import Simulated

__all__ = ["DriftTruth", "JuryTruth", "LeagueTruth", "Simulated", "drifting", "racing", "referees"]
