"""Noise on images and tensors."""

from dalliance.kernels.expr import Expr, fma
from dalliance.pipeline.arguments import Arg, arg
from dalliance.rng.base import RNGBase
from dalliance.rng.stream import Stream


class GaussianNoise(RNGBase, kind="noise.gaussian"):
    """Add normally distributed noise, in the input's own units.

    Args:
        mean: The noise's centre.
        stddev: Its standard deviation.
    """

    mean: Arg = 0.0
    stddev: Arg = arg(1.0, min=0)

    def generate(self, rng: Stream, x: Expr) -> Expr:
        return fma(self.stddev, rng.normal(), self.mean)

    def apply(self, x: Expr, noise: Expr) -> Expr:
        return x + noise
