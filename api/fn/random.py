"""Operators that draw random tensors."""

from dalliance.pipeline.function import as_function
from dalliance.rng import basic
from dalliance.rng.choice import Choice, Shuffle
from dalliance.rng.multinomial import Multinomial
from dalliance.rng.uniform import Uniform

__all__ = [
    "beta",
    "choice",
    "coin_flip",
    "gamma",
    "multinomial",
    "normal",
    "poisson",
    "shuffle",
    "truncated_normal",
    "uniform",
]

beta = as_function(basic.Beta)
choice = as_function(Choice)
coin_flip = as_function(basic.CoinFlip)
gamma = as_function(basic.Gamma)
multinomial = as_function(Multinomial)
normal = as_function(basic.Normal)
poisson = as_function(basic.Poisson)
shuffle = as_function(Shuffle)
truncated_normal = as_function(basic.TruncatedNormal)
uniform = as_function(Uniform)
