"""Operators that decode image files."""

from dalliance.augment.decoding import image as _image
from dalliance.augment.decoding import npy as _npy
from dalliance.augment.decoding import regions as _regions
from dalliance.pipeline.function import as_function

__all__ = ["image", "image_crop", "image_random_crop", "image_slice", "mask", "numpy"]

image = as_function(_image.ImageDecoder)
image_crop = as_function(_regions.CropDecoder)
image_random_crop = as_function(_regions.RandomCropDecoder)
image_slice = as_function(_regions.SliceDecoder)
mask = as_function(_image.MaskDecoder)
numpy = as_function(_npy.NumpyDecoder)
