"""Gaussian blur."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling import separable
from dalliance.augment.resampling.fast_blur import blur_bytes
from dalliance.augment.resampling.filters import fraction_bits
from dalliance.augment.resampling.sizing import per_axis
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.elementary import exp
from dalliance.kernels.expr import (
    F32,
    F64,
    I16,
    I32,
    U8,
    Expr,
    cast,
    const,
    loop,
    maximum,
    minimum,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames, spatial_axes
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_ALL
from dalliance.pipeline.operators.sample import Sample

MAX_WINDOW = 8191
_MIN_SIGMA = 0.01  # below it, a pixel's neighbours have no weight in float32 anyway


@functools.cache
def _weight_kernel(dtype: DType) -> Kernel:
    """Row 0 is for the vertical pass, and row 1 for the horizontal one."""
    kernel = Kernel("gaussian_weights", vectorize=False)
    sigma, radius, bits = (
        where(kernel.row, kernel.scalar(f"{name}_x", kind), kernel.scalar(f"{name}_y", kind))
        for name, kind in (("sigma", F64), ("radius", I32), ("bits", I32))
    )
    factor = -0.5 / (sigma * sigma)
    decay = exp(factor)

    def step(_: Expr, state: list[Expr]) -> list[Expr]:
        # The ratio of neighbouring weights falls by a constant factor, so the sum needs no `exp`.
        total, weight, ratio = state
        return [total + weight * ratio, weight * ratio, ratio * (decay * decay)]

    half, _, _ = loop(radius, [const(0.5, F64), const(1, F64), decay], step)
    offset = cast(kernel.column - radius, F64)
    weight = where(kernel.column <= 2 * radius, exp(offset * offset * factor) / (2.0 * half), 0.0)
    if dtype == I16:
        weight = weight * cast(const(1, I32) << bits, F64)
    kernel.buffer("weights", dtype)[kernel.row * kernel.columns + kernel.column] = weight
    return kernel


def _reflected(index: Expr, extent: Expr) -> Expr:
    """Mirror an index about the centres of the first and last pixels, as often as it takes."""
    period = maximum(2 * extent - 2, 1)
    place = abs(index) % period
    return minimum(place, period - place)


@functools.cache
def _widening_kernel(dtype: DType, margins: bool) -> Kernel:
    """Fills the middle or the margins of wider rows, whose taps are then adjacent elements."""
    kernel = Kernel("blur_margins" if margins else "blur_middle")
    width, channels, radius = (kernel.scalar(name) for name in ("width", "channels", "radius_x"))
    length, margin = width * channels, radius * channels
    place, origin = kernel.column + margin, kernel.column
    if margins:
        place = where(kernel.column < margin, kernel.column, kernel.column + length)
        origin = _reflected(place // channels - radius, width) * channels + place % channels
    value = kernel.buffer("source", dtype)[kernel.row * length + origin]
    kernel.buffer("target", dtype)[kernel.row * (length + 2 * margin) + place] = value
    return kernel


@functools.cache
def _pass_kernel(source_type: DType, dtype: DType, axis: str) -> Kernel:
    kernel = Kernel("blur_down" if axis == "y" else "blur_across")
    source, radius = kernel.buffer("source", source_type), kernel.scalar(f"radius_{axis}")
    weights = kernel.buffer("weights", separable.weight_type(source_type, dtype))
    height, channels = kernel.scalar("height"), kernel.scalar("channels")

    def term(tap: Expr) -> tuple[Expr, list[Expr]]:
        if axis == "x":
            start = kernel.row * (kernel.columns + 2 * radius * channels) + tap * channels
            return weights[weights.size // 2 + tap], [source[start + kernel.column]]
        y = kernel.row % height
        line = kernel.row - y + _reflected(y + tap - radius, height)
        return weights[tap], [source[line * kernel.columns + kernel.column]]

    bits = kernel.scalar(f"bits_{axis}") if weights.dtype == I16 else None
    sums = separable.weighted_sums(2 * radius + 1, term, 1, bits, F32)
    return separable.store_pixels(kernel, dtype, sums)


def _window(sigma: Number, window: Number) -> tuple[Number, Number]:
    """Return an axis's sigma and radius, deriving either from the other as DALI does."""
    window = n.to_int(window)
    if (sigma == 0) & (window == 0):
        raise ValueError("give a sigma or a window_size above 0 for each axis")
    if (window > 0) & (window % 2 == 0):
        raise ValueError(f"window_size must be odd, not {window}")
    radius = n.where(window > 0, window // 2, n.to_int(n.ceil(n.single(3 * n.single(sigma)))))
    return n.where(sigma > 0, n.maximum(sigma, _MIN_SIGMA), (radius - 1) * 0.3 + 0.8), radius


def _windows(sigma: Array, window: Array, count: int) -> list[tuple[Number, Number]]:
    """Return the sigma and the radius of each of `count` axes."""
    return list(
        map(_window, per_axis("sigma", sigma, count), per_axis("window_size", window, count))
    )


def _weights(ctx: Context, windows: Sequence[tuple[Number, Number]], kind: DType) -> dict[str, Any]:
    """Compute the weights of a vertical and a horizontal pass, and return what both take."""
    given: dict[str, Any] = {}
    for axis, (sigma, radius) in zip("yx", windows, strict=True):
        given |= {f"sigma_{axis}": sigma, f"radius_{axis}": radius}
        given[f"bits_{axis}"] = fraction_bits(2 * n.minimum(sigma, radius))
    columns = 2 * n.maximum(given["radius_y"], given["radius_x"]) + 2
    given["weights"] = ctx.empty((2, columns), kind)
    ctx.launch(_weight_kernel(kind), 2, columns, **given)
    return given


def _blurred_axes(x: Sample) -> range:
    """Without a layout, a sample must plainly be HWC or a volume, and not CHW or a single row."""
    if not x.layout and (x.ndim != 3 or x.shape[0] <= MAX_LANES):
        Picture(x)  # which asks for a layout
    return spatial_axes(x)


def _blur_depth(
    ctx: Context, x: Sample, axis: int, window: tuple[Number, Number], kind: DType
) -> Sample:
    """Blur a volume along its depth, as if each slice were one row of a picture."""
    given = _weights(ctx, [window] * 2, kind) | {"height": x.shape[axis], "channels": 1}
    target = ctx.empty(x.shape, U8 if kind == I16 else F32)
    rows, columns = n.size_of(x.shape[: axis + 1]), n.size_of(x.shape[axis + 1 :])
    kernel = _pass_kernel(x.dtype, target.dtype, "y")
    ctx.launch(kernel, rows, columns, source=x, target=target, **given)
    return target


class GaussianBlur(Operator, kind="gaussian_blur"):
    """Blur pictures with a Gaussian. Beyond its edges a picture is mirrored, as in `dcb|abcd|cba`.

    It runs along the one to three axes that are neither frames nor channels.
    Takes uint8, uint16, int16, int32, float16 and float32. Masks and boxes stay as they are.

    Args:
        sigma: The standard deviation in pixels, up to 1365: one number, or (vertical, horizontal),
            or for a volume (depthwise, vertical, horizontal).
            0 means `0.3 * (radius - 1) + 0.8`, for a window of `2 * radius + 1`.
        window_size: The filter's odd length in pixels, up to 8191, given like `sigma`. 0 means
            `2 * ceil(3 * sigma) + 1`.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
    """

    sigma: Arg = arg(0.0, min=0, max=MAX_WINDOW // 6)
    window_size: Arg = arg(0, min=0, max=MAX_WINDOW, integer=True)
    dtype: DTypeArg = None

    role_rules = SPARES_ALL
    frames = Frames.PLANES

    def validate(self) -> None:
        if isinstance(self.sigma, np.ndarray) and isinstance(self.window_size, np.ndarray):
            _windows(
                self.sigma,
                self.window_size,
                3 if 3 in (self.sigma.size, self.window_size.size) else 2,
            )

    def run(self, ctx: Context, x: Sample) -> Sample:
        axes, dtype = _blurred_axes(x), x.dtype if self.dtype is None else self.dtype
        if x.dtype != I32 or dtype not in (I32, F32):  # bytes times an int32 coin are int32
            separable.check_filtered_type(x.dtype, dtype)
        windows = _windows(ctx.arg("sigma"), ctx.arg("window_size"), len(axes))
        *deep, down, across = windows if len(axes) > 1 else (_window(0, 1), *windows)
        height, width = x.shape[axes[-2]] if len(axes) > 1 else 1, x.shape[axes[-1]]
        planes = n.size_of(x.shape[: axes[-2:][0]])
        channels = n.fixed(n.size_of(x.shape[axes.stop :]))
        output = ctx.output(x.shape, dtype, x.layout)
        if x.size == 0:
            raise ValueError("an empty picture cannot be blurred")
        kind = separable.weight_type(x.dtype, dtype)
        x = _blur_depth(ctx, x, axes[0], deep[0], kind) if deep else x
        given = _weights(ctx, (down, across), kind)
        given |= {"height": height, "width": width, "channels": channels}
        radii, bits, weights = (
            (down[1], across[1]),
            (given["bits_y"], given["bits_x"]),
            given["weights"],
        )
        if kind == I16 and separable.has_fast_path(ctx):
            blur_bytes(ctx, x, output, (planes, height, width, channels), radii, bits, weights)
            return output
        rows, columns = planes * height, width * channels
        padded = ctx.empty((rows, columns + 2 * radii[1] * channels), x.dtype)
        between = ctx.empty((rows, columns), U8 if kind == I16 else F32)
        for margins, count in ((False, columns), (True, 2 * radii[1] * channels)):
            kernel = _widening_kernel(x.dtype, margins)
            ctx.launch(kernel, rows, count, source=x, target=padded, **given)
        for axis, source, target in (("x", padded, between), ("y", between, output)):
            kernel = _pass_kernel(source.dtype, target.dtype, axis)
            ctx.launch(kernel, rows, columns, source=source, target=target, **given)
        return output
