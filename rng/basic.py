"""The basic generators: coin flips and normal draws."""

from dalliance.kernels.expr import I32, Expr, fma
from dalliance.pipeline.arguments import Arg, arg
from dalliance.rng.base import RNGBase
from dalliance.rng.stream import Stream


class CoinFlip(RNGBase, kind="random.coin_flip"):
    """Draw 1 or 0, as int32 unless `dtype` says otherwise.

    Args:
        probability: The chance of 1.
    """

    probability: Arg = arg(0.5, min=0, max=1, precise=True)

    default_dtype = I32

    def generate(self, rng: Stream) -> Expr:
        return rng.bernoulli(self.probability)


class Normal(RNGBase, kind="random.normal"):
    """Draw from a normal distribution. Integer dtypes round and saturate.

    Args:
        mean: The centre.
        stddev: The standard deviation.
    """

    mean: Arg = 0.0
    stddev: Arg = arg(1.0, min=0)

    def generate(self, rng: Stream) -> Expr:
        return fma(self.stddev, rng.normal(), self.mean)
