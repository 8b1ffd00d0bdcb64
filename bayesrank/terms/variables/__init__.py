"""The terms as PyMC variables, and the changes of variable that make them quick to sample."""
