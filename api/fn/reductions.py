"""Sums, extremes and averages along axes of each sample."""

from dalliance.augment.tensors import reductions as _reductions
from dalliance.pipeline.function import as_function

__all__ = ["max", "mean", "mean_square", "min", "rms", "std_dev", "sum", "variance"]

max = as_function(_reductions.Max)
mean = as_function(_reductions.Mean)
mean_square = as_function(_reductions.MeanSquare)
min = as_function(_reductions.Min)
rms = as_function(_reductions.RMS)
std_dev = as_function(_reductions.StdDev)
sum = as_function(_reductions.Sum)
variance = as_function(_reductions.Variance)
