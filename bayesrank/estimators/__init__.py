"""Point estimators on the kernels."""
