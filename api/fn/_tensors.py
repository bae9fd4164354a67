"""Operators on tensors of any shape."""

from dalliance.augment.cast import Cast
from dalliance.pipeline.function import as_function
from dalliance.pipeline.transfer import Copy

__all__ = ["cast", "copy"]

cast = as_function(Cast)
copy = as_function(Copy)
