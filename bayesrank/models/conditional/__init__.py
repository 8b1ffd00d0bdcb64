"""The conditional pairwise likelihood, in which strengths cancel."""
