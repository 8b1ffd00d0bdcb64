"""Covariate effects, strengths and careless referees from ranking data."""

import sys

import lazy_loader

from bayesrank.backend.folders import BeforePyTensor

sys.meta_path.insert(0, BeforePyTensor())

# The exports are listed in __init__.pyi and load on first use, which keeps `--help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
