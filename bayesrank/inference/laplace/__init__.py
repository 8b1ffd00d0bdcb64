"""A Gaussian approximation to the posterior, without PyMC; `engine` explains the method."""
