"""Operators that add noise."""

from dalliance.augment import noise
from dalliance.pipeline.function import as_function

__all__ = ["gaussian"]

gaussian = as_function(noise.GaussianNoise)
