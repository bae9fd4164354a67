"""Tests whether a sample's numbers are within limits, without Python."""

import functools
import math

from dalliance.kernels import expr
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import BOOL, F64, I64, U8, Expr
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number, floor, is_float
from dalliance.pipeline.operators.arguments import Limits
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_COLUMNS = 32  # elements that are tested side by side


def breaks(limits: Limits, value: Number) -> Number:
    """Whether a number breaks the limits."""
    low, high = limits.bounds
    beyond = math.inf if is_float(value) else 1 << 63  # no value lies past this
    holds = (low <= -beyond or value >= low) & (high >= beyond or value <= high)
    if limits.integer and is_float(value):
        holds = holds & (value == floor(value))
    return holds ^ True


@functools.cache
def _kernel(dtype: DType) -> Kernel:
    kernel = Kernel("limits")
    x, whole = kernel.buffer("x", dtype), kernel.scalar("whole") != 0
    low, high = kernel.scalar("low", F64), kernel.scalar("high", F64)

    def test(step: Expr, state: list[Expr]) -> list[Expr]:
        value = x[expr.minimum(step * _COLUMNS + kernel.column, x.size - 1)].astype(F64)
        holds = (value >= low) & (value <= high) & (~whole | (value == expr.floor(value)))
        return [state[0] | ~holds]

    (broken,) = expr.loop((x.size + (_COLUMNS - 1)) // _COLUMNS, [expr.const(False, BOOL)], test)
    kernel.buffer("broken", U8)[kernel.column] = broken
    return kernel


def any_breaks(ctx: Context, limits: Limits, x: Sample) -> Number:
    """Whether any element of a sample breaks the limits."""
    low, high = limits.bounds
    if x.dtype.kind == "f":
        unlimited = (low, high, limits.integer) == (-math.inf, math.inf, False)
    else:
        unlimited = low <= -(1 << 63) and high >= 1 << 64
    if unlimited:
        return False
    if x.size == 1:
        return breaks(limits, ctx.load(x))
    flags = ctx.empty((_COLUMNS,), U8, on_host=True)
    given = {"x": x, "low": low, "high": high, "whole": limits.integer, "broken": flags}
    ctx.launch_on_host(_kernel(x.dtype), 1, _COLUMNS, **given)
    words = ctx.values(flags.view(0, (_COLUMNS // 8,), dtype=I64))
    return functools.reduce(lambda a, b: a | b, words) != 0
