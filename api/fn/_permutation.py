"""Operators that reorder a batch."""

from dalliance.pipeline.function import as_function
from dalliance.rng.batches import BatchPermutation, PermuteBatch

__all__ = ["batch_permutation", "permute_batch"]

batch_permutation = as_function(BatchPermutation)
permute_batch = as_function(PermuteBatch)
