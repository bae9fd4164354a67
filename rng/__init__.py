"""What it takes to write an operator: `RNGBase` if it draws, else `Elementwise`, and `Expr`."""

from dalliance.kernels.expr import Expr, where
from dalliance.pipeline.function import as_function
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.rng.base import RNGBase
from dalliance.rng.continuous import beta, exponential, gamma, truncated_normal
from dalliance.rng.discrete import binomial, poisson
from dalliance.rng.elementwise import Elementwise
from dalliance.rng.stream import Stream

__all__ = [
    "Arg",
    "Elementwise",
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
