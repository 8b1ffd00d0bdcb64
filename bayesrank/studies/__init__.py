"""Replicate studies: seeded, resumable, and on any executor."""

from bayesrank.studies.runner import grid, run_study

__all__ = ["grid", "run_study"]
