"""Counts of how often each category comes up."""

from typing import Any

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import BOOL, F64, I32, Expr, cast, const, loop, where
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Table
from dalliance.pipeline.operators.sample import Sample, Shape
from dalliance.rng.base import RNGBase
from dalliance.rng.discrete import MAX_MEAN, binomial
from dalliance.rng.stream import Stream
from dalliance.rng.weights import running_sums, weight_table


class Multinomial(RNGBase, kind="random.multinomial"):
    """Count how often each category comes up in `n` trials, as NumPy's `multinomial` does.

    The result has a last axis of one count for each category, after the axes of `shape`, and is
    int32 unless `dtype` says otherwise. For the categories themselves, use `random.choice`.

    Args:
        n: The number of trials, from 0 to 1e15 and within the dtype.
        p: Each category's probability, or a weight that is divided by the weights' sum.
    """

    n: Arg = arg(1, min=0, max=MAX_MEAN, integer=True, scalar=True, precise=True)
    p: Arg = arg(min=0, table=True)

    default_dtype = I32

    @classmethod
    def host_arguments(cls) -> frozenset[str]:
        return super().host_arguments() | {"p"}

    def validate(self) -> None:
        super().validate()
        self._sums = running_sums(self.p) if isinstance(self.p, np.ndarray) else None

    def largest_argument(self) -> float:
        dtype: DType = self.output_dtype
        if dtype.kind == "f":
            return float(2 ** (np.finfo(dtype).nmant + 1))
        return 1 if dtype == BOOL else np.iinfo(dtype).max

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        categories = ctx.arg_sample("p").size
        return (*super().output_shape(ctx, *inputs)[0], categories), ""

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        return super().operands(ctx, *inputs) | {"p": Table(weight_table(ctx, self._sums))}

    def generate(self, rng: Stream) -> Expr:
        # The trials are split between halves of the categories, again and again. Each count
        # follows its own path, and the paths agree because a split's draws are keyed by its place.
        sums, category = self.p, self.site.coordinate(-1)
        origin = self.site.index - category

        def split(_: Expr, state: list[Expr]) -> list[Expr]:
            low, high, trials = state
            middle = low + (high - low >> 1)
            total = sums[high] - sums[low]
            share = where(total > 0, (sums[middle] - sums[low]) / total, 0)
            first = binomial(rng.at(origin + middle), trials, share)
            before = category < middle
            halves = (low, middle), (middle, high), (first, trials - first)
            return [where(before, *pair) for pair in halves]

        start = [const(0, I32), sums.size - 1, cast(self.n, F64)]
        return loop(31, start, split, lambda state: state[1] - state[0] == 1)[2]
