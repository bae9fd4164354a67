"""Warns where a picture's levels are not in the range that an operator or its arguments assume.

Only a few elements of an epoch's first samples are read, and none on the GPU.
"""

from collections.abc import Iterable
from typing import Any

from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context

_SAMPLES = 8
# Multiples of the golden ratio fall on all rows, columns and channels, whatever the shape.
_PLACES = [(k * 0.6180339887498949) % 1 for k in range(1, 25)]
# Filters, noise and gains leave floats somewhat outside 0 to 1, and that is no mistake.
_LOWEST, _HIGHEST = -0.75, 4.0


def _probe(ctx: Context, x: Any) -> list[Number]:
    """Return some scattered elements of a sample or a pending result, or none."""
    if x.device != "cpu" or not (ctx.position < _SAMPLES) & (x.size > 0):
        return []
    x = x.stored()
    return [ctx.load(x, n.to_int(x.size * place)) for place in _PLACES]


def _many(flags: Iterable[Number]) -> Number:
    return sum(flags) > len(_PLACES) // 6


def check_unit_range(ctx: Context, x: Any) -> None:
    """Warn if a picture of floats is far from spanning 0 to 1."""
    if x.dtype.kind == "f" and _many((v < _LOWEST) | (v > _HIGHEST) for v in _probe(ctx, x)):
        ctx.warn(
            "it takes floats to be from 0 to 1, but the picture's lie far outside that; divide "
            "levels of 0 to 255 by 255 or cast them to uint8, and normalise after this operator"
        )


def check_statistics(ctx: Context, x: Any, mean: Iterable[Number], std: Iterable[Number]) -> None:
    """Warn if a constant mean and deviation are in other units than the picture."""
    mean = list(mean)
    values = [*mean, *std]
    if n.varies(*values):
        return
    if all(0 < value < 1 for value in values):
        is_known = x.device != "cpu" and x.dtype.kind in "iu"
        if is_known or _many(v > _HIGHEST for v in _probe(ctx, x)):
            ctx.warn(
                "the mean and deviation are for levels from 0 to 1, but the picture's are far "
                "larger; give them in its units, so for uint8 multiply both by 255"
            )
    elif x.dtype.kind == "f" and all(value > _HIGHEST for value in mean):
        levels = _probe(ctx, x)
        if _many((v > 0.05) & (v < 1) for v in levels) & (sum(v > 1.5 for v in levels) == 0):
            ctx.warn(
                "the mean is for levels from 0 to 255, but the picture's floats are from 0 to 1; "
                "divide the mean and deviation by 255"
            )
