"""Gumbel noise: Bradley-Terry for pairs, and Plackett-Luce for orders."""
