"""The terms of a score: strengths, groups and covariates, with their priors."""
