"""`random_mask_pixel`."""

from __future__ import annotations

import functools

from dalliance.augment.draws import uniform_draws
from dalliance.augment.segmentation.flags import count_set, empty_flags, find_set
from dalliance.augment.tensors.strided import strides
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import BOOL, F32, F64, I64
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample


@functools.cache
def _foreground_kernel(dtype: DType, by_value: bool) -> Kernel:
    kernel = Kernel("foreground")
    real = F32 if dtype.itemsize < 4 or dtype == F32 else F64
    x = kernel.buffer("mask", dtype)[kernel.column].astype(real)
    level = kernel.scalar("level", real)
    kernel.buffer("flags", BOOL)[kernel.column] = x == level if by_value else x > level
    return kernel


def _drawn_below(ctx: Context, count: Number) -> Number:
    """Draw from 64 bits, since a volume has too many elements for 32 to pick them evenly."""
    high, low = (n.to_int(draw * 2.0**32) for draw in uniform_draws(ctx, 2))
    return (high * count + (low * count >> 32)) >> 32


class RandomMaskPixel(Operator, kind="segmentation.random_mask_pixel"):
    """Draw one element of a mask with any number of axes, and return its int64 coordinates.

    Args:
        foreground: Unless it is 0, draw among the foreground, if the mask has any.
        threshold: The foreground is what lies above this, by default 0.
        value: Instead, the foreground is what equals this. The mask must have integers.
    """

    foreground: Arg = arg(0, scalar=True)
    threshold: Arg = arg(None, scalar=True)
    value: Arg = arg(None, min=-(2**53), max=2**53, integer=True, scalar=True)
    seed: int | None = None

    role_rules = Rules(Rule.REFUSED, mask=Rule.DROPPED)
    host_only = True

    def validate(self) -> None:
        if self.threshold is not None and self.value is not None:
            raise ValueError("give threshold or value, not both")

    def _place(self, ctx: Context, mask: Sample) -> Number:
        if ctx.arg("foreground") != 0:
            by_value, flags = self.value is not None, empty_flags(ctx, mask.size)
            level = ctx.arg("value" if by_value else "threshold")
            values = {"mask": mask, "flags": flags, "level": 0 if level is None else level}
            ctx.launch(_foreground_kernel(mask.dtype, by_value), 1, mask.size, **values)
            if (count := count_set(ctx, flags)) > 0:
                return find_set(ctx, flags, _drawn_below(ctx, count))
        return _drawn_below(ctx, mask.size)

    def run(self, ctx: Context, mask: Sample) -> Sample:
        if self.value is not None and mask.dtype.kind == "f":
            raise TypeError(f"value needs a mask of integers, not of {mask.dtype}; give threshold")
        if mask.size == 0:
            raise ValueError(f"the mask, of shape {mask.shape}, has no pixel to draw")
        place, axes = self._place(ctx, mask), zip(strides(mask.shape), mask.shape, strict=True)
        return ctx.tensor([place // stride % extent for stride, extent in axes], I64)
