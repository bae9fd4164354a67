"""Resampling filters, and the kernels that turn one into each output pixel's weights."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dalliance.augment.resampling.sizing import Interval
from dalliance.kernels.batch import DType
from dalliance.kernels.elementary import exp
from dalliance.kernels.expr import (
    F64,
    I32,
    Expr,
    cast,
    clamp,
    const,
    floor,
    fma,
    loop,
    maximum,
    minimum,
    polynomial,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType as Interp
from dalliance.pipeline.operators.sample import Sample

RADII = np.array([0.5, 1.0, 2.0, 3.0, 1.0, 1.0, 0.5])
"""Each `DALIInterpType`'s reach, in pixels, before it is stretched for antialiasing."""

SHARP = frozenset([Interp.INTERP_CUBIC, Interp.INTERP_LANCZOS3])
"""Filters with negative lobes. Their second pass could turn an error of one level in the first
into two, so the first has all of Pillow's precision."""

_PILLOW_BITS = 22  # also the most that int32 sums of bytes allow


def filter_arg(default: Any = None) -> Any:
    """Declare an argument that is a `DALIInterpType` for each sample."""
    return arg(default, min=0, max=len(RADII) - 1, integer=True, scalar=True)


def _triangle(x: Expr) -> Expr:
    return maximum(1.0 - x, 0.0)


def _cubic(x: Expr) -> Expr:
    """Keys' cubic with a = -1/2."""
    outer = where(x < 2.0, polynomial(x, (2.0, -4.0, 2.5, -0.5)), 0.0)
    return where(x < 1.0, polynomial(x, (1.0, 0.0, -2.5, 1.5)), outer)


def _lanczos(x: Expr) -> Expr:
    """sinc(x) sinc(x/3), from one series, since sin 3a = sin a (3 - 4 sin^2 a)."""
    square = x * x * (math.pi / 3) ** 2
    sinc = polynomial(square, [(-1) ** k / math.factorial(2 * k + 1) for k in range(13)])
    value = sinc * sinc * fma(sinc * sinc * square, -4 / 3, 1.0)
    return where((x < 3.0) & (x != 1.0) & (x != 2.0), value, 0.0)


def _gaussian(x: Expr) -> Expr:
    return where(x < 1.0, exp(x * x * -4.0), 0.0)


def _overlap(x: Expr, stretch: Expr) -> Expr:
    """The part of an input pixel that an output pixel covers, which is `stretch` pixels wide."""
    return clamp(fma(0.5 - x, stretch, 0.5), 0.0, minimum(stretch, 1.0))


_SHAPES: dict[int, Callable[[Expr], Expr]] = {
    Interp.INTERP_NN: lambda x: const(1, F64),
    Interp.INTERP_LINEAR: _triangle,
    Interp.INTERP_CUBIC: _cubic,
    Interp.INTERP_LANCZOS3: _lanczos,
    Interp.INTERP_TRIANGULAR: _triangle,
    Interp.INTERP_GAUSSIAN: _gaussian,
}


class Axis(NamedTuple):
    """How one axis is resampled."""

    extent: Number
    """The input's pixels."""
    size: Number
    """The output's pixels."""
    taps: Number
    """Consecutive input pixels that make an output pixel."""
    span: Number
    low: Number
    """All taps lie among the `span` pixels from this one on."""
    start: Number
    """Where the output's first edge lies in the input."""
    length: Number
    """The way from there to its last edge, which is negative for a flip."""
    filter: Number
    stretch: Number
    """How much wider antialiasing makes the filter. The area filter may also get narrower."""
    reach: Number
    bits: Number
    """The fraction bits of fixed-point weights."""


class Weights(NamedTuple):
    """An axis's taps."""

    first: Sample
    """Each output pixel's first tap."""
    values: Sample
    """Of shape (pairs of taps, output pixels, 2), with taps and pixels padded to fours."""


def fraction_bits(width: Number) -> Number:
    """Return the precision of fixed-point weights that are below `2.5 / width`, and below 2.

    A wider filter has smaller weights, so int16 holds more of their digits.
    """
    return n.clamp(n.exponent(width) + 12, 14, _PILLOW_BITS)


def fit_filter(
    ctx: Context, extent: Number, shown: Interval, chosen: Number, stretch: Number, is_first: bool
) -> Axis:
    """Return how a filter resamples an axis. The horizontal pass `is_first`."""
    reach = (
        ctx.load(ctx.constant(RADII), chosen) if n.varies(chosen) else RADII.item(chosen)
    ) * stretch
    size, start, length = shown
    taps = n.ceil(reach + reach)
    if n.varies(chosen) or chosen == Interp.INTERP_AREA:
        # A pixel counts as soon as its edge is covered, unless all edges meet those of the input.
        is_area = chosen == Interp.INTERP_AREA
        is_aligned = (stretch == n.floor(stretch)) & (start == n.floor(start))
        reach = n.where(is_area, reach + 0.5, reach)
        taps = n.where(is_area, taps + n.where(is_aligned, 0, 1), taps)
    taps = n.minimum(n.to_int(taps), extent)
    low = n.to_int(n.floor(n.minimum(start, start + length) - reach))
    low = n.maximum(n.minimum(low, extent - taps), 0)
    span = n.minimum(n.to_int(n.ceil(n.maximum(start, start + length) + reach)), extent) - low
    bits = fraction_bits(n.minimum(stretch, extent))
    if is_first:
        sharp = (chosen == Interp.INTERP_CUBIC) | (chosen == Interp.INTERP_LANCZOS3)
        bits = n.where(sharp, _PILLOW_BITS, bits)
    return Axis(
        extent, size, taps, n.maximum(span, taps), low, start, length, chosen, stretch, reach, bits
    )


def centre(index: Expr, start: Expr, length: Expr, size: Expr, extent: Expr) -> Expr:
    """Give an output pixel's centre in the input. Beyond the input, its edge is repeated."""
    return clamp(start + (cast(index, F64) + 0.5) * length / size, 0.0, extent)


def _sampler(kernel: Kernel, filters: frozenset[int]) -> tuple[Expr, Callable[[Expr], Expr]]:
    """Give this column's centre, and the function from an input pixel to its raw weight."""
    names = "start", "length", "size", "extent"
    middle = centre(kernel.column, *(kernel.scalar(name, F64) for name in names))
    chosen, stretch = kernel.scalar("filter"), kernel.scalar("stretch", F64)
    shapes = _SHAPES | {Interp.INTERP_AREA: lambda x: _overlap(x, stretch)}
    squeeze = 1.0 / stretch

    def weight(pixel: Expr) -> Expr:
        distance = abs((cast(pixel, F64) + 0.5 - middle) * squeeze)
        value, *others = (shapes[each](distance) for each in sorted(filters))
        for each, other in zip(sorted(filters)[1:], others, strict=True):
            value = where(chosen == each, other, value)
        return value

    return middle, weight


@functools.cache
def _span_kernel(filters: frozenset[int]) -> Kernel:
    kernel = Kernel("filter_spans")
    middle, weight = _sampler(kernel, filters)
    taps, low = kernel.scalar("taps"), kernel.scalar("low")
    edge = cast(floor(middle + (0.5 - kernel.scalar("reach", F64))), I32)
    first = clamp(edge, low, low + kernel.scalar("span") - taps)
    (total,) = loop(taps, [const(0, F64)], lambda tap, state: [state[0] + weight(first + tap)])
    kernel.buffer("first", I32)[kernel.column] = first
    kernel.buffer("norm", F64)[kernel.column] = 1.0 / total
    return kernel


@functools.cache
def _weight_kernel(filters: frozenset[int], dtype: DType) -> Kernel:
    kernel = Kernel("filter_weights")
    _, weight = _sampler(kernel, filters)
    first = kernel.buffer("first", I32)[kernel.column]
    norm, taps = kernel.buffer("norm", F64)[kernel.column], kernel.scalar("taps")
    if dtype.kind == "i":
        norm = norm * cast(const(1, I32) << kernel.scalar("bits"), F64)
    pair = [kernel.row * 2 + odd for odd in range(2)]
    values = [where(tap < taps, weight(first + tap) * norm, 0.0) for tap in pair]
    kernel.buffer("values", dtype).store((kernel.row * kernel.columns + kernel.column) * 2, values)
    return kernel


def weights(ctx: Context, axis: Axis, filters: frozenset[int], dtype: DType) -> Weights:
    """Compute an axis's weights, as integers or float32. `filters` holds all that samples use.

    As in Pillow, taps outside the picture are left out and the rest are scaled to sum to one.
    """
    pairs, columns = axis.taps + 3 >> 2 << 1, axis.size + 3 & -4
    table = Weights(ctx.empty((columns,), I32), ctx.empty((pairs, columns, 2), dtype))
    given = axis._asdict() | table._asdict() | {"norm": ctx.empty((columns,), F64)}
    ctx.launch(_span_kernel(filters), 1, columns, **given)
    ctx.launch(_weight_kernel(filters, dtype), pairs, columns, **given)
    return table
