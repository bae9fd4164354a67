"""Filters over a pixel's neighbourhood."""

from dalliance.augment.color.clahe import Clahe
from dalliance.augment.filtering.correlation import Correlation
from dalliance.augment.filtering.jpeg import JpegCompressionDistortion
from dalliance.augment.filtering.median import MedianBlur
from dalliance.augment.filtering.motion import MotionBlur
from dalliance.pipeline.function import as_function

__all__ = ["clahe", "filter", "jpeg_compression_distortion", "median_blur", "motion_blur"]

clahe = as_function(Clahe)
filter = as_function(Correlation)
jpeg_compression_distortion = as_function(JpegCompressionDistortion)
median_blur = as_function(MedianBlur)
motion_blur = as_function(MotionBlur)
