"""Products of dense and sparse matrices."""

from dalliance.augment.sparse.batches import CSRBatch
from dalliance.augment.sparse.product import elemwise_div, elemwise_mul, elemwise_mul_backward

__all__ = ["CSRBatch", "elemwise_div", "elemwise_mul", "elemwise_mul_backward"]
