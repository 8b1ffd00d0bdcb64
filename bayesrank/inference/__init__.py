"""The methods that fit a model."""
