"""Resamples pictures along their rows, then along their columns, as Pillow does."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.fast_resize import resample_bytes
from dalliance.augment.resampling.filters import SHARP, Axis, centre, weights
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import (
    F16,
    F32,
    F64,
    I16,
    I32,
    U8,
    U16,
    Expr,
    cast,
    const,
    fma,
    loop,
    minimum,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType as Interp
from dalliance.pipeline.operators.sample import Sample

_FILTERED_TYPES = (U8, U16, I16, F16, F32)


class Resampling(NamedTuple):
    """How a picture's two axes are resampled, and all filters that samples may use."""

    y: Axis
    x: Axis
    filters: frozenset[int]

    @property
    def height(self) -> Number:
        return self.y.size

    @property
    def width(self) -> Number:
        return self.x.size


def has_fast_path(ctx: Context) -> bool:
    """Whether the CPU's own routines for uint8 may stand in for the traced kernels."""
    return ctx.device == "cpu"


def check_filtered_type(source: DType, target: DType) -> None:
    """Refuse the types that filters do not take."""
    if source not in _FILTERED_TYPES:
        raise TypeError(
            f"the input must be uint8, uint16, int16, float16 or float32, not {source}; use fn.cast"
        )
    if target not in (source, F32):
        raise TypeError(f"dtype must be the input's, {source}, or types.FLOAT, not {target}")


def weight_type(source: DType, target: DType) -> DType:
    """Return int16 where bytes become bytes, which is done in fixed point, and else float32."""
    return I16 if source == target == U8 else F32


def weighted_sums(
    taps: Expr,
    term: Callable[[Expr], tuple[Expr, Sequence[Expr]]],
    lanes: int,
    bits: Expr | None,
    real: DType = F64,
) -> list[Expr]:
    """Sum `term(tap)`, a weight and `lanes` values: in fixed point if it has fraction `bits`."""

    def step(tap: Expr, totals: list[Expr]) -> list[Expr]:
        weight, values = term(tap)
        pairs = zip(totals, values, strict=True)
        if bits is not None:
            return [total + cast(weight, I32) * cast(value, I32) for total, value in pairs]
        # A NaN or an infinity must not spread through a tap that has no weight.
        return [
            where(weight == 0.0, total, fma(weight, cast(value, real), total))
            for total, value in pairs
        ]

    if bits is None:
        return loop(taps, [const(0, real)] * lanes, step)
    return [total >> bits for total in loop(taps, [const(1, I32) << bits - 1] * lanes, step)]


def _filtered(
    kernel: Kernel, index: Expr, dtype: DType, lanes: int, read: Callable[[Expr], Sequence[Expr]]
) -> list[Expr]:
    """Give output pixel `index` of an axis, from `read(input pixel)`."""
    first, values = kernel.buffer("first", I32)[index], kernel.buffer("values", dtype)
    size = kernel.scalar("size") + 3 & -4

    def term(tap: Expr) -> tuple[Expr, Sequence[Expr]]:
        even, odd = values.load(((tap >> 1) * size + index) * 2, 2)
        return where(tap & 1, odd, even), read(first + tap)

    bits = kernel.scalar("bits") if dtype.kind == "i" else None
    return weighted_sums(kernel.scalar("taps"), term, lanes, bits)


def _columns(kernel: Kernel, lanes: int) -> tuple[Expr, Expr | int, Expr | int]:
    """Give the column's pixel, its first channel, and a pixel's elements.

    With no `lanes`, there are too many channels to unroll, and a column is one element.
    """
    if lanes:
        return kernel.column, 0, lanes
    channels = kernel.scalar("channels")
    return kernel.column // channels, kernel.column % channels, channels


def store_pixels(kernel: Kernel, dtype: DType, values: Sequence[Expr]) -> Kernel:
    """Finish a kernel whose grid is its target's rows and columns."""
    place = (kernel.row * kernel.columns + kernel.column) * len(values)
    kernel.buffer("target", dtype).store(place, values)
    return kernel


@functools.cache
def _across_kernel(source_type: DType, dtype: DType, weight: DType, lanes: int) -> Kernel:
    kernel = Kernel("resample_across")
    source = kernel.buffer("source", source_type)
    pixel, channel, channels = _columns(kernel, lanes)
    lines = kernel.scalar("lines")
    line = kernel.row // lines * kernel.scalar("height") + kernel.scalar("top") + kernel.row % lines
    origin = line * kernel.scalar("extent") * channels + channel

    def read(x: Expr) -> list[Expr]:
        return source.load(origin + x * channels, lanes or 1)

    values = _filtered(kernel, pixel, weight, lanes or 1, read)
    return store_pixels(kernel, dtype, values)


@functools.cache
def _down_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("resample_down")
    source, height = kernel.buffer("source", dtype), kernel.scalar("height")
    origin = kernel.row // height * kernel.scalar("span") - kernel.scalar("low")

    def read(y: Expr) -> list[Expr]:
        return [source[(origin + y) * kernel.columns + kernel.column]]

    values = _filtered(kernel, kernel.row % height, weight_type(dtype, dtype), 1, read)
    return store_pixels(kernel, dtype, values)


def _nearest(kernel: Kernel, axis: str, index: Expr) -> Expr:
    start, length, size, extent = (kernel.scalar(f"{axis}{k}", F64) for k in range(4))
    return cast(minimum(centre(index, start, length, size, extent), extent - 1.0), I32)


@functools.cache
def _offsets_kernel(lanes: int) -> Kernel:
    """Find each column's place in a row of the source, once for all rows."""
    kernel = Kernel("nearest_offsets")
    pixel, channel, channels = _columns(kernel, lanes)
    kernel.buffer("offsets", I32)[kernel.column] = _nearest(kernel, "x", pixel) * channels + channel
    return kernel


@functools.cache
def _nearest_kernel(source_type: DType, dtype: DType, lanes: int) -> Kernel:
    kernel = Kernel("resample_nearest")
    height, lines, pitch = map(kernel.scalar, ("height", "lines", "pitch"))
    line = kernel.row // height * lines + _nearest(kernel, "y", kernel.row % height)
    place = line * pitch + kernel.buffer("offsets", I32)[kernel.column]
    return store_pixels(kernel, dtype, kernel.buffer("source", source_type).load(place, lanes or 1))


def _grid(channels: int, plan: Resampling) -> tuple[int, Number]:
    """Return the channels that a column holds together, or 0, and the columns."""
    return (channels, plan.x.size) if channels <= MAX_LANES else (0, plan.x.size * channels)


def resample_nearest(ctx: Context, picture: Picture, plan: Resampling, target: Sample) -> None:
    """Launch nearest sampling, which keeps the values of any type."""
    planes, channels = picture.planes, picture.lanes
    lanes, columns = _grid(channels, plan)
    places = {
        f"{name}{k}": value
        for name, axis in (("y", plan.y), ("x", plan.x))
        for k, value in enumerate((axis.start, axis.length, axis.size, axis.extent))
    }
    kernel = _nearest_kernel(picture.sample.dtype, target.dtype, lanes)
    given = {"source": picture.sample, "target": target, "channels": channels, **places}
    given |= {"offsets": ctx.empty((columns,), I32)}
    given |= {"lines": plan.y.extent, "pitch": plan.x.extent * channels}
    ctx.launch(_offsets_kernel(lanes), 1, columns, **given)
    ctx.launch(kernel, planes * plan.y.size, columns, height=plan.y.size, **given)


@functools.cache
def _halving_kernel(lanes: int) -> Kernel:
    kernel = Kernel("halve")
    kernel.prefetches = True
    source, pitch = kernel.buffer("source", U8), kernel.columns * (2 * lanes)
    first = kernel.row * 2 * pitch + kernel.column * (2 * lanes)
    values = [cast(v, U16) for at in (first, first + pitch) for v in source.load(at, 2 * lanes)]
    means = [sum(values[lane::lanes], const(2, U16)) >> 2 for lane in range(lanes)]
    return store_pixels(kernel, U8, [cast(mean, U8) for mean in means])


def _is_halved(axis: Axis) -> Number:
    is_whole = (axis.start == 0) & (axis.length == axis.extent)
    return (axis.filter == Interp.INTERP_AREA) & is_whole & (axis.size * 2 == axis.extent)


def resample(ctx: Context, picture: Picture, plan: Resampling, target: Sample) -> None:
    """Launch both passes. Between them, the picture is rounded to the target's type."""
    source, y, x = picture.sample, plan.y, plan.x
    dtype = weight_type(source.dtype, target.dtype)
    may_halve = dtype == I16 and Interp.INTERP_AREA in plan.filters and picture.lanes <= MAX_LANES
    if may_halve and _is_halved(y) & _is_halved(x):  # in one pass, rounded once as in OpenCV
        kernel = _halving_kernel(picture.lanes)
        ctx.launch(kernel, picture.planes * y.size, x.size, source=source, target=target)
        return
    fine = I32 if dtype == I16 and plan.filters & SHARP else dtype
    down, across = weights(ctx, y, plan.filters, dtype), weights(ctx, x, plan.filters, fine)
    planes, channels = picture.planes, picture.lanes
    lanes, columns = _grid(channels, plan)
    if dtype == I16 and lanes and has_fast_path(ctx):
        resample_bytes(ctx, source, target, planes, channels, (y, x), (down, across))
        return
    between = ctx.empty((planes, y.span, x.size, channels), target.dtype)
    given = x._asdict() | across._asdict()
    given.update(source=source, target=between, channels=channels)
    given.update(height=y.extent, top=y.low, lines=y.span)
    kernel = _across_kernel(source.dtype, target.dtype, fine, lanes)
    ctx.launch(kernel, planes * y.span, columns, **given)
    given = y._asdict() | down._asdict()
    given.update(source=between, target=target, height=y.size)
    ctx.launch(_down_kernel(target.dtype), planes * y.size, x.size * channels, **given)
