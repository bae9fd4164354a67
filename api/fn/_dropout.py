"""Dropout."""

from dalliance.augment.coarse_dropout import CoarseDropout
from dalliance.augment.dropout import Dropout, DropoutBackward
from dalliance.pipeline.function import as_function

__all__ = ["coarse_dropout", "dropout", "dropout_backward"]

coarse_dropout = as_function(CoarseDropout)
dropout = as_function(Dropout)
dropout_backward = as_function(DropoutBackward)
