"""Resampling filters, and the kernels that turn one into each output pixel's weights."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dalliance.augment.resampling.scratch import scratch_buffers
from dalliance.augment.resampling.sizing import Box
from dalliance.kernels.batch import Array, Batch, DType, Extent, as_extent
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
    polynomial,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType as Interp

RADII = np.array([0.5, 1.0, 2.0, 3.0, 1.0, 1.0])
"""Each `DALIInterpType`'s reach, in pixels, before it is stretched for antialiasing."""

SHARP = frozenset([Interp.INTERP_CUBIC, Interp.INTERP_LANCZOS3])
"""Filters with negative lobes. Their second pass could turn an error of one level in the first
into two, so the first has all of Pillow's precision."""

_PILLOW_BITS = 22  # also the most that int32 sums of bytes allow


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


_SHAPES: dict[int, Callable[[Expr], Expr]] = {
    Interp.INTERP_NN: lambda x: const(1, F64),
    Interp.INTERP_LINEAR: _triangle,
    Interp.INTERP_CUBIC: _cubic,
    Interp.INTERP_LANCZOS3: _lanczos,
    Interp.INTERP_TRIANGULAR: _triangle,
    Interp.INTERP_GAUSSIAN: _gaussian,
}


class Axis(NamedTuple):
    """How one axis is resampled. An array has a number for each sample, or one for all."""

    extent: Extent
    """The input's pixels."""
    size: Extent
    """The output's pixels."""
    taps: Extent
    """Consecutive input pixels that make an output pixel."""
    span: Extent
    low: Array
    """All taps lie among the `span` pixels from this one on."""
    start: Array
    """Where the output's first edge lies in the input."""
    length: Array
    """The way from there to its last edge, which is negative for a flip."""
    filter: Array
    stretch: Array
    """How much wider antialiasing makes the filter."""
    reach: Array
    bits: Array
    """The fraction bits of fixed-point weights."""


class Weights(NamedTuple):
    """An axis's taps, in scratch memory."""

    first: Batch
    """Each output pixel's first tap."""
    values: Batch
    """Of shape (pairs of taps, output pixels, 2), with taps and pixels padded to fours."""


def fraction_bits(width: Array) -> Array:
    """Return the precision of fixed-point weights that are below `2.5 / width`, and below 2.

    A wider filter has smaller weights, so int16 holds more of their digits.
    """
    bits: Array = np.minimum(np.maximum(np.frexp(width)[1] + 12, 14), _PILLOW_BITS)
    return bits


def fit_filters(extent: Array, box: Box, chosen: Array, stretch: Array) -> tuple[Axis, Axis]:
    """Return the vertical and the horizontal axis, from arrays in the form of `both_axes`."""
    reach = RADII[chosen] * stretch
    taps = np.minimum(np.ceil(reach + reach), extent)
    end = box.start + box.length
    low = np.floor(np.minimum(box.start, end) - reach)
    low = np.maximum(np.minimum(low, extent - taps), 0.0)
    span = np.minimum(np.ceil(np.maximum(box.start, end) + reach), extent) - low
    whole = (each.astype(np.int64) for each in (extent, box.size, taps, np.maximum(span, taps)))
    bits = fraction_bits(np.minimum(stretch, extent))
    if not SHARP.isdisjoint(chosen[1].tolist()):
        sharp = (chosen == Interp.INTERP_CUBIC) | (chosen == Interp.INTERP_LANCZOS3)
        bits = np.where(sharp & [[False], [True]], _PILLOW_BITS, bits)
    fields = *whole, low, box.start, box.length, chosen, stretch, reach, bits
    y, x = ([field[row] for field in fields] for row in range(2))
    return Axis(*map(as_extent, y[:4]), *y[4:]), Axis(*map(as_extent, x[:4]), *x[4:])


def centre(index: Expr, start: Expr, length: Expr, size: Expr, extent: Expr) -> Expr:
    """Give an output pixel's centre in the input. Beyond the input, its edge is repeated."""
    return clamp(start + (cast(index, F64) + 0.5) * length / size, 0.0, extent)


def _sampler(kernel: Kernel, filters: frozenset[int]) -> tuple[Expr, Callable[[Expr], Expr]]:
    """Give this column's centre, and the function from an input pixel to its raw weight."""
    names = "start", "length", "size", "extent"
    middle = centre(kernel.column, *(kernel.scalar(name, F64) for name in names))
    chosen, squeeze = kernel.scalar("filter"), 1.0 / kernel.scalar("stretch", F64)

    def weight(pixel: Expr) -> Expr:
        distance = abs((cast(pixel, F64) + 0.5 - middle) * squeeze)
        value, *others = (_SHAPES[each](distance) for each in sorted(filters))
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


def weights(
    ctx: Context, axes: tuple[Axis, Axis], filters: frozenset[int], dtypes: Sequence[DType]
) -> list[Weights]:
    """Queue each axis's weights, as integers or float32. `filters` holds all that the samples use.

    As in Pillow, taps outside the picture are left out and the rest are scaled to sum to one.
    """
    grids = [(axis.taps + 3 >> 2 << 1, axis.size + 3 & -4) for axis in axes]
    parts = [
        [(size, I32), (size, F64), (pairs * (size * 2), dtype)]
        for (pairs, size), dtype in zip(grids, dtypes, strict=True)
    ]
    buffers = iter(scratch_buffers(ctx, *parts[0], *parts[1]))
    tables = []
    for axis, (pairs, columns), dtype in zip(axes, grids, dtypes, strict=True):
        given = axis._asdict()
        given.update(zip(("first", "norm", "values"), buffers, strict=False))
        ctx.launch(_span_kernel(filters), 1, columns, **given)
        ctx.launch(_weight_kernel(filters, dtype), pairs, columns, **given)
        tables.append(Weights(given["first"], given["values"]))
    return tables
