"""Operators that add noise."""

from dalliance.augment import noise
from dalliance.pipeline.function import as_function

__all__ = ["gaussian", "salt_and_pepper", "shot", "speckle", "uniform"]

gaussian = as_function(noise.GaussianNoise)
salt_and_pepper = as_function(noise.SaltAndPepper)
shot = as_function(noise.ShotNoise)
speckle = as_function(noise.SpeckleNoise)
uniform = as_function(noise.UniformNoise)
