"""Careful, random and reversed referees."""
