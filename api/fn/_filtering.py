"""Filters over a pixel's neighbourhood."""

from dalliance.augment.color.clahe import Clahe
from dalliance.augment.filtering.correlation import Correlation
from dalliance.augment.filtering.debayer import Debayer
from dalliance.augment.filtering.jpeg import JpegCompressionDistortion
from dalliance.augment.filtering.laplacian import Laplacian
from dalliance.augment.filtering.median import MedianBlur
from dalliance.augment.filtering.motion import MotionBlur
from dalliance.pipeline.function import as_function

__all__ = [
    "clahe",
    "debayer",
    "filter",
    "jpeg_compression_distortion",
    "laplacian",
    "median_blur",
    "motion_blur",
]

clahe = as_function(Clahe)
debayer = as_function(Debayer)
filter = as_function(Correlation)
jpeg_compression_distortion = as_function(JpegCompressionDistortion)
laplacian = as_function(Laplacian)
median_blur = as_function(MedianBlur)
motion_blur = as_function(MotionBlur)
