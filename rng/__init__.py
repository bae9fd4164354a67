"""What it takes to write a random operator: subclass `RNGBase`, and compute with `Expr`."""

from dalliance.kernels.expr import Expr, where
from dalliance.pipeline.function import as_function
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.rng.base import RNGBase
from dalliance.rng.continuous import beta, exponential, gamma, truncated_normal
from dalliance.rng.discrete import binomial, poisson
from dalliance.rng.stream import Stream

__all__ = [
    "Arg",
    "Expr",
    "RNGBase",
    "Stream",
    "arg",
    "as_function",
    "beta",
    "binomial",
    "exponential",
    "gamma",
    "poisson",
    "truncated_normal",
    "where",
]
