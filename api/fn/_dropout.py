"""Dropout."""

from dalliance.augment.dropout import Dropout, DropoutBackward
from dalliance.pipeline.function import as_function

__all__ = ["dropout", "dropout_backward"]

dropout = as_function(Dropout)
dropout_backward = as_function(DropoutBackward)
