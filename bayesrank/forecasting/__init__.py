"""Backtests: each contest is forecast from those before it."""
