"""Generators of the distributions that take a few numbers as parameters."""

from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.expr import BOOL, F64, I32, Expr, fma
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg, lenient_arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Parameter
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng import continuous, discrete
from dalliance.rng.base import RNGBase
from dalliance.rng.stream import Stream
from dalliance.rng.uniform import require_range, split_range


class CoinFlip(RNGBase, kind="random.coin_flip"):
    """Draw 1 or 0, as int32 unless `dtype` says otherwise.

    Args:
        probability: The chance of 1, from 0 to 1.
    """

    probability: Arg = lenient_arg(0.5, min=0, max=1, precise=True)

    default_dtype = I32

    def generate(self, rng: Stream) -> Expr:
        return rng.bernoulli(self.probability)


class Normal(RNGBase, kind="random.normal"):
    """Draw from a normal distribution, as float32 by default. Integer dtypes round and saturate.

    Args:
        mean: The centre.
        stddev: The standard deviation, 0 or more.
    """

    mean: Arg = 0.0
    stddev: Arg = lenient_arg(1.0, min=0)

    def generate(self, rng: Stream) -> Expr:
        return fma(self.stddev, rng.normal(self.site.real), self.mean)


class TruncatedNormal(RNGBase, kind="random.truncated_normal"):
    """Draw from a normal distribution that is cut to a range, as float32 by default.

    Args:
        mean: The centre before the cut. It may lie outside the range.
        stddev: The standard deviation before the cut, 0 or more.
        range: (low, high), finite and in the output's units, not in standard deviations. By
            default it reaches two standard deviations to either side of the mean.
    """

    mean: Arg = arg(0.0, precise=True)
    stddev: Arg = arg(1.0, min=0, precise=True)
    range: Arg = None

    @classmethod
    def host_arguments(cls) -> frozenset[str]:
        return super().host_arguments() | {"range"}

    def validate(self) -> None:
        super().validate()
        if isinstance(self.range, np.ndarray):
            self._bounds(self.range.astype(object))

    def _bounds(self, values: Array) -> tuple[Number, Number]:
        low, high = split_range(values)
        most = self.largest_argument()
        require_range(
            (abs(low) <= most) & (abs(high) <= most), values, f"must fit {self.real_type()}"
        )
        return low, high

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        operands = super().operands(ctx, *inputs)
        if self.range is not None:
            low, high = self._bounds(ctx.arg("range"))
            operands.update(_low=Parameter(low, F64), _high=Parameter(high, F64))
        return operands

    def generate(self, rng: Stream) -> Expr:
        low = vars(self).get("_low", self.mean - 2 * self.stddev)
        high = vars(self).get("_high", self.mean + 2 * self.stddev)
        return continuous.truncated_normal(rng, self.mean, self.stddev, low, high, self.site.real)


class Gamma(RNGBase, kind="random.gamma"):
    """Draw from a gamma distribution, whose mean is `alpha * scale`, as float32 by default.

    A float result is never 0 or infinite: it stays within the dtype's positive normal numbers.

    Args:
        alpha: The shape parameter, above 0. 1 gives the exponential distribution.
        scale: The factor on every draw, above 0. It is the inverse of the rate.
    """

    alpha: Arg = arg(1.0, above=0, precise=True)
    scale: Arg = arg(1.0, above=0)

    def generate(self, rng: Stream) -> Expr:
        return continuous.gamma(rng, self.alpha, self.scale, self.site.real)


class Beta(RNGBase, kind="random.beta"):
    """Draw from a beta distribution on [0, 1], as float32 or float64.

    Args:
        alpha: The shape parameter that pulls draws towards 1. Above 0.
        beta: The one that pulls them towards 0. Above 0.
    """

    alpha: Arg = arg(1.0, above=0, precise=True)
    beta: Arg = arg(1.0, above=0, precise=True)

    def validate(self) -> None:
        super().validate()
        if self.output_dtype.kind != "f":
            raise TypeError(f"dtype must be float32 or float64, not {self.output_dtype}")

    def generate(self, rng: Stream) -> Expr:
        return continuous.beta(rng, self.alpha, self.beta, self.site.real)


class Poisson(RNGBase, kind="random.poisson"):
    """Draw counts from a Poisson distribution, as int32 unless `dtype` says otherwise.

    Args:
        lam: The mean, from 0 to 1e15 and within the dtype. Counts beyond the dtype saturate.
    """

    lam: Arg = arg(1.0, min=0, max=discrete.MAX_MEAN, precise=True)

    default_dtype = I32

    def validate(self) -> None:
        super().validate()
        if self.output_dtype == BOOL:
            raise TypeError("dtype cannot be bool; draw integers and compare them")

    def largest_argument(self) -> float:
        dtype = self.output_dtype
        return super().largest_argument() if dtype.kind == "f" else np.iinfo(dtype).max

    def generate(self, rng: Stream) -> Expr:
        return discrete.poisson(rng, self.lam)
