"""Simulated rankings, with the truth that produced them."""

from .juries import JuryTruth, referees
from .leagues import LeagueTruth, racing
from .playing import Simulated

__all__ = ["JuryTruth", "LeagueTruth", "Simulated", "racing", "referees"]
