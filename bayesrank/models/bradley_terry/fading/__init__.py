"""Fading: the pick for each place uses the scores times a factor, which is 1 for the winner."""
