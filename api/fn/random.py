"""Operators that draw random tensors."""

from dalliance.pipeline.function import as_function
from dalliance.rng import basic

__all__ = ["coin_flip", "normal"]

coin_flip = as_function(basic.CoinFlip)
normal = as_function(basic.Normal)
