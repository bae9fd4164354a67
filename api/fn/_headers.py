"""Operators that read image files' headers."""

from dalliance.augment.decoding.image import PeekImageShape
from dalliance.pipeline.function import as_function

__all__ = ["peek_image_shape"]

peek_image_shape = as_function(PeekImageShape)
