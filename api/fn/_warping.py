"""Operators that warp, pad, paste and erase, and those on masks and boxes."""

from dalliance.augment.geometry.marking import AsBoxes, AsMask
from dalliance.augment.geometry.warp import Rotate, WarpAffine
from dalliance.pipeline.function import as_function

__all__ = ["as_boxes", "as_mask", "rotate", "warp_affine"]

as_boxes = as_function(AsBoxes)
as_mask = as_function(AsMask)
rotate = as_function(Rotate)
warp_affine = as_function(WarpAffine)
