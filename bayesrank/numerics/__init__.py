"""Maths on arrays, shared by every model."""
