"""The model specifications, their priors, and the one place that samples."""
