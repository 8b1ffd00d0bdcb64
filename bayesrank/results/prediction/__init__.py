"""Chances in coming contests."""
