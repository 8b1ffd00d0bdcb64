"""PyTensor Ops over the kernels."""

from bayesrank.ops.conditional import conditional_pairwise_logp

__all__ = ["conditional_pairwise_logp"]
