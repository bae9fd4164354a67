"""Operators that pick pixels, objects and polygons from segmentation masks."""

from dalliance.augment.segmentation import objects as _objects
from dalliance.augment.segmentation import pixels as _pixels
from dalliance.augment.segmentation import polygons as _polygons
from dalliance.pipeline.function import as_function

__all__ = ["random_mask_pixel", "random_object_bbox", "select_masks"]

random_mask_pixel = as_function(_pixels.RandomMaskPixel)
random_object_bbox = as_function(_objects.RandomObjectBox)
select_masks = as_function(_polygons.SelectMasks)
