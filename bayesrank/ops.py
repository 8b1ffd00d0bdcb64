"""PyTensor Ops over the kernels."""

from bayesrank.models.conditional.op import conditional_pairwise_logp

__all__ = ["conditional_pairwise_logp"]
