"""Fits: their tables, predictions, diagnostics and storage."""
