"""Operators that resize, crop, flip and blur."""

from dalliance.augment.resampling.blur import GaussianBlur
from dalliance.augment.resampling.crop import Crop, CropMirrorNormalize, Flip
from dalliance.augment.resampling.resize import RandomResizedCrop, Resize, ResizeCropMirror
from dalliance.pipeline.function import as_function

__all__ = [
    "crop",
    "crop_mirror_normalize",
    "flip",
    "gaussian_blur",
    "random_resized_crop",
    "resize",
    "resize_crop_mirror",
]

crop = as_function(Crop)
crop_mirror_normalize = as_function(CropMirrorNormalize)
flip = as_function(Flip)
gaussian_blur = as_function(GaussianBlur)
random_resized_crop = as_function(RandomResizedCrop)
resize = as_function(Resize)
resize_crop_mirror = as_function(ResizeCropMirror)
