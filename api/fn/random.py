"""Operators that draw random tensors."""

from dalliance.pipeline.function import as_function
from dalliance.rng import basic
from dalliance.rng.uniform import Uniform

__all__ = ["coin_flip", "normal", "uniform"]

coin_flip = as_function(basic.CoinFlip)
normal = as_function(basic.Normal)
uniform = as_function(Uniform)
