"""Operators that build affine matrices for `warp_affine` and `coord_transform`."""

from dalliance.augment.geometry import transforms as _transforms
from dalliance.pipeline.function import as_function

__all__ = ["combine", "crop", "rotation", "scale", "shear", "translation"]

combine = as_function(_transforms.Combine)
crop = as_function(_transforms.Crop)
rotation = as_function(_transforms.Rotation)
scale = as_function(_transforms.Scale)
shear = as_function(_transforms.Shear)
translation = as_function(_transforms.Translation)
